import { once } from "node:events";
import { existsSync } from "node:fs";
import { KeelsonError } from "@keelson/core";
import { flagName } from "@keelson/engine";
import { type Flags, OF_PROGRAM, chooseCluster, pulumiEntryIn, readSettings } from "@keelson/runner";
import { openBrowser, serve } from "@keelson/ui";
import type { Context } from "../../context";
import { interruption } from "../../interruption";
import { splitOperands } from "../../launch/operands";
import { sharedCluster } from "../stacks";
import { Plans } from "./plans";

/** The program to plan if none is named. A plain `index.ts` is not run, since it may be any project's. */
function usualProgram(): string | undefined {
  const usual = existsSync("stack.ts") ? "stack.ts" : undefined;
  return pulumiEntryIn(".", usual ?? (existsSync("index.ts") ? "index.ts" : undefined)) ?? usual;
}

/** Serves the site until it is interrupted. */
export async function runUi(
  context: Context,
  operands: readonly string[],
  flags: Flags & { port?: number; open: boolean },
): Promise<void> {
  const { terminal } = context;
  const { file = usualProgram(), rest } = splitOperands(context, operands, flags);
  if (rest.length > 0)
    throw new KeelsonError(
      `ui doesn't know what to do with "${rest[0]}". A program is a .ts or .js file; see ui --help.`,
    );
  for (const name of file ? [] : OF_PROGRAM.filter((one) => flags[one] !== undefined))
    terminal.err(`note: ${flagName(name)} has no effect without a program.`);

  const plans = file ? new Plans(file, flags) : undefined;
  const found = file
    ? readSettings({ command: "preview", file, options: flags }, { isMainScript: context.script !== undefined })
    : undefined;
  const cluster = found
    ? await chooseCluster(found.request.options, (text) => terminal.err(terminal.clean(text)), found.stackFile)
    : await sharedCluster(context, flags);
  const site = await serve({
    port: flags.port,
    cluster: { ...cluster, stateNamespace: flags.stateNamespace ?? found?.stackFile.stateNamespace },
    program: () => plans?.latest ?? { status: { planning: false }, locations: {} },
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
