import { decode, lineAt } from "./decode";
import { errorAt, throwTogether } from "./errors";
import { limits } from "./limits";
import { resolveCore, resolvePlain, resolvePulumi } from "./scalars";
import { parseSyntax } from "./syntax";
import { buildValue, type Reading } from "./values";

/** A path into an object: `["spec", "ports", 0]`, or `spec.ports[0]` with `["quoted.keys"]`. */
export type FieldPath = string | readonly (string | number)[];

export interface Document {
  value: unknown;
  line: number;
  /** The line of what `path` names below `node`, or else of its nearest parent that the file has. */
  lineOf: (node: unknown, path: FieldPath) => number | undefined;
}

/** Where each of several JSON objects in a row ends; undefined if the text is anything else. */
function jsonEnds(text: string): number[] | undefined {
  if (!/^\s*\{\s*"/.test(text)) return undefined;
  const ends: number[] = [];
  let depth = 0;
  let quoted = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at] ?? "";
    if (quoted) {
      if (character === "\\") at++;
      else quoted = character !== '"';
    } else if (character === "{") depth++;
    else if (depth === 0 && character.trim() !== "") return undefined;
    else if (character === '"') quoted = true;
    else if (character === "}" && --depth === 0) ends.push(at + 1);
  }
  return depth === 0 ? ends : undefined;
}

/** Cuts a file into documents as kubectl does: at the separator lines, before any parsing. No line is lost. */
function split(text: string): string[] {
  const ends = jsonEnds(text);
  if (ends) return ends.map((end, index) => text.slice(ends[index - 1] ?? 0, end));
  return text
    .replaceAll("\u0085", "\n")
    .replaceAll("\n\ufeff---", "\n---")
    .split(/---(?<=(?:^|\n)---)[ \t]*(?:#[^\n]*)?(?=\n|$)/)
    .map((part) => part.replace(/%YAML 1\.\d\n$(?<=(?:^|\n).{9}\n)/, "\n"));
}

function segments(path: FieldPath): string[] {
  if (typeof path !== "string") return path.map(String);
  return [...path.matchAll(/\["((?:[^"\\]|\\.)*)"\]|[^.[\]]+/g)].map(([bare, quoted]) => quoted ?? bare);
}

/** What scalars without quotes mean: as to kubectl, as in YAML 1.2, as to Pulumi, or nothing but their text. */
const SCALARS = {
  kubectl: resolvePlain,
  core: resolveCore,
  pulumi: resolvePulumi,
  text: (text: string): string => text,
};

/** The documents of a YAML or JSON file, with the meaning that they have to kubectl. Empty ones are left out. */
export function parseDocuments(
  content: string | Uint8Array,
  file: string,
  warn?: (message: string) => void,
  scalars: keyof typeof SCALARS = "kubectl",
): Document[] {
  const text = decode(content, file);
  const reading: Reading = {
    file,
    resolve: SCALARS[scalars],
    warn: (line, message) => warn?.(`${file}:${line}: ${message}`),
    budget: { values: text.length + limits.aliasedValues, characters: text.length + limits.aliasedCharacters },
    lines: new WeakMap(),
  };
  const lineOf: Document["lineOf"] = (node, path) => {
    let line: number | undefined;
    for (const segment of segments(path)) {
      const found = reading.lines.get(node as object)?.get(segment);
      if (found === undefined) break;
      line = found;
      node = (node as Record<string, unknown>)[segment];
    }
    return line;
  };

  const documents: Document[] = [];
  const errors: unknown[] = [];
  let firstLine = 1;
  for (const part of split(text)) {
    const line = firstLine + lineAt(part, part.search(/^[ \t]*[^#\s]/m)) - 1;
    try {
      const { trees, keys } = parseSyntax(part, file, firstLine);
      const [tree = null, ...others] = trees;
      if (others.some((other) => other !== null)) {
        const end = firstLine + lineAt(part, part.search(/\n(\.\.\.|---)\s/) + 1) - 1;
        throw errorAt(file, end, "kubectl would not read what follows. Separate documents with a line of just ---.");
      }
      const value = buildValue(tree, keys, reading, line);
      if (value !== null) documents.push({ value, line, lineOf });
    } catch (error) {
      errors.push(error);
      if (reading.budget.values < 0 || reading.budget.characters < 0) break;
    }
    firstLine += lineAt(part, part.length) - 1;
  }
  throwTogether(errors);
  return documents;
}
