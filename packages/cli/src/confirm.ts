import { createInterface } from "node:readline/promises";
import { KeelsonError } from "@keelson/core";
import { type Step, isDestructive } from "@keelson/engine";
import type { StackFlags } from "./flags";
import { plural } from "./render/messages";

/** Set for the runs of `up --watch` after the first. Saving the file was the yes, for all but a deletion. */
export const WATCHING = "KEELSON_WATCHING";

/** Says to `up --watch` that this run is waiting, so that a save may take over from it. */
export function tellWatcher(): void {
  if (process.env[WATCHING] !== undefined && process.connected) process.send?.("waiting", () => {});
}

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
export const mayAsk = ({ yes, plan }: StackFlags): boolean => !yes && plan === undefined && hasTerminal();

/** On a terminal, asks. Without one, goes on unless something would be lost. */
export async function confirm(
  command: string,
  steps: readonly Step[],
  flags: StackFlags,
  signal: AbortSignal,
  isLaterStage = false,
): Promise<boolean> {
  if (flags.yes) return true;
  const lost = steps.filter(isDestructive).length;
  const grave = lost > 0 || command === "destroy";
  if (!hasTerminal()) {
    if (!grave) return true;
    const what =
      command === "destroy" ? "This would destroy the stack" : `This would delete or replace ${plural(lost, "object")}`;
    const effect = isLaterStage ? "What the earlier stages did stays" : "Nothing was changed";
    throw new KeelsonError(`${what}, and there is no terminal to ask on. ${effect}. Pass --yes to go ahead.`);
  }
  if (!grave && process.env[WATCHING]) return true;
  if (command === "destroy") return ask("Destroy the stack?", signal);
  return ask(lost > 0 ? `Apply, deleting or replacing ${plural(lost, "object")}?` : "Apply?", signal);
}
