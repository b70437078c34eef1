import { KeelsonError, type Graph } from "@keelson/core";
import { type PendingResource, type Rendering, describePending, flagName, render } from "@keelson/engine";
import type { CommandName, Flags } from "@keelson/runner";
import type { Context } from "../context";
import { loadHere } from "../launch/load-here";
import { programFile, splitOperands } from "../launch/operands";
import { warningLine } from "../render/messages";
import { colorsFor } from "../terminal";
import { withSchema } from "./catalogue/load";
import { printErrors } from "./show-run";

const REMEDY = {
  node: "Give it a plain value, or deploy it with up.",
  callback:
    "Only running it can tell what it declares. If it declares nothing, write apply(…, { declares: false }), or pass --omit-callbacks.",
};

/** What is pending, as `--json` lists it. */
export function pendingField({ pending }: Pick<Rendering, "pending">): { pending?: PendingResource[] } {
  return pending.length > 0 ? { pending: pending.map(({ urn, waitsFor }) => ({ urn, waitsFor })) } : {};
}

function standInWarnings({ standIns, settings }: Graph): string[] {
  const names = [...new Set(standIns.map(({ name }) => name))];
  return names.length > 0 && settings.standIns === "secrets"
    ? [`Stand-ins are used for the secrets that this user lacks: ${names.join(", ")}.`]
    : [];
}

/**
 * Runs the program and resolves it without a cluster. With `needsAll`, a resource or a callback that is pending is an error.
 * `prepare` comes between the two.
 */
export async function renderProgram(
  context: Context,
  command: CommandName,
  operands: string[],
  flags: Flags,
  { needsAll = false, prepare }: { needsAll?: boolean; prepare?: (graph: Graph, file: string) => Promise<void> } = {},
): Promise<Rendering & { stillBusy: string | undefined; out: string | undefined }> {
  const { kubeVersion, showSecrets, timeout } = flags;
  if (kubeVersion) await withSchema(({ parseMinor }) => parseMinor(kubeVersion));
  const { file, rest } = splitOperands(context, operands, flags);
  if (rest.length > 0)
    throw new KeelsonError(
      `${command} takes one program, a .ts or .js file, and doesn't know what to do with "${rest[0]}".`,
    );
  const request = { command, file: programFile(file, flags, { needed: true }), options: flags };
  const { name, stack, pins, redactor, warnings = [], ...loaded } = await loadHere(context, request);
  const program = loaded.program!;
  await prepare?.(program.graph, program.file!);
  const namespace = flags.namespace ?? pins.namespace;
  const settings = { name, stack, namespace, kubeVersion, showSecrets, timeout, policies: await loaded.policies?.() };
  const onEvent: Parameters<typeof render>[0]["onEvent"] = (event) => {
    if (event.type === "message" && event.severity === "info") context.terminal.err(event.message);
  };
  const rendering = await render({ ...settings, onEvent, nameOption: flagName, redactor }, async () => program);
  const stillBusy = await program.stillBusy?.();
  const missing = rendering.pending.filter(({ kind }) => needsAll && !(kind === "callback" && flags.omitCallbacks));
  const noted = rendering.pending.filter((one) => !missing.includes(one));
  const unread = rendering.pending.some(({ kind }) => kind === "callback") ? [] : (program.lateWarnings?.() ?? []);
  return {
    ...rendering,
    warnings: [
      ...warnings,
      ...unread,
      ...standInWarnings(program.graph),
      ...rendering.warnings,
      ...new Set(noted.map(describePending)),
      ...(stillBusy ? [stillBusy] : []),
    ],
    errors: [
      ...rendering.errors,
      ...new Set(
        missing.map((one) => `${describePending(one)} ${REMEDY[one.kind === "callback" ? "callback" : "node"]}`),
      ),
    ],
    stillBusy,
    // A Pulumi project has moved the process to its folder, so this path may differ from the typed one.
    out: loaded.request.options.out,
  };
}

/** Prints warnings and errors, and sets the exit code. Returns whether all is well. */
export function conclude(context: Context, { warnings, errors }: Pick<Rendering, "warnings" | "errors">): boolean {
  const { terminal } = context;
  for (const warning of warnings) terminal.err(warningLine(terminal.clean(warning), colorsFor(process.stderr)));
  printErrors(errors.map(terminal.clean), context, { full: true });
  context.exitCode = errors.length > 0 ? 1 : 0;
  return errors.length === 0;
}
