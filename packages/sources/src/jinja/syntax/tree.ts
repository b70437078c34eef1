import type { comparisons } from "../python/comparison";
import type { operators } from "../python/operators";
import type { Value } from "../python/values";
import type { Frame } from "./frame";

export type Comparison = keyof typeof comparisons;
export type Operator = keyof typeof operators;

/** `name` is a keyword, or `*` or `**` for what is spread. */
export interface Argument {
  name?: string;
  value: Expression;
}

/** A filter or a test, with its arguments. */
export interface Application {
  name: string;
  args: Argument[];
}

export type ExpressionBody =
  | { type: "literal"; value: Value }
  | { type: "name"; name: string }
  | { type: "list" | "tuple"; items: Expression[] }
  | { type: "dict"; pairs: [Expression, Expression][] }
  | { type: "attribute"; of: Expression; name: string }
  | { type: "item"; of: Expression; key: Expression }
  | { type: "slice"; of: Expression; bounds: (Expression | undefined)[] }
  | { type: "call"; of: Expression; args: Argument[] }
  | ({ type: "filter" | "test"; of: Expression } & Application)
  | { type: "not" | "negative" | "positive"; of: Expression }
  | { type: "and" | "or"; left: Expression; right: Expression }
  | { type: "binary"; operator: Operator; left: Expression; right: Expression; constantBase?: boolean }
  | { type: "compare"; first: Expression; rest: [Comparison, Expression][] }
  | { type: "conditional"; test: Expression; then: Expression; otherwise: Expression | undefined };

export type Expression = ExpressionBody & { line: number };

/** What is assigned: a name, names to unpack into, or a field of a namespace. */
export type Target = string | Target[] | { namespace: string; field: string };

/** Statements with variables of their own. */
export interface Body {
  statements: Statement[];
  frame: Frame;
}

export interface Macro {
  name: string;
  parameters: { name: string; fallback: Expression | undefined }[];
  body: Body;
}

export interface Block {
  name: string;
  scoped: boolean;
  required: boolean;
  body: Body;
}

export interface For {
  target: Target;
  items: Expression;
  condition: Expression | undefined;
  recursive: boolean;
  body: Body;
  otherwise: Body | undefined;
}

export type StatementBody =
  | { type: "text"; text: string }
  | { type: "print" | "do" | "extends"; value: Expression }
  | { type: "if"; test: Expression; then: Statement[]; otherwise: Statement[] }
  | ({ type: "for" } & For)
  | { type: "break" | "continue" }
  | { type: "set"; target: Target; value: Expression }
  /** A `set` block if it has a target, and else a `filter` block. */
  | { type: "capture"; target?: Target; filters: Application[]; body: Body }
  | { type: "with"; assignments: [Target, Expression][]; body: Body }
  | { type: "macro"; macro: Macro }
  | { type: "call"; call: Expression & { type: "call" }; caller: Macro }
  | { type: "block"; block: Block }
  | { type: "include"; file: Expression; optional: boolean; withContext: boolean }
  /** An import binds the module to one name, or each of some exports to a name. */
  | { type: "import"; file: Expression; names: string | [string, string][]; withContext: boolean };

export type Statement = StatementBody & { line: number };

export interface Template {
  file: string;
  body: Body;
  blocks: Map<string, Block>;
}
