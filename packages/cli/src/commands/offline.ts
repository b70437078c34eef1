import { KeelsonError, type Graph } from "@keelson/core";
import type { PendingResource, Rendering } from "@keelson/engine";
import type { CommandName, Flags } from "@keelson/runner";
import { type Resolved, listPending, resolveOffline } from "../../../runner/src/offline/resolve";
import type { Context } from "../context";
import { loadHere } from "../launch/load-here";
import { programFile, splitOperands } from "../launch/operands";
import { warningLine } from "../render/messages";
import { colorsFor } from "../terminal";
import { withSchema } from "./catalogue/load";
import { printErrors } from "./show-run";

/** What is pending, as `--json` lists it. */
export function pendingField(rendering: { pending: readonly PendingResource[] }): { pending?: PendingResource[] } {
  return rendering.pending.length > 0 ? { pending: listPending(rendering) } : {};
}

/** Runs the program, and resolves it without a cluster. `prepare` comes between the two. */
export async function renderProgram(
  context: Context,
  command: CommandName,
  operands: string[],
  flags: Flags,
  { prepare }: { prepare?: (graph: Graph, file: string) => Promise<void> } = {},
): Promise<Resolved & { out: string | undefined }> {
  const { kubeVersion } = flags;
  if (kubeVersion) await withSchema(({ parseMinor }) => parseMinor(kubeVersion));
  const { file, rest } = splitOperands(context, operands, flags);
  if (rest.length > 0)
    throw new KeelsonError(
      `${command} takes one program, a .ts or .js file, and doesn't know what to do with "${rest[0]}".`,
    );
  const loaded = await loadHere(context, { command, file: programFile(file, flags, { needed: true }), options: flags });
  await prepare?.(loaded.program!.graph, loaded.program!.file!);
  // A Pulumi project has moved the process to its folder, so this path may differ from the typed one.
  return { ...(await resolveOffline(loaded, context.terminal.err)), out: loaded.request.options.out };
}

/** Prints warnings and errors, and sets the exit code. Returns whether all is well. */
export function conclude(context: Context, { warnings, errors }: Pick<Rendering, "warnings" | "errors">): boolean {
  const { terminal } = context;
  for (const warning of warnings) terminal.err(warningLine(terminal.clean(warning), colorsFor(process.stderr)));
  printErrors(errors.map(terminal.clean), context, { full: true });
  context.exitCode = errors.length > 0 ? 1 : 0;
  return errors.length === 0;
}
