import { KeelsonError } from "@keelson/core";
import { flagName, stacks } from "@keelson/engine";
import { isPattern, matchesStack, readSharedSections, readStackFile } from "@keelson/program";
import { type ClusterChoice, type Flags, chooseCluster } from "@keelson/runner";
import type { Context } from "../context";
import { Display } from "../render/display";
import { table } from "../render/messages";
import { printErrors } from "./show-run";

/** For a command that is about many stacks: the cluster that the flags choose or, failing them, the settings. */
export function sharedCluster({ terminal, script }: Context, flags: Flags): Promise<ClusterChoice> {
  const { stack } = flags;
  const notice = (text: string): void => terminal.err(terminal.clean(text));
  if (stack && !isPattern(stack)) return chooseCluster(flags, notice, readStackFile(stack, script?.file));
  const sections = readSharedSections(script?.file).filter(
    ({ pattern }) => pattern === undefined || (stack && matchesStack(pattern, stack)),
  );
  const pinning = sections.findLast((one) => one.pins.context ?? one.undecrypted?.pins.includes("context"));
  const { context } = pinning?.pins ?? {};
  if (pinning && !flags.context && !flags.sandbox && (context === undefined || context.includes("${stack}")))
    throw new KeelsonError(
      `The context in ${pinning.name} is encrypted, or differs by stack. Choose one with --context.`,
    );
  return chooseCluster(flags, notice, { name: pinning?.name, context });
}

export async function listStacks(
  { terminal }: Context,
  cluster: ClusterChoice,
  flags: Flags,
  { isQuick = false } = {},
): ReturnType<typeof stacks> {
  const display = await Display.open(terminal, flags, true);
  return stacks({
    settings: {
      ...cluster,
      stateNamespace: flags.stateNamespace,
      onEvent: (event) =>
        event.type === "start"
          ? display.print(terminal.clean(`Stacks on context "${event.context}"\n`))
          : display.onEvent(event),
    },
    options: {},
    nameOption: flagName,
    isQuick,
  });
}

const shownTime = (time: string | undefined): string | undefined => time?.replace(/\.\d+/, "");

export async function printStacks(context: Context, flags: Flags): Promise<void> {
  const { terminal } = context;
  const result = await listStacks(context, await sharedCluster(context, flags), flags);
  const rows = result.stacks.map(
    ({ name, stack, stateNamespace, objects, revision, updated, expires, expired, suspended }) =>
      [
        name,
        stack,
        stateNamespace,
        objects,
        suspended ? `${revision} (suspended)` : revision,
        shownTime(updated),
        expired ? `${shownTime(expires)} (expired)` : shownTime(expires),
      ].map((cell) => terminal.clean(String(cell ?? "-"))),
  );
  if (flags.json) terminal.out(JSON.stringify(result, undefined, 2));
  else if (result.ok)
    terminal.out(
      rows.length > 0
        ? table([["NAME", "STACK", "STATE NAMESPACE", "OBJECTS", "REVISION", "UPDATED", "EXPIRES"], ...rows])
        : "There are none.",
    );
  printErrors(result.errors, context);
  context.exitCode = result.ok ? 0 : 1;
}
