import { plural, visible } from "@keelson/core";
import { type PendingEvent, type Result, type Step, countRetained, summarizeSteps } from "@keelson/engine";
import { type Outcome, type ProgramStack, allSteps, hasFailed } from "@keelson/repository";
import type { Colors } from "../../terminal";
import { table } from "../messages";
import { renderSummary } from "../plan";

/** The results of several stacks as one, for the renderers of a single result. */
export interface Merged extends Result {
  context: string | undefined;
  pendingEvents: PendingEvent[];
  locations: Record<string, string>;
}

/** A stack's step among those of others. Its component is left out, since the steps are listed by danger. */
export const labelled = (step: Step, { title }: ProgramStack): Step & { stack: string } => ({
  ...step,
  component: undefined,
  id: `${title} ${step.id}`,
  stack: title,
});

export function merge(outcome: Outcome): Merged {
  const { stacks } = outcome;
  const each = <T>(read: (result: Result, stack: ProgramStack) => readonly T[] | undefined): T[] =>
    stacks.flatMap((stack) => read(stack.result!, stack) ?? []);
  const messages = (field: "warnings" | "errors"): string[] => [
    ...each((result, { title }) => result[field].map((text) => `${title}: ${text}`)),
    ...outcome[field],
  ];
  const contexts = new Set(stacks.flatMap(({ details }) => details.context ?? []));
  return {
    ok: !hasFailed(outcome),
    name: "",
    stack: [...new Set(stacks.map(({ stack }) => stack))].join(", ") || "no stack",
    context: contexts.size === 1 ? [...contexts][0] : undefined,
    summary: summarizeSteps(allSteps(stacks)),
    steps: each(({ steps }, stack) => steps.map((step) => labelled(step, stack))),
    outputs: Object.fromEntries(
      each(({ outputs }, { title }) =>
        Object.entries(outputs).map(([name, value]) => [`${title} ${name}`, value] as const),
      ),
    ),
    outputChanges: each(({ outputChanges }, { title }) =>
      outputChanges?.map((change) => ({ ...change, path: `${title} ${change.path}` })),
    ),
    warnings: messages("warnings"),
    errors: messages("errors"),
    diagnostics: [
      ...each(({ diagnostics }, { title }) =>
        diagnostics.map((one) => ({ ...one, message: `${title}: ${one.message}` })),
      ),
      ...outcome.errors.map((message) => ({ severity: "error", code: "repository", message }) as const),
      ...outcome.warnings.map((message) => ({ severity: "warning", code: "repository", message }) as const),
    ],
    pending: each(({ pending }) => pending),
    pendingEvents: each((_, { title, details }) =>
      details.pending?.map((one) => ({ ...one, title: `${one.title} [${title}]` })),
    ),
    locations: Object.fromEntries(each((_, { details }) => Object.entries(details.locations ?? {}))),
  };
}

/** A line for each stack whose plan has something to say, in the order in which they are deployed. */
export function renderStackTable(stacks: readonly ProgramStack[], colors: Colors): string[] {
  const shown = stacks.filter(({ hasChanges, result }) => hasChanges || !result!.ok);
  const hasContexts = new Set(stacks.map(({ details }) => details.context)).size > 1;
  const rows = shown.map(({ title, details, result }) => {
    const { ok, summary, steps, pending, outputChanges } = result!;
    const changes = renderSummary(summary, colors, {
      retained: countRetained(steps),
      pending: pending.length,
      outputs: outputChanges?.length,
    });
    return [
      visible(title),
      ...(hasContexts ? [visible(details.context ?? "-")] : []),
      ok ? changes : colors.red("failed"),
    ];
  });
  const unchanged = stacks.length - shown.length;
  return [
    ...(rows.length > 0 ? table(rows).split("\n") : []),
    ...(unchanged > 0 ? [colors.dim(`${plural(unchanged, "stack")} without changes`)] : []),
  ];
}

/** What `--json` prints. */
export function toDocument(outcome: Outcome): object {
  const failed = outcome.stacks.filter(({ result }) => !result!.ok).map(({ title }) => title);
  return {
    ok: !hasFailed(outcome),
    summary: summarizeSteps(allSteps(outcome.stacks)),
    stacks: outcome.stacks.map(({ program, result }) => {
      const { savedPlan: _plan, askedKeys: _keys, footprint: _footprint, files: _files, ...own } = result!;
      return { program: program.path, ...own };
    }),
    warnings: outcome.warnings,
    errors: [
      ...outcome.errors,
      ...(failed.length > 0 ? [`These stacks have not succeeded: ${failed.join(", ")}.`] : []),
    ],
  };
}
