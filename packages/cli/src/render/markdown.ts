import { plural } from "@keelson/core";
import { type PendingEvent, type Result, type Step, countRetained, dangerRank, isDestructive } from "@keelson/engine";
import { createColors } from "picocolors";
import { groupHead, manifestLines, sortByDanger, stepTitle, toBlocks } from "./blocks";
import type { Layout } from "./changes";
import { NO_PLAN, fenced, heading } from "./comment";
import { summarizeEffects } from "./effects";
import { createdManifest } from "./essentials";
import { renderAllAdditions, renderOutputChanges, renderPending, renderSummary } from "./plan";
import { renderOutputs, renderRehearsal } from "./results";

/** GitHub takes 65,536 characters in a comment. */
const LIMIT = 62_000;

/** A highlighter colours a line by its first character. */
const signFirst = (line: string): string =>
  line
    .replace(/^( +)([+-]) /, "$2$1 ")
    .replace(
      /^( *)([~±]) /,
      (_, indent: string, sign: string) => `${sign === "~" ? "!" : "-"}${indent} ${sign === "±" ? "± " : ""}`,
    );

const size = (lines: readonly string[]): number => lines.reduce((sum, line) => sum + Buffer.byteLength(line) + 3, 0);

function cutTo(lines: readonly string[], room: number): string[] {
  if (size(lines) <= room) return [...lines];
  let used = 30;
  const kept = lines.filter((line) => (used += size([line])) <= room);
  return room < 30 ? [] : [...kept, `    … and ${plural(lines.length - kept.length, "more line")}`];
}

/** Cuts texts to fit together. The short ones stay whole, so that no long one can crowd them out. */
function shareRoom(texts: readonly string[][], room: number): string[][] {
  const result: string[][] = [];
  let left = room;
  const order = [...texts.keys()].sort((a, b) => size(texts[a]!) - size(texts[b]!));
  order.forEach((index, turn) => (left -= size((result[index] = cutTo(texts[index]!, left / (order.length - turn))))));
  return result;
}

/** Names every changed object, the most dangerous first, with as much detail as there is room for. */
function fitChanges(steps: readonly Step[], layout: Layout, room: number): string[] {
  const blocks = sortByDanger(toBlocks(steps, layout, Infinity));
  const names = size(blocks.flatMap(({ head }) => head));
  if (names <= room) {
    const details = shareRoom(
      blocks.map(({ detail }) => detail),
      room - names,
    );
    return blocks.flatMap(({ head }, index) => [...head, ...details[index]!]);
  }
  const changing = steps.filter(({ op }) => op !== "same").sort((a, b) => dangerRank(a) - dangerRank(b));
  return cutTo(groupHead(changing, { ...layout, width: 400 }), room);
}

function fold(summary: string, body: string, isOpen = false): string[] {
  return [`<details${isOpen ? " open" : ""}><summary>${summary}</summary>`, body, "</details>"];
}

function newObjects(steps: readonly Step[], room: number): string[] {
  const created = steps.filter((step) => createdManifest(step));
  const texts = shareRoom(
    created.map((step) => [`# ${stepTitle(step)}`, ...manifestLines(step, 110)]),
    room,
  ).filter(({ length }) => length > 1);
  const rest = created.length > texts.length ? [`# and ${created.length - texts.length} more, which --full shows`] : [];
  return texts.length > 0 ? fold("The new objects in full", fenced([...texts.flat(), ...rest], "yaml", Infinity)) : [];
}

/**
 * A preview as a pull-request comment.
 * @param stacks in a plan of several stacks, a line for each
 */
export function renderMarkdown(
  result: Result,
  context: string | undefined,
  full: boolean,
  pending: readonly PendingEvent[] = [],
  stacks: string[] = [],
): string {
  const layout: Layout = { colors: createColors(false), width: 110, full };
  const { steps, summary, errors, warnings, outputs, outputChanges = [] } = result;
  const lost = steps.filter(isDestructive);
  const section = (title: string, lines: string[], language = "text"): string[] =>
    lines.length > 0 ? [title, fenced(lines, language)] : [];
  const hasPlan = steps.some(({ op }) => op !== "same") || pending.length > 0;
  const top = [
    heading(result.name, result.stack, context),
    // "No changes" would be a lie.
    errors.length > 0 && !hasPlan
      ? NO_PLAN
      : `**${renderSummary(summary, layout.colors, { retained: countRetained(steps), pending: pending.length, outputs: outputChanges.length })}**`,
    ...[summarizeEffects(steps) ?? []].flat(),
    ...section(
      `❌ **${plural(errors.length, "error")}**`,
      errors.flatMap((error) => error.split("\n")),
    ),
    ...section(
      `⚠️ **This deletes or replaces ${plural(lost.length, "object")}**`,
      lost.map((step) => `- ${step.op} ${stepTitle(step)}`),
      "diff",
    ),
    ...section("**Stacks**", stacks),
  ];
  const bottom = [
    ...section("**Added by hand**", renderAllAdditions(steps, layout)),
    ...section(
      `**${plural(warnings.length, "warning")}**`,
      warnings.flatMap((warning) => warning.split("\n")),
    ),
    ...section("**Rehearsal**", renderRehearsal(result, layout)?.split("\n") ?? []),
    ...section("**Outputs**", renderOutputs(outputs, layout, "")),
  ];
  const waiting = cutTo(
    [...renderOutputChanges(outputChanges, steps, layout).map(signFirst), ...renderPending(pending, layout)],
    5_000,
  );
  const room = LIMIT - size([...top, ...bottom, ...waiting]);
  const changes = [...fitChanges(steps, layout, room).map(signFirst), ...waiting];
  return [
    ...top,
    ...(changes.length > 0 ? fold("Changes", fenced(changes, "diff", Infinity), changes.length <= 100) : []),
    ...(full ? [] : newObjects(steps, room - size(changes))),
    ...bottom,
  ].join("\n\n");
}
