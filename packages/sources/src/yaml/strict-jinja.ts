import nunjucks from "nunjucks";

interface Node {
  typename: string;
  lineno: number;
  value?: unknown;
  target?: Node;
  val?: Node;
  name?: Node;
  left?: Node;
  right?: Node;
  args?: Node;
  children?: Node[];
}

interface Compiler {
  templateName?: string;
  _emit(code: string): void;
  compile(node: Node, frame: unknown): void;
}

type Method = (this: Compiler, node: Node, frame: unknown) => void;

const compiler = (nunjucks as unknown as { compiler: { Compiler: { prototype: Record<string, Method> } } }).compiler
  .Compiler.prototype;

function around(name: string, method: (self: Compiler, node: Node, original: () => void) => void): void {
  const original = compiler[name];
  compiler[name] = function (node, frame) {
    method(this, node, () => original?.call(this, node, frame));
  };
}

/** The operands of `is defined` and `default`, which exist to be given what is undefined. */
const mayBeUndefined = new WeakSet<Node>();
/** The expressions between `{{` and `}}`. */
const printed = new WeakSet<Node>();

function excuse(node: Node | undefined): void {
  for (; node; node = node.target) mayBeUndefined.add(node);
}

function spell({ typename, value, target, val }: Node): string {
  if (typename === "Symbol") return String(value);
  return target ? `${spell(target)}${val?.typename === "Literal" ? `.${String(val.value)}` : "[…]"}` : "…";
}

function through(filter: string, self: Compiler, node: Node, original: () => void): void {
  self._emit(`env.getFilter("${filter}")(`);
  original();
  self._emit(`, ${JSON.stringify({ name: spell(node), file: self.templateName, line: node.lineno + 1 })})`);
}

/** Where a checked expression stands. */
export interface Place {
  name: string;
  file: string | undefined;
  line: number;
}

// nunjucks lets an undefined variable pass in conditions, loops and filters, where it would silently drop objects.
// So each variable that is read goes through the filter `$defined`, and each printed value through `$printed`.
nunjucks.installJinjaCompat();
for (const name of ["compileSymbol", "compileLookupVal"]) {
  around(name, (self, node, original) =>
    mayBeUndefined.has(node) ? original() : through("$defined", self, node, original),
  );
}
around("compileIs", (_self, node, original) => {
  if (node.right?.value === "defined" || node.right?.value === "undefined") excuse(node.left);
  original();
});
around("compileFilter", (_self, node, original) => {
  if (node.name?.value === "default" || node.name?.value === "d") excuse(node.args?.children?.[0]);
  original();
});
around("compileOutput", (_self, node, original) => {
  for (const child of node.children ?? []) if (child.typename !== "TemplateData") printed.add(child);
  original();
});
around("compile", (self, node, original) =>
  printed.has(node) ? through("$printed", self, node, original) : original(),
);

export const { Environment, Template } = nunjucks;
