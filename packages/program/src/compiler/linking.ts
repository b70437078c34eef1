import ts from "typescript";
import type { Link } from "./types";

const { SyntaxKind } = ts;

function some(node: ts.Node, test: (node: ts.Node) => boolean, stop?: (node: ts.Node) => boolean): boolean {
  return test(node) || (!stop?.(node) && Boolean(node.forEachChild((child) => some(child, test, stop))));
}

const isAwait = (node: ts.Node): boolean =>
  ts.isAwaitExpression(node) ||
  (ts.isForOfStatement(node) && node.awaitModifier !== undefined) ||
  (ts.isVariableDeclarationList(node) && (node.flags & ts.NodeFlags.BlockScoped) === Number(ts.NodeFlags.AwaitUsing));

const isImportMeta = (node: ts.Node): boolean =>
  ts.isMetaProperty(node) && node.keywordToken === SyntaxKind.ImportKeyword;

const awaitsAtTopLevel = (file: ts.SourceFile): boolean => some(file, isAwait, ts.isFunctionLike);

/** Whether a file has syntax that CommonJS can't express. */
export const needsEsModule = (file: ts.SourceFile): boolean => awaitsAtTopLevel(file) || some(file, isImportMeta);

function boundNames(name: ts.BindingName): string[] {
  if (ts.isIdentifier(name)) return [name.text];
  return name.elements.flatMap((element) => (ts.isBindingElement(element) ? boundNames(element.name) : []));
}

type Bindings = ts.NamedImportBindings | ts.NamedExportBindings | undefined;

function pairsIn(bindings: Bindings): [string, string][] {
  if (!bindings) return [];
  if (!("elements" in bindings)) return [[bindings.name.text, "*"]];
  return bindings.elements.map(({ name, propertyName = name }) => [name.text, propertyName.text]);
}

function linkOf(statement: ts.Statement): Link | undefined {
  if (!(ts.isImportDeclaration(statement) || ts.isExportDeclaration(statement)) || !statement.moduleSpecifier)
    return undefined;
  const specifier = (statement.moduleSpecifier as ts.StringLiteral).text;
  if (ts.isExportDeclaration(statement))
    return { specifier, imports: [], exports: pairsIn(statement.exportClause), exportsAll: !statement.exportClause };
  const { name, namedBindings } = statement.importClause ?? {};
  const imports = pairsIn(namedBindings).concat(name ? [[name.text, "default"]] : []);
  return { specifier, imports, exports: [], exportsAll: false };
}

type Replace = (start: number, end: number, text?: string) => void;

/** Makes an exporting statement an ordinary one. Returns each exported name with its variable. */
function unexport(statement: ts.Statement, file: ts.SourceFile, replace: Replace): [string, string][] {
  const start = statement.getStart(file);
  if (ts.isExportDeclaration(statement)) {
    replace(start, statement.end);
    return pairsIn(statement.exportClause);
  }
  if (ts.isExportAssignment(statement)) {
    replace(start, statement.expression.pos, "const $default =");
    return [["default", "$default"]];
  }
  const keywords = ((ts.canHaveModifiers(statement) && ts.getModifiers(statement)) || []).filter(
    ({ kind }) => kind === SyntaxKind.ExportKeyword || kind === SyntaxKind.DefaultKeyword,
  );
  if (keywords.length === 0) return [];
  const { name } = statement as ts.FunctionDeclaration | ts.ClassDeclaration;
  const isAnonymous = keywords.length === 2 && !name;
  replace(start, keywords.at(-1)!.end, isAnonymous ? ";const $default =" : ";");
  if (isAnonymous) replace(statement.end, statement.end);
  if (keywords.length === 2) return [["default", name?.text ?? "$default"]];
  const names = ts.isVariableStatement(statement)
    ? statement.declarationList.declarations.flatMap((one) => boundNames(one.name))
    : [name!.text];
  return names.map((one) => [one, one]);
}

export interface Linkable {
  code: string;
  /** The literal specifiers of the file's imports, and of its calls of `require` and `import`. */
  specifiers: string[];
  esModule?: { links: Link[]; awaits: boolean };
}

/**
 * Turns JavaScript into the body of a function for `modules/registry.ts`, with each statement on its old line.
 *
 * An ES module becomes a generator, which hands over getters for its exports, pauses while its imports run, and then
 * runs itself. `with` puts the imports in scope. So bindings stay live, and one that is read too early throws.
 * @param isEsModule whether the code is one even without an import or an export
 */
export function makeLinkable(text: string, isEsModule: boolean): Linkable {
  const source = text.replace(/^#!.*/, "");
  const file = ts.createSourceFile("module.js", source, ts.ScriptTarget.Latest);
  const edits: { start: number; end: number; text: string }[] = [];
  const replace: Replace = (start, end, text = ";") => void edits.push({ start, end, text });
  const specifiers: string[] = [];
  some(file, (node) => {
    if (isImportMeta(node)) replace(node.getStart(file), node.end, "$keelson.meta");
    if (!ts.isCallExpression(node)) return false;
    const { expression: callee, arguments: given } = node;
    const isImport = callee.kind === SyntaxKind.ImportKeyword;
    if (isImport) replace(callee.getStart(file), callee.end, "$keelson.import");
    if ((isImport || (ts.isIdentifier(callee) && callee.text === "require")) && given[0])
      if (ts.isStringLiteralLike(given[0])) specifiers.push(given[0].text);
    return false;
  });
  const links: Link[] = [];
  const getters = file.statements.flatMap((statement) => {
    const link = linkOf(statement);
    if (!link)
      return unexport(statement, file, replace).map(([name, local]) => `[${JSON.stringify(name)}]:()=>${local}`);
    links.push(link);
    replace(statement.getStart(file), statement.end);
    return [];
  });

  let [code, done] = ["", 0];
  for (const { start, end, text } of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    code += source.slice(done, start) + text + source.slice(start, end).replace(/[^\n]/g, "");
    done = end;
  }
  code += source.slice(done);
  const awaits = awaitsAtTopLevel(file);
  if (!isEsModule && !ts.isExternalModule(file) && !awaits) return { code, specifiers };
  const head = `${awaits ? "async " : ""}function*(){"use strict";$keelson.export({${getters.join()}});yield;`;
  return {
    code: `with($keelson.scope)return ${head}${code}\n}`,
    specifiers: [...specifiers, ...links.map(({ specifier }) => specifier)],
    esModule: { links, awaits },
  };
}
