import { createInterface } from "node:readline/promises";
import { KeelsonError, plural } from "@keelson/core";
import { type Step, isDestructive } from "@keelson/engine";
import type { Flags } from "@keelson/runner";

async function ask(question: string, signal: AbortSignal): Promise<boolean> {
  const prompt = createInterface({
    input: process.stdin,
    output: process.stderr.isTTY ? process.stderr : process.stdout,
  });
  const closed = new Promise<string>((resolve) => prompt.once("close", () => resolve("")));
  try {
    const answer = await Promise.race([prompt.question(`\n${question} [y/N] `, { signal }).catch(() => ""), closed]);
    return /^y(es)?$/i.test(answer.trim());
  } finally {
    prompt.close();
  }
}

const hasTerminal = (): boolean => Boolean(process.stdin.isTTY && (process.stderr.isTTY || process.stdout.isTTY));

/** Whether a person gets to confirm a plan that deletes something. */
export const mayAsk = ({ yes, plan }: Flags): boolean => !yes && plan === undefined && hasTerminal();

/** Asks the user on a terminal. Without a terminal, or if the user `isAgreed` already, goes on unless something would be lost. */
export async function confirm(
  command: string,
  steps: readonly Step[],
  flags: Flags,
  {
    signal,
    isAgreed,
    isLaterStage,
    isOfMany,
  }: { signal: AbortSignal; isAgreed: boolean; isLaterStage: boolean; isOfMany?: boolean },
): Promise<boolean> {
  if (flags.yes) return true;
  const lost = steps.filter(isDestructive).length;
  const losesSomething = lost > 0 || command === "destroy";
  const destroyed = isOfMany ? "these stacks" : "the stack";
  if (!hasTerminal()) {
    if (!losesSomething) return true;
    const what =
      command === "destroy"
        ? `This would destroy ${destroyed}`
        : `This would delete or replace ${plural(lost, "object")}`;
    const effect = isLaterStage ? "What the earlier stages did stays" : "Nothing was changed";
    throw new KeelsonError(`${what}, and there is no terminal to ask on. ${effect}. Pass --yes to go ahead.`);
  }
  if (!losesSomething && isAgreed) return true;
  if (command === "destroy") return ask(`Destroy ${destroyed}?`, signal);
  return ask(lost > 0 ? `Apply, deleting or replacing ${plural(lost, "object")}?` : "Apply?", signal);
}
