import { visible } from "@keelson/core";
import {
  type DiffResult,
  type Repair,
  type RepairedObject,
  type RevisionSummary,
  countRetained,
} from "@keelson/engine";
import type { Layout } from "./changes";
import { elapsed, table } from "./messages";
import { renderOutputChanges, renderSteps, renderSummary } from "./plan";

const oneLine = (text: string): string => visible(text.replace(/\s+/g, " "));

const shownTime = (time: string): string => time.replace(/\.\d+/, "");

/** Describes a revision's commit: `1a2b3c4 on main, dirty`. */
function describeCommit({ commit, branch, dirty }: RevisionSummary): string | undefined {
  return commit && `${commit.slice(0, 7)}${branch ? ` on ${branch}` : ""}${dirty ? ", dirty" : ""}`;
}

/** The lines below a revision's row: why it was made, by whom, from which commit, and where. */
function details(revision: RevisionSummary, { colors, full }: Layout): string[] {
  const { message, user, repository, ciUrl, milliseconds, skippedGate } = revision;
  const origin = [
    user && `by ${user}`,
    describeCommit(revision),
    repository,
    milliseconds && `took ${elapsed(milliseconds)}`,
  ]
    .filter(Boolean)
    .join(" · ");
  const lines = message?.trim().split("\n") ?? [];
  return [
    ...(full ? lines : lines.slice(0, 1)).map(oneLine),
    ...(skippedGate === undefined ? [] : [colors.yellow(`The gate was overridden: ${oneLine(skippedGate)}`)]),
    ...[origin, ciUrl].flatMap((line) => (line ? colors.dim(oneLine(line)) : [])),
  ].filter(Boolean);
}

/** A row of the history, and the lines below it. */
type Row = { cells: string[]; below: string[] };

function revisionRow(revision: RevisionSummary, layout: Layout): Row {
  const { number, time, ok, cause, summary, retained, changedOutputs } = revision;
  const changes = renderSummary(summary, layout.colors, { done: ok, retained, outputs: changedOutputs });
  return {
    cells: [String(number), shownTime(time), oneLine(cause), ok ? "ok" : "failed", changes],
    below: details(revision, layout),
  };
}

function repairRow({ time, ok, user, count, objects }: Repair, { colors }: Layout): Row {
  const describe = ({ title, fields, managers }: RepairedObject): string =>
    oneLine(
      `${title}: ${fields.join(", ") || "it was deleted"}${managers.length > 0 ? `, changed by ${managers.join(", ")}` : ""}`,
    );
  return {
    cells: ["", shownTime(time), "repair", ok ? "ok" : "failed", `${count} ${ok ? "repaired" : "to repair"}`],
    below: [
      ...objects.map(describe),
      ...(count > objects.length ? [`and ${count - objects.length} more`] : []),
      colors.dim(oneLine(`by ${user}`)),
    ],
  };
}

/** The revisions, each followed by the repairs that were made from it. */
export function renderRevisions(
  { revisions, repairs }: { revisions: readonly RevisionSummary[]; repairs: readonly Repair[] },
  layout: Layout,
): string {
  const repairsWhere = (test: (number: number) => boolean): Row[] =>
    repairs.filter(({ revision }) => test(revision)).map((one) => repairRow(one, layout));
  const rows = revisions.flatMap((one, index) => [
    ...repairsWhere((number) => number < one.number && number > (revisions[index - 1]?.number ?? 0)),
    revisionRow(one, layout),
    ...repairsWhere((number) => number === one.number),
  ]);
  const [header, ...lines] = table([
    ["REVISION", "TIME", "COMMAND", "RESULT", "CHANGES"],
    ...rows.map(({ cells }) => cells),
  ]).split("\n");
  const indent = " ".repeat("REVISION   ".length);
  return [header, ...rows.flatMap(({ below }, index) => [lines[index], ...below.map((line) => indent + line)])].join(
    "\n",
  );
}

export function renderDiff({ from, to, steps, summary, outputChanges }: DiffResult, layout: Layout): string {
  const { colors } = layout;
  const heading = (word: string, revision: RevisionSummary | undefined): string[] =>
    revision
      ? [
          `${colors.bold(`${word} ${revision.number}`)}: ${oneLine(revision.cause)} at ${shownTime(revision.time)}`,
          ...details(revision, layout).map((line) => `  ${line}`),
        ]
      : [];

  return [
    [...heading("From revision", from), ...heading(from ? "To revision" : "Revision", to)],
    renderSteps(steps, layout),
    renderOutputChanges(outputChanges, [], layout),
    [renderSummary(summary, colors, { done: true, retained: countRetained(steps), outputs: outputChanges.length })],
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
