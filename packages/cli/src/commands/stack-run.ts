import { stringifyJson } from "@keelson/cluster";
import { KeelsonError } from "@keelson/core";
import type { Result } from "@keelson/engine";
import { parseConfigFlags } from "@keelson/program";
import { chooseCluster } from "../connection";
import type { Context } from "../context";
import type { StackFlags } from "../flags";
import { checkName, launch } from "../launch/program";
import { programFile, splitOperands } from "../launch/program-file";
import { type StackCommand, runOnStack } from "./stack-command";

function checkOperands({ name, operand }: StackCommand, operands: readonly string[]): void {
  if (operands.length < (operand?.least ?? 0))
    throw new KeelsonError(`${name} needs ${operand?.usage}: a name, Kind/[namespace/]name, or a URN.`);
  const stray = operands[operand?.most ?? 0];
  if (stray !== undefined)
    throw new KeelsonError(
      `${name} doesn't know what to do with "${stray}". ${name === "exec" ? "The command comes after --" : "A program is a .ts or .js file"}; see ${name} --help.`,
    );
}

function exitCodeFor({ ok, diagnostics }: Result): number {
  if (ok) return 0;
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  return errors.length > 0 && errors.every(({ code }) => code === "changes-found") ? 2 : 1;
}

/** Loads the program, runs the engine, and shows what happens. */
export async function runStackCommand(
  spec: StackCommand,
  context: Context,
  args: readonly string[],
  flags: StackFlags,
): Promise<void> {
  const { terminal } = context;
  // In `--config key value`, the stray operand may be a secret, which the next check would quote.
  parseConfigFlags(flags.config ?? []);
  const { file: given, rest: operands } = splitOperands(context, args, {
    takesTargets: spec.operand?.usage.includes("target"),
  });
  checkOperands(spec, operands);
  if (context.script) checkName(flags, context.script.name);
  if (flags.expired) return (await import("./destroy-expired")).destroyExpired(spec, context, given, flags);
  const file = programFile(given, flags, { needed: spec.program === "needed" });
  if (flags.watch) return (await import("./watch")).watch(context, file!);

  const launched = await launch(context, spec.name, file, flags);
  const cluster = await chooseCluster({ kubeconfig: launched.kubeconfig, ...flags }, terminal, launched.stackFile);
  const result = await runOnStack(spec, context, { ...launched, cluster }, operands, flags);
  context.exitCode = exitCodeFor(result) || context.exitCode;
  if (flags.json && !spec.streams) terminal.out(stringifyJson(result, 2));
}
