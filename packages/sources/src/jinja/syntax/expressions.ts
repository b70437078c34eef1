import { fail } from "../errors";
import type { Value } from "../python/values";
import type { Cursor } from "./cursor";
import { unquote } from "./lexer";
import type { Application, Argument, Comparison, Expression, Operator } from "./tree";

const CONSTANTS = new Map<string, Value>(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);
const COMPARISONS = ["==", "!=", "<", "<=", ">", ">=", "in", "not in", "===", "!=="] as const;
/** The binary operators, from the loosest to the tightest. All group to the left, even `**`. */
const LEVELS: Operator[][] = [["+", "-"], ["~"], ["*", "/", "//", "%"], ["**"]];

export function isConstant(name: string): boolean {
  return CONSTANTS.has(name);
}

export function expression(cursor: Cursor): Expression {
  const { line } = cursor;
  let result = logical(cursor);
  while (cursor.takes("if")) {
    const test = logical(cursor);
    result = {
      type: "conditional",
      test,
      then: result,
      otherwise: cursor.takes("else") ? expression(cursor) : undefined,
      line,
    };
  }
  return result;
}

/** An expression, or several with commas between them. */
export function tuple(cursor: Cursor, item: (cursor: Cursor) => Expression = expression): Expression {
  const first = item(cursor);
  if (!cursor.sees(",")) return first;
  const items = [first];
  while (cursor.takes(",") && ![")", "}}", "%}"].some((end) => cursor.sees(end))) items.push(item(cursor));
  return { type: "tuple", items, line: first.line };
}

/** An expression that leaves an `if` after it alone. */
export function logical(cursor: Cursor, type: "or" | "and" = "or"): Expression {
  const operand = (): Expression => (type === "or" ? logical(cursor, "and") : negation(cursor));
  let left = operand();
  while (cursor.takes(type)) left = { type, left, right: operand(), line: left.line };
  return left;
}

function negation(cursor: Cursor): Expression {
  const { line } = cursor;
  if (cursor.takes("not")) return { type: "not", of: negation(cursor), line };
  const first = binary(cursor, 0);
  const rest: [Comparison, Expression][] = [];
  for (let symbol; (symbol = cursor.takesOneOf(COMPARISONS));) {
    rest.push([symbol === "===" ? "==" : symbol === "!==" ? "!=" : symbol, binary(cursor, 0)]);
  }
  return rest.length > 0 ? { type: "compare", first, rest, line } : first;
}

function binary(cursor: Cursor, level: number): Expression {
  const symbols = LEVELS[level];
  if (!symbols) return filtered(cursor, unary(cursor));
  const before = cursor.variables;
  let left = binary(cursor, level + 1);
  for (let operator; (operator = cursor.takesOneOf(symbols));) {
    const { variables, line } = cursor;
    const right = binary(cursor, level + 1);
    const constantBase = operator === "**" && variables === before && cursor.variables > variables;
    left = { type: "binary", operator, left, right, constantBase, line };
  }
  return left;
}

function unary(cursor: Cursor): Expression {
  const { line } = cursor;
  const sign = cursor.takesOneOf(["-", "+"]);
  return sign
    ? { type: sign === "-" ? "negative" : "positive", of: unary(cursor), line }
    : postfix(cursor, primary(cursor));
}

function primary(cursor: Cursor): Expression {
  const { type, text, line } = cursor.peek();
  const literal = (value: Value): Expression => ({ type: "literal", value, line });
  if (type === "integer" || type === "float") {
    const digits = cursor.next().text.replaceAll("_", "");
    return literal(type === "integer" ? BigInt(digits) : Number(digits));
  }
  if (type === "string") {
    let joined = "";
    while (cursor.peek().type === "string") joined += unquote(cursor.next());
    return literal(joined);
  }
  if (type === "name") {
    cursor.next();
    if (isConstant(text)) return literal(CONSTANTS.get(text) ?? null);
    cursor.frame.read(text);
    cursor.variables++;
    return { type: "name", name: text, line };
  }
  if (cursor.takes("[")) return { type: "list", items: cursor.listUntil("]", () => expression(cursor)), line };
  if (cursor.takes("{")) {
    const pair = (): [Expression, Expression] => [expression(cursor), (cursor.expect(":"), expression(cursor))];
    return { type: "dict", pairs: cursor.listUntil("}", pair), line };
  }
  if (cursor.takes("(", ")")) return { type: "tuple", items: [], line };
  if (!cursor.takes("(")) cursor.unexpected("a value");
  const inner = tuple(cursor);
  cursor.expect(")");
  return inner;
}

function postfix(cursor: Cursor, start: Expression): Expression {
  for (let of = start; ;) {
    const { line } = cursor;
    if (cursor.sees("(")) of = { type: "call", of, args: argumentList(cursor), line };
    else if (cursor.takes("[")) of = subscript(cursor, of);
    else if (!cursor.takes(".")) return of;
    else if (cursor.peek().type === "integer") of = { type: "item", of, key: primary(cursor), line };
    else of = { type: "attribute", of, name: cursor.name(), line };
  }
}

function subscript(cursor: Cursor, of: Expression): Expression {
  const { line } = cursor;
  const bounds = [cursor.sees(":") ? undefined : tuple(cursor)];
  while (bounds.length < 3 && cursor.takes(":"))
    bounds.push(cursor.sees(":") || cursor.sees("]") ? undefined : expression(cursor));
  cursor.expect("]");
  const [key] = bounds;
  return key && bounds.length === 1 ? { type: "item", of, key, line } : { type: "slice", of, bounds, line };
}

function argumentList(cursor: Cursor): Argument[] {
  let named = false;
  if (!cursor.takes("(")) return [];
  return cursor.listUntil(")", () => {
    let name: string | undefined = cursor.takesOneOf(["*", "**"]);
    if (!name && cursor.peek(1).text === "=") {
      name = cursor.name();
      cursor.expect("=");
    }
    if (named && !name) fail("an argument without a name follows one with a name. Put it first.", cursor.line);
    named ||= name !== undefined;
    return { name, value: expression(cursor) };
  });
}

export function application(cursor: Cursor): Application {
  let name = cursor.name();
  while (cursor.takes(".")) name += `.${cursor.name()}`;
  return { name, args: argumentList(cursor) };
}

/** Whether a test's one argument follows without brackets: `n is divisibleby 3`. */
function seesBareArgument(cursor: Cursor): boolean {
  const { type, text } = cursor.peek();
  if (type === "symbol") return text === "[" || text === "{";
  return type !== "name" || !["else", "or", "and", "if"].includes(text);
}

function filtered(cursor: Cursor, start: Expression): Expression {
  for (let of = start; ;) {
    const { line } = cursor;
    if (cursor.takes("|")) of = { type: "filter", of, ...application(cursor), line };
    else if (cursor.sees("(")) of = { type: "call", of, args: argumentList(cursor), line };
    else if (cursor.takes("is")) {
      const negated = cursor.takes("not");
      const bracketed = cursor.peek(1).text === "(";
      const test = application(cursor);
      if (!bracketed && seesBareArgument(cursor)) test.args.push({ value: postfix(cursor, primary(cursor)) });
      of = { type: "test", of, ...test, line };
      if (negated) of = { type: "not", of, line };
    } else return of;
  }
}
