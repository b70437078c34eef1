// The entry point of `dist/compiler.js`, which holds TypeScript itself. Only a run that finds no cached answer loads it.
import { isBuiltin } from "node:module";
import ts from "typescript";
import { makeLinkable, needsEsModule } from "./linking";
import { type Host, emitOptions, findProject, isDeclaredEsModule, messageOf, observedHost } from "./options";
import type { Compilation, CompiledFile, Observer, PulumiRuntime, Resolution } from "./types";

/** The running Keelson provides these modules. Their types are large, and change nothing in the emitted code. */
const isProvided = (specifier: string): boolean => /^(keelson(\/|$)|@pulumi\/)/.test(specifier) || isBuiltin(specifier);

/** All that the emitted code depends on in TypeScript's library: the metadata of decorators tells arrays and functions apart. */
const LIBRARY = {
  name: "/keelson-library.d.ts",
  text: "interface Array<T> { length: number; [index: number]: T } interface ReadonlyArray<T> { readonly length: number }",
};

/** A bundler's rules accept whatever those of Node do, and imports without an ending too. */
function resolveWith(options: ts.CompilerOptions, host: Host, specifier: string, from: string, types = false) {
  const lenient = {
    ...options,
    module: ts.ModuleKind.Preserve,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    customConditions: ["node", ...(options.customConditions ?? [])],
    resolveJsonModule: true,
    noDtsResolution: !types,
  };
  return isProvided(specifier) ? undefined : ts.resolveModuleName(specifier, from, lenient, host).resolvedModule;
}

function resolveAll(options: ts.CompilerOptions, host: Host, specifiers: string[], from: string) {
  const resolve = (specifier: string): Resolution | null => {
    const found = resolveWith(options, host, specifier, from);
    if (!found) return null;
    const isPackage = found.isExternalLibraryImport === true && !ts.isExternalModuleNameRelative(specifier);
    const file = host.realpath(found.resolvedFileName);
    return { file, isPackage, isEsModule: isDeclaredEsModule(file, host) };
  };
  return Object.fromEntries(specifiers.map((specifier) => [specifier, resolve(specifier)]));
}

function createProgram(roots: string[], options: ts.CompilerOptions, host: Host): ts.Program {
  return ts.createProgram([LIBRARY.name, ...roots], options, {
    ...host,
    readDirectory: undefined,
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    useCaseSensitiveFileNames: () => host.useCaseSensitiveFileNames,
    getCanonicalFileName: (name) => (host.useCaseSensitiveFileNames ? name : name.toLowerCase()),
    getDefaultLibFileName: () => LIBRARY.name,
    getNewLine: () => "\n",
    writeFile: () => {},
    getSourceFile(name, language) {
      const text = name === LIBRARY.name ? LIBRARY.text : host.readFile(name);
      return text === undefined ? undefined : ts.createSourceFile(name, text, language);
    },
    resolveModuleNameLiterals: (literals, from) =>
      literals.map(({ text }) => ({ resolvedModule: resolveWith(options, host, text, from, true) })),
    resolveTypeReferenceDirectiveReferences: (names) =>
      names.map(() => ({ resolvedTypeReferenceDirective: undefined })),
  });
}

function defaultImports(file: ts.SourceFile): string[] {
  return file.statements
    .filter(ts.isImportDeclaration)
    .filter(({ importClause }) => importClause?.name && !importClause.isTypeOnly)
    .map(({ moduleSpecifier }) => (moduleSpecifier as ts.StringLiteral).text);
}

function finish(file: string, text: string, options: ts.CompilerOptions, host: Host): CompiledFile {
  const isDeclared = isDeclaredEsModule(file, host);
  const { code, specifiers, esModule } = makeLinkable(text, isDeclared && options.module !== ts.ModuleKind.CommonJS);
  return {
    code,
    esModule: esModule && { ...esModule, isDeclared },
    needsDefault: [],
    resolved: resolveAll(options, host, specifiers, file),
  };
}

function emit(program: ts.Program, file: ts.SourceFile, host: Host): CompiledFile {
  const [fault] = program.getSyntacticDiagnostics(file);
  if (fault) {
    const line = file.getLineAndCharacterOfPosition(fault.start).line + 1;
    return { code: "", needsDefault: [], resolved: {}, syntaxError: { message: messageOf(fault), line } };
  }
  let [code, mappings] = ["", ""];
  program.emit(file, (name, text) => {
    if (name.endsWith(".map")) ({ mappings } = JSON.parse(text) as { mappings: string });
    else code = text;
  });
  const options = program.getCompilerOptions();
  const needsDefault = options.esModuleInterop ? [] : defaultImports(file);
  return { ...finish(file.fileName, code, options, host), mappings, needsDefault };
}

/**
 * Compiles a file and those that it imports as one program, as `tsc` does, but without checking types. A file can't be
 * compiled alone: its code depends on which of its imports are types or constant enums.
 */
export function compile(observe: Observer, entry: string, pulumi?: PulumiRuntime): Compilation {
  const host = observedHost(observe);
  const root = entry.replaceAll("\\", "/");
  const project = findProject(root, host, pulumi);
  if (project.error) return { error: project.error };
  const options = emitOptions(project.options, isDeclaredEsModule(root.replace(/\.\w+$/, ".ts"), host));
  if (/\.[cm]?js$/.test(root) && !(options.allowJs ?? options.checkJs))
    return { files: { [entry]: finish(root, host.readFile(root) ?? "", options, host) } };

  const roots = [root, ...project.fileNames.filter((name) => /\.d\.[cm]?ts$/.test(name))];
  const sourcesOf = (program: ts.Program): ts.SourceFile[] =>
    program
      .getSourceFiles()
      .filter((file) => !file.isDeclarationFile && !file.fileName.endsWith(".json"))
      // Any other file is compiled when it is loaded, under the tsconfig.json of its own package or project.
      .filter(
        (file) =>
          file.fileName === root ||
          !(program.isSourceFileFromExternalLibrary(file) || project.referenced.has(file.fileName)),
      );
  let program = createProgram(roots, options, host);
  // `tsc` refuses a top-level await and `import.meta` in CommonJS, so such a program can only mean ES modules.
  const isCommonJs = ({ impliedNodeFormat }: ts.SourceFile): boolean =>
    options.module === ts.ModuleKind.CommonJS || impliedNodeFormat === ts.ModuleKind.CommonJS;
  if (sourcesOf(program).some((file) => isCommonJs(file) && needsEsModule(file)))
    program = createProgram(roots, { ...options, module: ts.ModuleKind.Preserve, esModuleInterop: true }, host);
  const files = sourcesOf(program).map((file): [string, CompiledFile] => [
    host.realpath(file.fileName),
    emit(program, file, host),
  ]);
  return { files: Object.fromEntries(files) };
}

/** Where some specifiers lead from a file. The default is every module that the file names, those of types included. */
export function resolve(observe: Observer, from: string, specifiers?: string[]): Record<string, Resolution | null> {
  const host = observedHost(observe);
  const named = (): string[] =>
    ts.preProcessFile(host.readFile(from) ?? "", true, true).importedFiles.map(({ fileName }) => fileName);
  return resolveAll(findProject(from, host).options, host, specifiers ?? named(), from);
}
