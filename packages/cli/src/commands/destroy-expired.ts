import { stringifyJson } from "@keelson/cluster";
import { KeelsonError } from "@keelson/core";
import { type Result } from "@keelson/engine";
import { matchesStack } from "@keelson/program";
import type { Context } from "../context";
import type { StackFlags } from "../flags";
import { plural } from "../render/messages";
import { type StackCommand, printErrors, runOnStack } from "./stack-command";
import { listStacks, sharedCluster } from "./stacks";

/** Destroys each stack whose time is up, one after the other. One that is refused doesn't save the rest. */
export async function destroyExpired(
  spec: StackCommand,
  context: Context,
  file: string | undefined,
  flags: StackFlags,
): Promise<void> {
  const { terminal, script } = context;
  if (file && !script)
    throw new KeelsonError("destroy --expired needs no program. To limit it to one program's stacks, pass --name.");
  if (flags.target) throw new KeelsonError("destroy --expired destroys whole stacks, and takes no --target.");
  const only = script?.name ?? flags.name;
  const cluster = await sharedCluster(context, flags);
  const listed = await listStacks(context, cluster, flags);
  const expired = listed.stacks.filter(
    ({ name, stack, expired }) => expired && name === (only ?? name) && matchesStack(flags.stack ?? "*", stack),
  );

  const say = flags.json ? terminal.err : terminal.out;
  const results: Result[] = [];
  for (const { name, stack, stateNamespace } of expired) {
    if (results.length > 0) say("");
    const stackFile = { config: {}, sections: [], warnings: [] };
    const target = {
      name,
      stack,
      stackFile,
      cluster,
      config: () => undefined,
      warnings: [],
      isPulumi: false,
      finished: undefined,
    };
    const result = await runOnStack(spec, context, target, [], { ...flags, stateNamespace });
    results.push(result);
    if (result.diagnostics.some(({ code }) => code === "interrupted")) break;
  }

  const failed = results.filter(({ ok }) => !ok).map(({ name, stack }) => `${name}/${stack}`);
  const errors = [
    ...listed.errors,
    ...(failed.length > 0 ? [`These expired stacks were not destroyed: ${failed.join(", ")}.`] : []),
  ];
  if (flags.json)
    terminal.out(stringifyJson({ ok: errors.length === 0, stacks: results, warnings: listed.warnings, errors }, 2));
  if (listed.ok && expired.length === 0)
    say(`Of ${plural(listed.stacks.length, "stack")}, there is no expired one to destroy.`);
  printErrors(errors.map(terminal.clean), context);
  context.exitCode = errors.length > 0 ? 1 : 0;
}
