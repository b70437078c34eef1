import { once } from "node:events";
import { existsSync } from "node:fs";
import { KeelsonError } from "@keelson/core";
import { flagName } from "@keelson/engine";
import { parseConfigFlags } from "@keelson/program";
import { openBrowser, serve } from "@keelson/ui";
import { chooseCluster } from "../../connection";
import type { Context } from "../../context";
import { interruption } from "../../interruption";
import { locateProgram } from "../../launch/program";
import { splitOperands } from "../../launch/program-file";
import { pulumiEntryIn } from "../../launch/pulumi";
import { sharedCluster } from "../stacks";
import { OF_PROGRAM, type UiFlags } from "./flags";
import { PLANNING_FOR_UI, Plans, sendPlan } from "./plans";

/** An `index.ts` may be any project's, and nobody has asked for it to be run. */
function usualProgram(): string | undefined {
  const usual = existsSync("stack.ts") ? "stack.ts" : undefined;
  return pulumiEntryIn(".", usual ?? (existsSync("index.ts") ? "index.ts" : undefined)) ?? usual;
}

/** Serves the site until it is interrupted. */
export async function runUi(context: Context, operands: readonly string[], flags: UiFlags): Promise<void> {
  const { terminal } = context;
  // In `--config key value`, the stray operand may be a secret, which the next check would quote.
  parseConfigFlags(flags.config ?? []);
  const { file = usualProgram(), rest } = splitOperands(context, operands);
  if (rest.length > 0)
    throw new KeelsonError(
      `ui doesn't know what to do with "${rest[0]}". A program is a .ts or .js file; see ui --help.`,
    );
  if (file && process.env[PLANNING_FOR_UI]) return sendPlan(context, file, flags);
  for (const name of file ? [] : OF_PROGRAM.filter((one) => one !== "stack" && flags[one] !== undefined))
    terminal.err(`note: ${flagName(name)} has no effect without a program.`);

  const plans = file ? new Plans(context, file) : undefined;
  const found = file ? locateProgram(context, "preview", file, flags) : undefined;
  const cluster = found
    ? await chooseCluster({ kubeconfig: found.kubeconfig, ...flags }, terminal, found.stackFile)
    : await sharedCluster(context, flags);
  const site = await serve({
    port: flags.port,
    cluster: { ...cluster, stateNamespace: flags.stateNamespace ?? found?.stackFile.stateNamespace },
    program: () => plans?.latest ?? { state: { planning: false }, locations: {} },
  });
  const { signal } = interruption(() => {});
  const interrupted = once(signal, "abort");
  await plans?.start();
  terminal.out(site.url);
  terminal.err("The site is read-only, and only this address opens it. Ctrl-C ends.");
  if (flags.open) await openBrowser(site.singleUseUrl);
  await interrupted;
  await Promise.all([site.close(), plans?.stop()]);
}
