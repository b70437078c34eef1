import { KeelsonError, type Graph } from "@keelson/core";
import { type PendingResource, type Rendering, describePending, flagName, render } from "@keelson/engine";
import { parseConfigFlags } from "@keelson/program";
import type { Command } from "commander";
import type { Context } from "../context";
import { type FlagName, type ProgramFlags, addFlags } from "../flags";
import { ambientRedactor } from "../launch/masking";
import { launch } from "../launch/program";
import { programFile, splitOperands } from "../launch/program-file";
import { warningLine } from "../render/messages";
import { colorsFor } from "../terminal";
import { withSchema } from "./catalogue/load";
import { printErrors } from "./stack-command";

export interface OfflineFlags extends ProgramFlags {
  kubeVersion?: string;
  timeout?: string;
  omitCallbacks?: boolean;
}

const REMEDY = {
  node: "Give it a plain value, or deploy it with up.",
  callback:
    "Only running it can tell what it declares. If it declares nothing, write apply(…, { declares: false }), or pass --omit-callbacks.",
};

/** Adds a command that works on a program without a cluster. */
export function offlineCommand(
  program: Command,
  context: Context,
  name: string,
  example: string,
  flags: FlagName[],
): Command {
  const file = context.script ? "" : " stack.ts";
  return addFlags(program.command(name), context.terminal, [
    "name",
    "stack",
    "config",
    "namespace",
    "programTimeout",
    "timeout",
    ...flags,
  ])
    .option("--kube-version <release>", "the Kubernetes release to assume, such as 1.30")
    .usage(`${context.script ? "" : "[file] "}[options]`)
    .allowExcessArguments()
    .addHelpText("after", `\nExample:\n  ${context.invocation} ${name}${file} ${example}`);
}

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
  command: Command,
  { needsAll = false, prepare }: { needsAll?: boolean; prepare?: (graph: Graph, file: string) => Promise<void> } = {},
): Promise<Rendering & { doubt: string | undefined }> {
  const flags = command.opts<OfflineFlags>();
  const { kubeVersion, showSecrets, timeout } = flags;
  parseConfigFlags(flags.config ?? []);
  if (kubeVersion) await withSchema(({ parseRelease }) => parseRelease(kubeVersion));
  const { file, rest } = splitOperands(context, command.args);
  if (rest.length > 0)
    throw new KeelsonError(
      `${command.name()} takes one program, a .ts or .js file, and doesn't know what to do with "${rest[0]}".`,
    );
  const launched = await launch(context, command.name(), programFile(file, flags, { needed: true }), flags);
  const { name, stack, stackFile, warnings, finished } = launched;
  if (finished && launched.file) await prepare?.(finished.graph, launched.file);
  const settings = {
    name,
    stack,
    namespace: flags.namespace ?? stackFile.namespace,
    kubeVersion,
    showSecrets,
    timeout,
    policies: launched.policies,
  };
  const onEvent: Parameters<typeof render>[0]["onEvent"] = (event) => {
    if (event.type === "message" && event.severity === "info") context.terminal.err(event.message);
  };
  const rendering = await render(
    { ...settings, onEvent, nameOption: flagName, redactor: ambientRedactor() },
    async () => finished!,
  );
  const doubt = await finished!.stillBusy?.();
  const missing = rendering.pending.filter(({ kind }) => needsAll && !(kind === "callback" && flags.omitCallbacks));
  const noted = rendering.pending.filter((one) => !missing.includes(one));
  const unread = rendering.pending.some(({ kind }) => kind === "callback") ? [] : (finished!.lateWarnings?.() ?? []);
  return {
    ...rendering,
    warnings: [
      ...warnings,
      ...unread,
      ...standInWarnings(finished!.graph),
      ...rendering.warnings,
      ...new Set(noted.map(describePending)),
      ...(doubt ? [doubt] : []),
    ],
    errors: [
      ...rendering.errors,
      ...new Set(
        missing.map((one) => `${describePending(one)} ${REMEDY[one.kind === "callback" ? "callback" : "node"]}`),
      ),
    ],
    doubt,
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
