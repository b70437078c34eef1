import type { LoadOptions, State, YAMLException } from "js-yaml";
import { lineAt } from "./decode";
import { errorAt } from "./errors";
import { jsYaml } from "./library";
import { limits, tooDeep } from "./limits";

/**
 * A scalar as it was written. js-yaml only finds the structure; what scalars, repeated keys and merges mean is
 * decided afterwards, because kubectl differs from it on each of them.
 */
export class Scalar {
  line = 0;
  tag: string | undefined;

  constructor(
    readonly text: string,
    readonly plain: boolean,
    private readonly keys: Scalar[],
  ) {}

  get [Symbol.toStringTag](): string {
    return "Scalar";
  }

  /** js-yaml calls this to make a key. A serial number keeps repeated keys apart and in order. */
  toString(): string {
    return String(this.keys.push(this) - 1);
  }
}

/** A mapping's property names are indexes into `Syntax.keys`. An alias is the very node that it names. */
export type Tree = Scalar | null | Tree[] | { [key: string]: Tree };

export interface Syntax {
  trees: Tree[];
  keys: Scalar[];
}

const quoteIt = "If this is a value, put it in quotes.";

/** js-yaml's reasons that quote the input or mislead, with what to say in their place. */
const rewordings: [RegExp, string][] = [
  [/^unidentified alias/, `an alias (*) names no anchor of this document. ${quoteIt}`],
  [/\btag\b/i, `a tag (!) is malformed. ${quoteIt}`],
  [/maxDepth/, tooDeep],
  [/^tab characters/, "a tab is used for indentation. Indent with spaces."],
  [
    /^bad indentation/,
    "this is not valid YAML. Check the indentation, and quote a value that holds `: ` or starts with a symbol.",
  ],
];

/** What copying from a web page or a chat leaves behind. The parser stumbles over these only lines later. */
const debris: [RegExp, string][] = [
  [/^```/m, "this is a Markdown fence (```). Remove it."],
  [/^[ -]*(?:[\w./-]+:)?\u00a0/m, "this line has a no-break space (U+00A0). Replace it with a plain space."],
];

function explain(error: YAMLException, text: string, file: string, firstLine: number): Error {
  for (const [pattern, message] of debris) {
    const at = text.search(pattern);
    if (at !== -1) return errorAt(file, firstLine + lineAt(text, at) - 1, message);
  }
  const reason = error instanceof RangeError ? "maxDepth" : error.reason;
  const message = rewordings.find(([pattern]) => pattern.test(reason))?.[1] ?? `this is not valid YAML: ${reason}.`;
  return errorAt(file, firstLine + (error.mark?.line ?? 0), message);
}

/** Parses one part of a file, which starts at `firstLine`. */
export function parseSyntax(text: string, file: string, firstLine: number): Syntax {
  const { loadAll, Schema, Type } = jsYaml();
  const keys: Scalar[] = [];
  const tagged = (node: unknown, tag: string | undefined): Scalar =>
    Object.assign(new Scalar(node instanceof Scalar ? node.text : String(node ?? ""), false, keys), { tag });
  const schema = new Schema({
    implicit: [new Type("plain", { kind: "scalar", construct: (source: string) => new Scalar(source, true, keys) })],
    explicit: [
      new Type("", { kind: "scalar", multi: true, construct: tagged }),
      new Type("", { kind: "sequence", multi: true }),
      new Type("", { kind: "mapping", multi: true }),
    ],
  });

  const listener = (event: string, state: State): void => {
    if (event !== "close") return;
    const node: unknown = state.result;
    if (typeof node === "string") state.result = new Scalar(node, false, keys);
    // To kubectl, the `-` of `[cat, -]` and the `:` of `[echo, done:]` are text.
    const next = state.input[state.position];
    if ((next === "-" || next === ":") && /[,\]}]/.test(state.input[state.position + 1] ?? "")) {
      const before = node instanceof Scalar && node.plain ? node.text : node === null ? "" : undefined;
      if (before !== undefined && (before === "") === (next === "-")) {
        state.result = new Scalar(before + next, true, keys);
        state.position++;
      }
    }
    if (state.result instanceof Scalar) state.result.line ||= firstLine + state.line;
  };

  try {
    // The exact depth is checked later; the library's count includes nodes that it only tries.
    const options = { schema, listener, maxDepth: limits.depth + 10 } as LoadOptions;
    return { trees: loadAll(text, undefined, options) as Tree[], keys };
  } catch (error) {
    throw explain(error as YAMLException, text, file, firstLine);
  }
}
