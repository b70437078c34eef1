import { visible } from "@keelson/core";
import { trimAlike } from "./fragments";
import { type Change, describeDrift } from "@keelson/engine";
import { structuredPatch } from "diff";
import type { Colors } from "../terminal";
import { block, inline } from "./values";

export interface Layout {
  colors: Colors;
  width: number;
  /** Whether to show everything, however long. */
  full: boolean;
  /** Whether the most dangerous steps come first, and not those that are taken first. */
  byDanger?: boolean;
}

const INDENT = "    ";
const PATH_COLUMN = 44;
const MAX_LINES = 40;
const LONG_LINE = 200;

const isText = (value: unknown): value is string => typeof value === "string" && value.includes("\n");

/** A long line that takes another's place is shown only where the two differ. */
function withLongLinesTrimmed(lines: readonly string[]): string[] {
  const signs = lines.map((line) => line[0]).join("");
  const result = [...lines];
  for (const { index, 1: gone = "", 2: come = "" } of signs.matchAll(/(-+)(\++)/g)) {
    for (let at = index; gone.length === come.length && at < index + gone.length; at++) {
      const [old = "", now = ""] = [lines[at], lines[at + gone.length]].map((line) => line?.slice(1));
      if (Math.max(old.length, now.length) <= LONG_LINE) continue;
      const [from, to] = trimAlike(old, now);
      [result[at], result[at + gone.length]] = [`-${from}`, `+${to}`];
    }
  }
  return result;
}

/** The lines that differ, with two around them. Returns undefined if the texts are too unlike to be worth comparing. */
function lineDiff(before: string, after: string): string[] | undefined {
  const patch = structuredPatch("", "", before, after, "", "", { context: 2, maxEditLength: 2_000 });
  const endsAlike = before.endsWith("\n") === after.endsWith("\n");
  return patch?.hunks.flatMap(({ lines, newStart }, index) => [
    ...(index > 0 || newStart > 1 ? [`  ⋮ line ${newStart}`] : []),
    ...withLongLinesTrimmed(lines.filter((line) => !(endsAlike && line.startsWith("\\")))).map(
      (line) => `${line[0]} ${visible(line.slice(1))}`,
    ),
  ]);
}

function valueLines({ before, after }: Change, { colors, width, full }: Layout): string[] {
  const side = (sign: string, value: unknown): string[] =>
    value === undefined ? [] : block(value, width - 10).map((line) => `${sign} ${line}`);
  const comparable = typeof before === "string" && typeof after === "string" && (isText(before) || isText(after));
  const lines = (comparable && lineDiff(before, after)) || [...side("-", before), ...side("+", after)];
  const shown =
    full || lines.length <= MAX_LINES
      ? lines
      : [...lines.slice(0, MAX_LINES), `  … ${lines.length - MAX_LINES} more lines (--full shows them)`];
  const cut = (line: string): string =>
    full || line.length <= 2 * LONG_LINE
      ? line
      : `${line.slice(0, LONG_LINE).toWellFormed()}… ${line.length - LONG_LINE} more characters (--full shows them)`;
  return shown
    .map(cut)
    .map((line) => `${INDENT}  ${(line[0] === "+" ? colors.green : line[0] === "-" ? colors.red : colors.dim)(line)}`);
}

/** One changed field: on one line if it fits, else with its values below. */
export function renderChange(change: Change, layout: Layout): string[] {
  const { colors, width } = layout;
  const { before, after, regenerated } = change;
  const path = visible(change.path);
  const author = visible(describeDrift(change) ?? (regenerated ? "regenerated" : ""));
  const [old, next] = [inline(before), inline(after)];
  const [plain, painted] =
    before === undefined
      ? [`+ ${next}`, colors.green(`+ ${next}`)]
      : after === undefined
        ? [`- ${old}`, colors.red(`- ${old}`)]
        : [`${old} → ${next}`, `${colors.red(old)} → ${colors.green(next)}`];
  const head = `${INDENT}${path}  `.padEnd(INDENT.length + PATH_COLUMN);
  const tail = author && `    ${colors.magenta(author)}`;
  if (isText(before) || isText(after) || plain.length > width - 8)
    return [`${INDENT}${path}${tail}`, ...valueLines(change, layout)];
  const room = width - plain.length - (author ? author.length + 4 : 0);
  const lead = [head, `${INDENT}${path}  `].find((text) => text.length <= room);
  return lead ? [`${lead}${painted}${tail}`] : [`${INDENT}${path}${tail}`, `${INDENT}  ${painted}`];
}
