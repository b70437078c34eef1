import { checkLength, nested, spend } from "./budget";
import { applyFilter } from "./builtins/filters";
import { fail, located } from "./errors";
import { call, evaluate, evaluateArguments } from "./evaluate";
import { printed } from "./json";
import { Loop } from "./loop";
import { defineMacro } from "./macro";
import {
  Dict,
  Instance,
  Undefined,
  View,
  asText,
  callable,
  indexed,
  iterate,
  size,
  toList,
  truthy,
  type Value,
} from "./python/values";
import { Scope } from "./scope";
import type { Block, Body, Expression, For, Macro, Statement, Target, Template } from "./syntax/tree";

/** The files of one rendering. */
export interface Library {
  /** The first of the named templates that exists. If none does, that is an error unless it is optional. */
  find(names: string[], how: { optional?: boolean; keepLineEnd?: boolean }): Template | undefined;
  /** The files that were imported without a context. Each runs once. */
  modules: Map<Template, Page>;
}

/** One template, with those that it extends, as it is rendered. */
export interface Page {
  library: Library;
  /** Each block's definitions, the child's first. */
  blocks: Map<string, { block: Block; file: string }[]>;
  exports: Map<string, Value>;
  output: { text: string };
  /** What the file that is running has said that it extends. */
  parent?: { template: Template; line: number } | undefined;
}

/** Where statements run. */
interface Place {
  page: Page;
  file: string;
  scope: Scope;
  /** What blocks see: the given variables, and those set at the top level. */
  context: Scope;
  output: { text: string };
  topLevel: boolean;
  /** Whether `extends` silences the text here. */
  silenceable: boolean;
}

type Jump = "break" | "continue" | undefined;

function write({ output }: Place, text: string): void {
  checkLength(output.text.length + text.length);
  output.text += text;
}

function within(place: Place, { frame }: Body): Place {
  return { ...place, scope: new Scope(place.scope, frame), topLevel: false };
}

function capture(place: Place, work: (place: Place) => unknown): string {
  const output = { text: "" };
  work({ ...place, output });
  return output.text;
}

function define(place: Place, target: Target, value: Value, exported = true): void {
  place.scope.assign(target, value);
  if (!place.topLevel) return;
  const publish = (name: Target): void => {
    if (Array.isArray(name)) name.forEach(publish);
    if (typeof name !== "string") return;
    const current = place.scope.get(name) ?? null;
    place.context.assign(name, current);
    if (exported && !name.startsWith("_")) place.page.exports.set(name, current);
    else place.page.exports.delete(name);
  };
  publish(target);
}

function macroValue(macro: Macro, place: Place): Value {
  return defineMacro(macro, place.scope, (scope) =>
    capture({ ...place, scope, topLevel: false, silenceable: false }, (inner) => run(macro.body.statements, inner)),
  );
}

/**
 * What a loop iterates over. `for key, value in map` needs `.items()` in Jinja, which would unpack each key. Where that
 * fails, it is implied.
 */
function itemsFor(target: Target, value: Value): Value {
  if (!(value instanceof Dict && Array.isArray(target) && target.length === 2)) return value;
  const keys = toList(value);
  if (keys.length === 0 || keys.some((key) => size(key) !== 2)) return new View(value, "items");
  return keys.some((key) => typeof key === "string")
    ? fail("this loop would split the map's keys. Add .items().")
    : value;
}

function runLoop(node: For, given: Value, place: Place, depth: number): Jump {
  const { target, condition, body, otherwise } = node;
  const items = itemsFor(target, given);
  function* wanted(): Generator<Value> {
    for (const item of iterate(items)) {
      if (!condition) yield item;
      else {
        const scope = new Scope(place.scope);
        scope.assign(target, item);
        if (truthy(evaluate(condition, scope))) yield item;
      }
    }
  }
  const recurse = (inner: Value): Value => nested(() => capture(place, (own) => runLoop(node, inner, own, depth + 1)));
  const loop = new Loop(wanted(), depth, node.recursive ? recurse : undefined, () =>
    condition ? undefined : size(items),
  );
  // Jinja runs `else` unless some pass has reached the end of the body.
  let completed = false;
  for (let item = loop.next(); item !== undefined; item = loop.next()) {
    spend(2);
    const pass = within(place, body);
    pass.scope.assign("loop", loop.variable);
    pass.scope.assign(target, item);
    const jump = run(body.statements, pass);
    if (jump === "break") break;
    completed ||= !jump;
  }
  return otherwise && !completed ? run(otherwise.statements, within(place, otherwise)) : undefined;
}

function renderBlock(page: Page, context: Scope, name: string, level: number): string {
  const definitions = page.blocks.get(name) ?? [];
  const { block, file } = definitions[level] ?? fail(`the block ${name} has no parent for super().`);
  if (block.required && definitions.length === 1)
    fail(`the block ${name} is required. Define it in the child template.`);
  const scope = new Scope(context, block.body.frame);
  const inherited = level + 1 < definitions.length;
  scope.assign(
    "super",
    inherited
      ? callable(() => renderBlock(page, context, name, level + 1))
      : new Undefined("super", "No parent template has this block."),
  );
  const place: Place = { page, file, scope, context, output: { text: "" }, topLevel: false, silenceable: false };
  nested(() => run(block.body.statements, place));
  return place.output.text;
}

function fileNames(node: Expression, { scope }: Place): string[] {
  const value = evaluate(node, scope);
  return (indexed(value) ?? [value]).map(asText);
}

function runImport(node: Statement & { type: "import" }, place: Place): void {
  const { library } = place.page;
  const template = library.find([asText(evaluate(node.file, place.scope))], {}) as Template;
  const cached = node.withContext ? undefined : library.modules.get(template);
  const page = cached ?? renderPage(template, node.withContext ? place.scope.snapshot() : new Scope(), library);
  if (!node.withContext) library.modules.set(template, page);
  if (typeof node.names === "string")
    return define(place, node.names, new Instance("module", (name) => page.exports.get(name)), false);
  for (const [name, alias] of node.names) {
    const value = page.exports.get(name);
    define(
      place,
      alias,
      value === undefined ? new Undefined(name, "The imported file doesn't export it.") : value,
      false,
    );
  }
}

function execute(node: Statement, place: Place): Jump | void {
  const { page, scope } = place;
  const silent = place.silenceable && page.parent !== undefined;
  switch (node.type) {
    case "text":
      return silent ? undefined : write(place, node.text);
    case "print":
      return silent ? undefined : write(place, printed(evaluate(node.value, scope)));
    case "do":
      return void evaluate(node.value, scope);
    case "if":
      return run(truthy(evaluate(node.test, scope)) ? node.then : node.otherwise, place);
    case "for":
      return runLoop(node, evaluate(node.items, scope), place, 0);
    case "break":
    case "continue":
      return node.type;
    case "set":
      return define(place, node.target, evaluate(node.value, scope));
    case "capture": {
      const inner = { ...within(place, node.body), silenceable: place.silenceable && !node.target };
      const value = node.filters.reduce<Value>(
        (text, { name, args }) => applyFilter(name, text, evaluateArguments(args, inner.scope)),
        capture(inner, (own) => run(node.body.statements, own)),
      );
      return node.target ? define(place, node.target, value) : write(place, asText(value));
    }
    case "with": {
      const inner = within(place, node.body);
      for (const [target, value] of node.assignments) inner.scope.assign(target, evaluate(value, scope));
      return run(node.body.statements, inner);
    }
    case "macro":
      return define(place, node.macro.name, macroValue(node.macro, place));
    case "call":
      return write(place, asText(call(node.call, scope, macroValue(node.caller, place))));
    case "block":
      if (silent && place.topLevel) return;
      return write(place, renderBlock(page, node.block.scoped ? scope.snapshot() : place.context, node.block.name, 0));
    case "extends": {
      if (page.parent || !place.topLevel) fail("extends may stand only once, and at the top level.");
      const template = page.library.find([asText(evaluate(node.value, scope))], { keepLineEnd: true }) as Template;
      page.parent = { template, line: node.line };
      return addBlocks(page, template);
    }
    case "include": {
      const template = page.library.find(fileNames(node.file, place), { optional: node.optional });
      const context = node.withContext ? scope.snapshot() : new Scope();
      return template && write(place, renderPage(template, context, page.library).output.text);
    }
    case "import":
      return runImport(node, place);
  }
}

function run(statements: Statement[], place: Place): Jump {
  for (const node of statements) {
    try {
      spend();
      const jump = execute(node, place);
      if (jump) return jump;
    } catch (error) {
      throw located(error, place.file, node.line);
    }
  }
  return undefined;
}

function addBlocks({ blocks }: Page, { file, blocks: own }: Template): void {
  for (const [name, block] of own) blocks.set(name, [...(blocks.get(name) ?? []), { block, file }]);
}

/** Renders a template, and then whatever it extends. It adds to `context`. */
export function renderPage(template: Template, context: Scope, library: Library): Page {
  const page: Page = { library, blocks: new Map(), exports: new Map(), output: { text: "" } };
  const block = (name: string): Value | undefined =>
    page.blocks.has(name) ? callable(() => renderBlock(page, context, name, 0)) : undefined;
  context.assign("self", new Instance("template", block));
  const renderFile = ({ file, body }: Template): void => {
    spend(10);
    page.parent = undefined;
    const scope = new Scope(context, body.frame);
    run(body.statements, { page, file, scope, context, output: page.output, topLevel: true, silenceable: true });
    const parent = page.parent as Page["parent"];
    try {
      if (parent) nested(() => renderFile(parent.template));
    } catch (error) {
      throw located(error, file, parent?.line);
    }
  };
  addBlocks(page, template);
  nested(() => renderFile(template));
  return page;
}
