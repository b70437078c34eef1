import { KeelsonError, plural, stringifyJson } from "@keelson/core";
import { type Result, loadReview } from "@keelson/engine";
import { matchesStack } from "@keelson/program";
import { type LoadedStack, execute } from "@keelson/runner";
import type { Context } from "../context";
import { ambientRedactor } from "../launch/masking";
import { type Typed, printErrors, showRun } from "./show-run";
import { listStacks, sharedCluster } from "./stacks";

type Expired = LoadedStack & { request: Typed };

/** Takes a stack that can be destroyed now from the list, or else any. One that is refused may only be waiting for another to go. */
async function takeNext(waiting: Expired[]): Promise<Expired> {
  const { review } = await loadReview();
  for (let left = waiting.length; left > 1; left--) {
    if ((await execute(waiting[0]!, {}, (invocation) => review(invocation, { command: "destroy" }))).ok) break;
    waiting.push(waiting.shift()!);
  }
  return waiting.shift()!;
}

/** Destroys each stack whose time is up, one after the other. If one stack is refused, the others are still destroyed. */
export async function destroyExpired(context: Context, typed: Typed): Promise<void> {
  const { file, options: flags } = typed;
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
  const waiting = expired.map(({ name, stack, stateNamespace }): Expired => {
    const request = { ...typed, options: { ...flags, stateNamespace } };
    return { request, name, stack, cluster, pins: {}, redactor: ambientRedactor() };
  });
  while (waiting.length > 0) {
    if (results.length > 0) say("");
    const loaded = await takeNext(waiting);
    const result = await showRun(context, loaded.request, (listener) => execute(loaded, listener));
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
