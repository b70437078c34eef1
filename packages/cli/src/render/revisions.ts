import { visible } from "@keelson/core";
import type { DiffResult, RevisionSummary } from "@keelson/engine";
import type { Layout } from "./changes";
import { elapsed, table } from "./messages";
import { countRetained, renderOutputChanges, renderSteps, renderSummary } from "./plan";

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

export function renderRevisions(revisions: readonly RevisionSummary[], layout: Layout): string {
  const rows = revisions.map(({ number, time, ok, cause, summary, changedOutputs }) => [
    String(number),
    shownTime(time),
    oneLine(cause),
    ok ? "ok" : "failed",
    renderSummary(summary, layout.colors, { done: ok, outputs: changedOutputs }),
  ]);
  const [header, ...lines] = table([["REVISION", "TIME", "COMMAND", "RESULT", "CHANGES"], ...rows]).split("\n");
  const indent = " ".repeat("REVISION   ".length);
  return [
    header,
    ...revisions.flatMap((one, index) => [lines[index], ...details(one, layout).map((line) => indent + line)]),
  ].join("\n");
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
