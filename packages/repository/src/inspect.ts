import type { Command, Outcome } from "./command";
import { planAll } from "./planning";
import { named } from "./results";
import { checkConfigIsRead } from "./review";
import { inOrder } from "./schedule";
import type { ProgramStack } from "./stacks";
import type { Relations } from "./upstream";

/** Each stack's health and drift. */
export async function status(
  { hosts, listener }: Command,
  stacks: readonly ProgramStack[],
  { byRevision = false } = {},
): Promise<Outcome> {
  listener.onPhase("inspect", stacks);
  const starts = await hosts.load(stacks, () => ({ command: "status", among: { byRevision } }));
  await inOrder(
    stacks,
    () => [],
    async (stack) => {
      stack.result = named(await starts.get(stack)!(), stack);
      listener.onResult(stack, stack.result);
    },
  );
  return { stacks: [...stacks], warnings: [], errors: [] };
}

/** Runs a command that needs no cluster. Each program gets the outputs and the CRDs that the others declare. */
export async function offline(
  command: Command,
  name: "check" | "graph" | "render",
  stacks: readonly ProgramStack[],
): Promise<Outcome & { relations: Relations }> {
  const relations = await planAll(command, stacks, () => ({ command: name }));
  const outcome = { stacks: relations.order.stacks, relations, warnings: [], errors: relations.order.errors };
  checkConfigIsRead(command, outcome);
  return outcome;
}
