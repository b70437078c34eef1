import type * as JsonP3 from "json-p3";

// A quoted string, a number, or a dotted name as kubectl allows it: with `-`, `/` and escaped dots.
const token = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?<![\w.\]])\d+\.\d+|(\.\.?)((?:[\p{L}\p{N}_/-]|\\.)+|(?=\[))/gsu;

/** Rewrites kubectl's spellings into RFC 9535, and leaves RFC 9535 with its meaning. */
function standardise(text: string): string {
  const bare = text
    .trim()
    .replace(/^\{(.*)\}$/s, "$1")
    .trim();
  if (bare === "") throw new Error("it is empty");
  if (/^range\s/.test(bare)) throw new Error("range is a template directive; use [*]");
  if (bare === ".") return "$";
  const rooted = bare.startsWith("$") ? bare : /^[.[]/.test(bare) ? `$${bare}` : `$.${bare}`;
  return rooted.replace(token, (whole, dots: string | undefined, name: string) => {
    if (dots === undefined)
      return whole.startsWith("'") ? whole.replace(/\\(.)/gs, (pair, next) => (next === "." ? "." : pair)) : whole;
    return (dots === ".." ? dots : "") + (name === "" ? "" : `[${JSON.stringify(name.replace(/\\(.)/gs, "$1"))}]`);
  });
}

/** Compiles a JSONPath, in RFC 9535's spelling or kubectl's, into a function that returns all matches. */
export function compileJsonPath(text: string): (object: unknown) => unknown[] {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded on first use, by a synchronous caller
  const { compile } = require("json-p3") as typeof JsonP3;
  let query: JsonP3.JSONPathQuery;
  try {
    query = compile(standardise(text));
  } catch (error) {
    // The library appends a position in the rewritten text, which would mislead.
    const cause = (error as Error).message.replace(/ \('.*':\d+\)$/s, "");
    throw new Error(
      `${JSON.stringify(text)} is not a JSONPath: ${cause}. ` +
        `Write it like $.status.phase or {.status.conditions[?(@.type=="Ready")].status}.`,
    );
  }
  return (object) => query.query(object as JsonP3.JSONValue).values();
}
