import { ConnectionPool } from "@keelson/cluster";
import { KeelsonError, plural, stringifyJson } from "@keelson/core";
import {
  type Result,
  SharedLists,
  type StackSummary,
  countConditions,
  hasDrifted,
  summarizeSteps,
} from "@keelson/engine";
import { matchesStack } from "@keelson/program";
import { execute } from "@keelson/runner";
import pLimit from "p-limit";
import type { Context } from "../context";
import { interruption } from "../interruption";
import { layoutFor, requestLine } from "../render/display";
import { table, warningLine } from "../render/messages";
import { renderStatusLines } from "../render/results";
import { colorsFor } from "../terminal";
import { type Typed, exitCodeFor, printErrors } from "./show-run";
import { listStacks, sharedCluster } from "./stacks";

type Checked = Result & Pick<StackSummary, "stateNamespace">;

/** How many stacks are looked at side by side. */
const AT_ONCE = 8;

function toRow({ name, stack, stateNamespace, steps, suspended, holds, reconcile, ok }: Checked): string[] {
  const { health, drifted, unchecked } = countConditions(steps);
  const notes = [
    suspended && "suspended",
    holds && plural(holds.length, "hold"),
    unchecked > 0 && `${unchecked} not checked`,
  ];
  return [
    ...[name, stack, stateNamespace],
    ...(ok || steps.length > 0 ? [`${health.ready ?? 0}/${steps.length}`, String(drifted)] : ["?", "?"]),
    reconcile?.mode ?? "-",
    notes.filter(Boolean).join(", "),
  ];
}

function printTable(results: readonly Checked[], { terminal }: Context, { options }: Typed): void {
  const heading = ["NAME", "STACK", "STATE NAMESPACE", "HEALTHY", "DRIFTED", "CONTROLLER", "NOTES"];
  terminal.out(table([heading, ...results.map((one) => toRow(one).map(terminal.clean))]));
  const notable = results.flatMap(({ name, stack, steps }) =>
    steps
      .filter((step) => options.full || hasDrifted(step) || !["ready", "unknown"].includes(step.health?.state ?? ""))
      .map((step) => ({ ...step, stack: `${name}/${stack}` })),
  );
  if (notable.length > 0)
    terminal.out(["", ...renderStatusLines(notable, layoutFor(process.stdout, options))].join("\n"));
}

/** Carries out `status --all-stacks`: each stack of a cluster against its last good revision. */
export async function clusterStatus(context: Context, typed: Typed): Promise<void> {
  const { file, options: flags } = typed;
  const { terminal, script } = context;
  if (file && !script)
    throw new KeelsonError("status --all-stacks needs no program. To limit it to one program's stacks, pass --name.");
  const only = script?.name ?? flags.name;
  const cluster = await sharedCluster(context, flags);
  const listed = await listStacks(context, cluster, flags, { isQuick: true });
  const chosen = listed.stacks.filter(
    ({ name, stack }) => name === (only ?? name) && matchesStack(flags.stack ?? "*", stack),
  );

  const { signal, stopListening } = interruption(() => {});
  const shared = {
    cluster,
    pins: {},
    pool: new ConnectionPool(),
    sharedLists: new SharedLists(chosen.map(({ name, stack }) => `${name}/${stack}`)),
  };
  const results = await pLimit(AT_ONCE).map(chosen, async ({ name, stack, stateNamespace }): Promise<Checked> => {
    const request = { ...typed, options: { ...flags, stateNamespace } };
    const result = await execute(
      { ...shared, request, name, stack },
      { signal, onEvent: (event) => event.type === "request" && flags.verbose && terminal.err(requestLine(event)) },
    );
    return { ...result, stateNamespace };
  });
  stopListening();

  const labelled = (field: "warnings" | "errors"): string[] =>
    results.flatMap((result) => result[field].map((text) => `${result.name}/${result.stack}: ${text}`));
  // A check that has looked at nothing must not pass, since that is how a wrong context or a misspelt name looks.
  const isEmpty = listed.ok && chosen.length === 0;
  const own = [
    ...listed.errors,
    ...(isEmpty && flags.failOn ? ["There is no such stack here, so nothing was checked."] : []),
  ];
  const errors = [...own, ...labelled("errors")];
  const ok = errors.length === 0;
  if (flags.json) {
    const summary = summarizeSteps(results.flatMap(({ steps }) => steps));
    terminal.out(
      stringifyJson(
        { ok, summary, stacks: results, warnings: [...listed.warnings, ...labelled("warnings")], errors },
        2,
      ),
    );
  } else if (results.length > 0) printTable(results, context, typed);
  else if (isEmpty) terminal.out("There are none.");
  for (const warning of labelled("warnings"))
    terminal.err(warningLine(terminal.clean(warning), colorsFor(process.stderr)));
  printErrors(errors.map(terminal.clean), context, flags);
  context.exitCode =
    own.length > 0 ? 1 : exitCodeFor({ ok, diagnostics: results.flatMap(({ diagnostics }) => diagnostics) });
}
