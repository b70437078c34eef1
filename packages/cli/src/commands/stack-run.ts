import { KeelsonError, stringifyJson } from "@keelson/core";
import { outputs } from "@keelson/engine";
import { COMMANDS, type CommandName, type Flags, type Operation, checkName, execute } from "@keelson/runner";
import { mayAsk } from "../confirm";
import type { Context } from "../context";
import { loadHere } from "../launch/load-here";
import { programFile, splitOperands } from "../launch/operands";
import { oneOutput } from "../render/answers";
import { type Typed, checkPreviewFlags, exitCodeFor, showRun } from "./show-run";

function checkUsage({ command: name, operands, options }: Typed, { remoteCommand }: Context): void {
  const { usage, least = 0, most = 0 } = COMMANDS[name].operands ?? {};
  if (operands.length < least)
    throw new KeelsonError(`${name} needs ${usage}: a name, Kind/[namespace/]name, or a URN.`);
  if (operands.length > most)
    throw new KeelsonError(
      `${name} doesn't know what to do with "${operands[most]}". ${name === "exec" ? "The command comes after --" : "A program is a .ts or .js file"}; see ${name} --help.`,
    );
  if (name === "exec" && remoteCommand.length === 0)
    throw new KeelsonError("exec needs a command after --, as in: exec web -- sh");
  checkPreviewFlags(options);
}

/** The operations that only the command line has. Returns undefined if the runner's own will do. */
function ownOperation({ command, operands, options }: Typed, context: Context): Operation | undefined {
  if (options.rehearse) return async (invocation) => (await import("./rehearse")).rehearse(invocation, options);
  if (command === "logs" || command === "exec" || command === "port-forward")
    return async (invocation) => (await import("./pods")).POD_COMMANDS[command](invocation, operands, options, context);
  const [name] = operands;
  if (command !== "output" || name === undefined) return undefined;
  return async (invocation) => {
    const result = await outputs(invocation);
    if (!result.ok) return result;
    oneOutput(result, name);
    return { ...result, outputs: { [name]: result.outputs[name] } };
  };
}

/** Loads the program, runs the engine, and shows what happens. */
export async function runStackCommand(
  command: CommandName,
  context: Context,
  args: readonly string[],
  flags: Flags,
): Promise<void> {
  const { operands: wanted, program, streams } = COMMANDS[command];
  const { file, rest } = splitOperands(context, args, flags, { takesTargets: wanted?.usage.includes("target") });
  const request: Typed = { command, file, operands: rest, options: flags, mayAsk: mayAsk(flags) };
  checkUsage(request, context);
  if (context.script) checkName(flags, context.script.name);
  if (flags.expired) return (await import("./destroy-expired")).destroyExpired(context, request);
  if (flags.allStacks) return (await import("./cluster-status")).clusterStatus(context, request);
  request.file = programFile(file, flags, { needed: program === "whole" });
  if (flags.watch) return (await import("./watch")).watch(context, request);

  const stack = await loadHere(context, request);
  const result = await showRun(context, request, (listener) =>
    execute(stack, listener, ownOperation(request, context)),
  );
  context.exitCode = exitCodeFor(result) || context.exitCode;
  if (flags.json && !streams) context.terminal.out(stringifyJson(result, 2));
}
