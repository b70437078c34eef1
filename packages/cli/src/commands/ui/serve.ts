import { once } from "node:events";
import { existsSync } from "node:fs";
import path from "node:path";
import { KeelsonError, formatLocation, showLocationsFrom } from "@keelson/core";
import { flagName } from "@keelson/engine";
import { attempt } from "@keelson/program";
import { environmentsOf, findRepository, requireRepository } from "@keelson/repository";
import { type Flags, OF_PROGRAM, chooseCluster, pulumiEntryIn, readSettings, resolvePaths } from "@keelson/runner";
import { openBrowser, serve } from "@keelson/ui";
import type { Context } from "../../context";
import { interruption } from "../../interruption";
import { splitOperands } from "../../launch/operands";
import { sharedCluster } from "../stacks";
import { LiveAnswer } from "./live-answer";
import { programPlanner } from "./program-plan";
import { RepositoryAnswers } from "./repository";

/** The program to plan if none is named. A plain `index.ts` is not run, since it may be any project's. */
function usualProgram(): string | undefined {
  const usual = existsSync("stack.ts") ? "stack.ts" : undefined;
  return pulumiEntryIn(".", usual ?? (existsSync("index.ts") ? "index.ts" : undefined)) ?? usual;
}

/** Says why the sandbox can't be asked, once it has been stopped. A page must not start it again. */
async function stoppedSandbox(): Promise<string | undefined> {
  const { sandboxStatus } = await import("@keelson/sandbox");
  return (await sandboxStatus()) ? undefined : "The sandbox has been stopped. Start it with `keelson sandbox start`.";
}

/** The flags that name one program, and mean nothing for the others of its repository. */
const OF_ONE_PROGRAM: Flags = { name: undefined, all: undefined };

/** Serves the site until it is interrupted. */
export async function runUi(
  context: Context,
  operands: readonly string[],
  { port, open, ...typed }: Flags & { port?: number; open: boolean },
): Promise<void> {
  const { terminal } = context;
  const base = process.cwd();
  const flags = resolvePaths(typed, base);
  const { file: named, rest } = splitOperands(context, operands, flags);
  const stray = rest[0] ?? (flags.all && !context.script ? named : undefined);
  if (stray !== undefined)
    throw new KeelsonError(
      `ui doesn't know what to do with "${stray}". It takes one program, a .ts or .js file, or else --all; see ui --help.`,
    );
  const file = flags.all ? undefined : (named ?? usualProgram());
  // A program that is named can be planned though the list of its repository's is broken.
  const around = flags.all ? requireRepository("--all") : file ? attempt(findRepository) : findRepository();
  const root = around?.root;
  for (const name of file || root ? [] : OF_PROGRAM.filter((one) => flags[one] !== undefined))
    terminal.err(`note: ${flagName(name)} has no effect without a program.`);

  let locations: Record<string, string> = {};
  const planner = file && programPlanner(file, flags, (found) => (locations = found));
  const shownFile = file && formatLocation({ file: path.resolve(file) });
  const found = file
    ? readSettings({ command: "preview", file, options: flags }, { isMainScript: context.script !== undefined })
    : undefined;
  const cluster = found
    ? await chooseCluster(found.request.options, (text) => terminal.err(terminal.clean(text)), found.stackFile)
    : await sharedCluster(context, { ...flags, stack: flags.stack ?? (around && environmentsOf(around)[0]) });
  const options = { kubeconfig: cluster.kubeconfig, obstacle: flags.sandbox ? stoppedSandbox : undefined };
  if (root) {
    showLocationsFrom(base);
    process.chdir(root);
  }
  const repository = root ? new RepositoryAnswers({ ...flags, ...OF_ONE_PROGRAM }, base, options) : undefined;
  const plan = planner ? new LiveAnswer({ ...options, isEager: true }, planner) : undefined;
  const { signal } = interruption(() => {});
  const interrupted = once(signal, "abort");
  try {
    const site = await serve({
      port,
      cluster: { ...cluster, stateNamespace: flags.stateNamespace ?? found?.stackFile.stateNamespace },
      obstacle: options.obstacle,
      program: plan && { file: shownFile!, plan, locate: (urn) => locations[urn] },
      repository,
    });
    terminal.out(site.url);
    terminal.err("The site is read-only, and only this address opens it. Ctrl-C ends.");
    if (open) await openBrowser(site.singleUseUrl);
    await interrupted;
    await site.close();
  } finally {
    await Promise.all([plan?.stop(), repository?.stop()]);
  }
}
