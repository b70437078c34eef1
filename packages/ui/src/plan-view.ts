import { isRecord } from "@keelson/core";
import {
  type Change,
  type PendingEvent,
  type Result,
  type Step,
  countRetained,
  dangerRank,
  describeAuthor,
  describeDrift,
} from "@keelson/engine";
import { formatYaml } from "@keelson/sources";
import { diffArrays } from "diff";
import type { ChangeView, DiffRow, PlanView, StepView } from "./api";

/** How many unchanged lines stand around a change. */
const CONTEXT = 3;
/** A page with a dozen large CRDs in it must still open. */
const MOST_LINES = 1_000;
/** Texts that differ in more lines than this are shown as replaced whole. */
const MOST_EDITS = 2_000;

function linesOf(value: unknown): string[] {
  if (value === undefined) return [];
  const isText = typeof value === "string" && value.includes("\n");
  return (isText ? value : formatYaml(value)).replace(/\n$/, "").split("\n");
}

function unchangedRows(lines: readonly string[], isFirst: boolean, isLast: boolean): DiffRow[] {
  const rows = lines.map((line): DiffRow => ({ before: line, after: line, same: true }));
  const [head, tail] = [isFirst ? 0 : CONTEXT, isLast ? 0 : CONTEXT];
  const skipped = rows.length - head - tail;
  return skipped > 1 ? rows.toSpliced(head, skipped, { skipped }) : rows;
}

/** Two values side by side, line by line. */
export function sideBySide(before: unknown, after: unknown): DiffRow[] {
  let [old, now] = [linesOf(before), linesOf(after)];
  // The two values differ only in a last line break, or are two secrets.
  if (typeof before === "string" && typeof after === "string" && old.join("\n") === now.join("\n")) {
    if (before === after) return [{ before, after }];
    [old, now] = [before.split("\n"), after.split("\n")];
  }
  const parts = diffArrays(old, now, { maxEditLength: MOST_EDITS }) ?? [
    { value: old, removed: true, added: false },
    { value: now, removed: false, added: true },
  ];
  const rows = parts.flatMap(({ value, added, removed }, index): DiffRow[] => {
    if (!added && !removed)
      return parts.length > 1
        ? unchangedRows(value, index === 0, index === parts.length - 1)
        : value.map((line) => ({ before: line, after: line }));
    if (added && parts[index - 1]?.removed) return [];
    const next = parts[index + 1];
    const [left, right] = added ? [[], value] : [value, next?.added ? next.value : []];
    return Array.from({ length: Math.max(left.length, right.length) }, (_, at) => ({
      before: left[at],
      after: right[at],
    }));
  });
  return rows.length > MOST_LINES ? [...rows.slice(0, MOST_LINES), { skipped: rows.length - MOST_LINES }] : rows;
}

export function toChangeView(change: Change): ChangeView {
  const { path, before, after, regenerated } = change;
  return {
    path,
    note: describeDrift(change) ?? (regenerated && "the chart makes it anew"),
    rows: sideBySide(before, after),
  };
}

export function toAdditionViews(additions: Step["additions"] = []): ChangeView[] {
  return additions.map(({ path, value, ...author }) => ({
    path,
    note: describeAuthor(author),
    rows: sideBySide(value, undefined).map((row) => ("skipped" in row ? row : { ...row, same: true })),
  }));
}

function createdManifest({ op, patch: [first] }: Step): string | undefined {
  if (op !== "create" || first?.path !== "" || !isRecord(first.value)) return undefined;
  const { apiVersion, kind, metadata, ...rest } = first.value;
  const lines = linesOf({ apiVersion, kind, metadata, ...rest });
  const more = lines.length > MOST_LINES ? [`# and ${lines.length - MOST_LINES} more lines`] : [];
  return [...lines.slice(0, MOST_LINES), ...more].join("\n");
}

/** The steps that are worth a look, the most dangerous first. */
export function toStepViews(steps: readonly Step[], locations: Record<string, string> = {}): StepView[] {
  return steps
    .filter(({ op, additions, effects }) => op !== "same" || additions || effects?.length)
    .map((step) => {
      const { patch: _patch, changes = [], additions, ...rest } = step;
      return {
        ...rest,
        danger: dangerRank(step),
        changes: changes.map(toChangeView),
        additions: toAdditionViews(additions),
        manifest: createdManifest(step),
        location: locations[step.urn],
      };
    })
    .sort((a, b) => a.danger - b.danger);
}

/** A preview as the plan page shows it. */
export function toPlanView(
  { name, stack, summary, steps, diagnostics, outputs, outputChanges = [], rehearsal }: Result,
  {
    locations,
    ...more
  }: { locations: Record<string, string>; pending: readonly PendingEvent[] } & Pick<PlanView, "context" | "effects">,
): PlanView {
  return {
    ...{ name, stack, summary, rehearsal, diagnostics, ...more },
    time: new Date().toISOString(),
    retained: countRetained(steps),
    steps: toStepViews(steps, locations),
    outputChanges: outputChanges.map(toChangeView),
    outputs: Object.keys(outputs).length > 0 ? formatYaml(outputs) : undefined,
  };
}
