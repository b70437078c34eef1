import { visible, plural } from "@keelson/core";
import {
  type Change,
  type Op,
  type PendingEvent,
  type Step,
  type Summary,
  countRetained,
  groupBy,
  isDestructive,
} from "@keelson/engine";
import type { Colors } from "../terminal";
import { LONG_PLAN, SIGNS, renderLocation, sortByDanger, stepTitle, toBlocks } from "./blocks";
import { type Layout, renderChange } from "./changes";
import { renderAdditions, summarizeEffects } from "./effects";

const NOTE_COLUMN = 48;

/** The steps that change something: first what many share, then the rest under their components. */
export function renderSteps(steps: readonly Step[], layout: Layout): string[] {
  const all = toBlocks(steps, layout, LONG_PLAN);
  const sections = [...groupBy(layout.byDanger ? sortByDanger(all) : all, ({ heading }) => heading)];
  return sections
    .sort(([a], [b]) => Number(a !== "") - Number(b !== ""))
    .flatMap(([heading, blocks], index) => {
      const lines = blocks.flatMap(({ head, detail }) => [...head, ...detail]);
      return heading
        ? [...(index ? [""] : []), layout.colors.bold(heading), ...lines.map((line) => `  ${line}`)]
        : lines;
    });
}

/** What people have added by hand, which a plan leaves as it is. */
export function renderAllAdditions(steps: readonly Step[], layout: Layout): string[] {
  const lines = steps
    .filter(({ additions }) => additions)
    .flatMap((step) => [`  ${stepTitle(step)}${renderLocation(step, layout)}`, ...renderAdditions(step, layout)]);
  return lines.length > 0
    ? [layout.colors.magenta("Added by hand. It stays, unless you pass --remove-additions:"), ...lines]
    : [];
}

const PLANNED = { create: "to create", update: "to update", replace: "to replace", delete: "to delete" };
const DONE = { create: "created", update: "updated", replace: "replaced", delete: "deleted" };

export function pastTense(step: Step): string {
  return step.op === "same" ? "ready" : step.retained ? "released" : DONE[step.op];
}

/** `1 to update, 1 to replace, 12 unchanged`, or the same in the past. */
export function renderSummary(
  summary: Summary,
  colors: Colors,
  { done = false, retained = 0, pending = 0, outputs = 0 } = {},
): string {
  const counts = { ...summary, delete: summary.delete - retained };
  const parts = Object.entries(done ? DONE : PLANNED).flatMap(([op, words]) => {
    const count = counts[op as Op];
    const destructive = op === "replace" || op === "delete";
    return count === 0 ? [] : [destructive ? colors.red(colors.bold(`${count} ${words}`)) : `${count} ${words}`];
  });
  if (retained > 0) parts.push(`${retained} ${done ? "released" : "to release"}`);
  // Beside other changes, those of the outputs go without saying.
  if (outputs > 0 && parts.length === 0) parts.push(`${plural(outputs, "output")} ${done ? "changed" : "to change"}`);
  if (pending > 0) parts.push(`${pending} pending`);
  if (parts.length === 0) return summary.same === 0 ? "No changes" : `No changes, ${summary.same} unchanged`;
  return [...parts, ...(summary.same ? [`${summary.same} unchanged`] : [])].join(", ");
}

/** Lists the deletions again beside the question, for a plan that has scrolled away. */
function recap(steps: readonly Step[], { colors }: Layout): string[] {
  const lost = steps.filter(isDestructive);
  if (lost.length === 0) return [];
  const lines = lost.slice(0, 8).map((step) => `  ${SIGNS[step.op]} ${stepTitle(step)}`);
  const more = lost.length > lines.length ? [`  and ${lost.length - lines.length} more, listed above`] : [];
  return [
    ...[`! This deletes or replaces ${plural(lost.length, "object")}:`, ...lines, ...more].map((line) =>
      colors.red(colors.bold(line)),
    ),
    "",
  ];
}

/** What a later stage will plan. */
export function renderPending(pending: readonly PendingEvent[], { colors, full }: Layout): string[] {
  const shown = full ? pending : pending.slice(0, LONG_PLAN);
  const lines = shown.map(
    ({ title, note }) =>
      `${colors.yellow(`? ${visible(title)}`.padEnd(NOTE_COLUMN - 2))}  ${colors.dim(`pending: ${visible(note)}`)}`,
  );
  const rest = shown.length < pending.length ? [`? and ${pending.length - shown.length} more; --full lists each`] : [];
  // The callbacks of one chain, or of one loop, have the same line.
  return [...new Set(lines), ...rest];
}

/** How the outputs change. New outputs beside other changes are left to the list that follows the plan. */
export function renderOutputChanges(changes: readonly Change[], steps: readonly Step[], layout: Layout): string[] {
  const isNews = changes.some(({ before }) => before !== undefined) || steps.every(({ op }) => op === "same");
  return changes.length > 0 && isNews
    ? [layout.colors.yellow("~ Outputs"), ...changes.flatMap((change) => renderChange(change, layout))]
    : [];
}

export function renderPlan(
  steps: readonly Step[],
  summary: Summary,
  layout: Layout,
  pending: readonly PendingEvent[] = [],
  outputChanges: readonly Change[] = [],
): string {
  const { colors } = layout;
  const lines = [
    ...renderSteps(steps, layout),
    ...renderOutputChanges(outputChanges, steps, layout),
    ...renderPending(pending, layout),
  ];
  const [additions, effects] = [renderAllAdditions(steps, layout), summarizeEffects(steps)];
  const mixed = steps.some((step) => step.op !== "same" && !isDestructive(step));
  const unverified = steps.filter(({ op, verified }) => op !== "same" && !verified).length;
  const grouping = !layout.full && steps.filter(({ op }) => op !== "same").length > LONG_PLAN && mixed;
  return [
    ...lines,
    ...(lines.length > 0 ? [""] : []),
    ...(additions.length > 0 ? [...additions, ""] : []),
    ...(lines.length > 18 && mixed ? recap(steps, layout) : []),
    ...(grouping ? [colors.dim("Steps that are alike are shown together; --full lists each.")] : []),
    ...(unverified > 0 ? [colors.dim(`${plural(unverified, "step")} can't be verified by the server yet.`)] : []),
    ...(effects ? [effects] : []),
    renderSummary(summary, colors, {
      retained: countRetained(steps),
      pending: pending.length,
      outputs: outputChanges.length,
    }),
  ].join("\n");
}
