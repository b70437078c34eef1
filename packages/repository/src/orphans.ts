import { existsSync } from "node:fs";
import path from "node:path";
import { type StackSummary, flagName, stacks as listStacks } from "@keelson/engine";
import { type Checkout, git, isPattern, matchesStack, readCheckout, readStackFile } from "@keelson/program";
import { chooseCluster, usualFileIn } from "@keelson/runner";
import type { Command } from "./command";
import type { ProgramStack } from "./stacks";

/** The stacks in the clusters of a command, with the context that leads to each. They are listed while the programs are planned. */
export type Deployed = Promise<{ context: string | undefined; summary: StackSummary }[]>;

export async function listDeployed({ flags, listener }: Command, stacks: readonly ProgramStack[]): Deployed {
  const { stack = "default", stateNamespace } = flags;
  const atRoot = isPattern(stack) || stacks.length > 0 ? [] : [readStackFile(stack, undefined)];
  const pinned = [...atRoot, ...stacks.map(({ settings }) => settings)].map(({ context }) =>
    flags.sandbox ? undefined : (flags.context ?? context),
  );
  const listed = [...new Set(pinned)].map(async (context) => {
    const cluster = await chooseCluster({ ...flags, context }, () => {});
    // The stacks' own runs report a cluster that can't be reached.
    const found = await listStacks({
      settings: { ...cluster, stateNamespace, signal: listener.signal },
      options: {},
      nameOption: flagName,
      isQuick: true,
    });
    return found.stacks.filter((one) => matchesStack(stack, one.stack)).map((summary) => ({ context, summary }));
  });
  return (await Promise.allSettled(listed)).flatMap((one) => (one.status === "fulfilled" ? one.value : []));
}

/** Whether a stack was deployed from this repository, or from the part of it that lies under the root. */
async function isFromHere({ running }: StackSummary, here: Checkout, root: string): Promise<boolean> {
  const { repository, commit, directory } = running ?? {};
  if (directory === undefined || path.posix.relative(here.directory!, directory).startsWith("..")) return false;
  if (repository && here.repository) return repository.toLowerCase() === here.repository.toLowerCase();
  return commit === undefined
    ? here.commit === undefined
    : /^[\da-f]+$/.test(commit) && (await git(root, "cat-file", "-t", commit)) !== undefined;
}

/** A warning for each deployed stack whose program has left the repository, or is no longer for that stack. */
export async function describeOrphans(
  deployed: Deployed,
  stacks: readonly ProgramStack[],
  { repository: { root, programs } }: Command,
): Promise<string[]> {
  const titles = new Set(stacks.map(({ title }) => title));
  const strangers = (await deployed).filter(({ summary: { name, stack } }) => !titles.has(`${name}/${stack}`));
  // A program that has failed may have any name.
  if (strangers.length === 0 || stacks.some(({ program }) => !program.name)) return [];
  const here = await readCheckout(root);
  const stateNamespaces = new Set(
    stacks.map(({ footprint, settings }) => footprint?.id.split("/")[0] ?? settings.stateNamespace),
  );
  const listed = new Set(programs.map(({ file }) => path.dirname(file)));

  const isOrphan = async (summary: StackSummary): Promise<boolean> => {
    const directory = summary.running?.directory;
    // Without Git, only the place of its state ties a stack to this repository.
    if (here.directory === undefined) return directory === undefined && stateNamespaces.has(summary.stateNamespace);
    if (!(await isFromHere(summary, here, root))) return false;
    const folder = path.resolve(root, path.posix.relative(here.directory, directory!));
    return listed.has(folder) || !existsSync(folder) || usualFileIn(folder) === undefined;
  };
  const warnings = strangers.map(async ({ context, summary }) => {
    const { name, stack, stateNamespace } = summary;
    if (!(await isOrphan(summary))) return [];
    const where = `--name ${name} --stack ${stack} --state-namespace ${stateNamespace}${context ? ` --context ${context}` : ""}`;
    return `The stack ${name}/${stack} is deployed, but none of the programs that keelson.yaml lists is for it. It stays as it is. To delete it, run: keelson destroy ${where}`;
  });
  return (await Promise.all(warnings)).flat();
}
