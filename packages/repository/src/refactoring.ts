import { KeelsonError } from "@keelson/core";
import type { MoveRequest } from "@keelson/engine";
import { readStackFile } from "@keelson/program";
import type { RunRequest } from "@keelson/runner";
import type { Command } from "./command";
import { ProgramStack } from "./stacks";

type StackName = MoveRequest["to"] & { stack: string };

/** Reads `NAME`, `NAME/STACK` or `STATE-NAMESPACE/NAME/STACK`. */
export function parseStackName(text: string, usualStack: string): StackName {
  const parts = text.split("/");
  if (parts.length > 3 || parts.includes(""))
    throw new KeelsonError(
      `${JSON.stringify(text)} names no stack. Write NAME, NAME/STACK or STATE-NAMESPACE/NAME/STACK.`,
    );
  const [name, stack = usualStack] = parts.slice(-2) as [string, string?];
  return { name, stack, ...(parts.length === 3 && { stateNamespace: parts[0]! }) };
}

/** The program that a stack belongs to, if the repository has it. Only running a program tells its name. */
async function findProgram(
  { repository, hosts }: Command,
  { name, stack }: StackName,
): Promise<ProgramStack | undefined> {
  const isLikely = ({ path }: { path: string }): number => Number(path.includes(name));
  for (const program of repository.programs.toSorted((a, b) => isLikely(b) - isLikely(a))) {
    const candidate = new ProgramStack(program, stack, readStackFile(stack, program.file));
    if (program.name === undefined) await hosts.learnName(candidate, { command: "move" });
    if (program.name === name) return candidate;
  }
  return undefined;
}

/**
 * The request for a move or a rename. The programs give the cluster, the state namespaces and the providers, as far as
 * they are there: one may have been edited or deleted already, and the other may not be written yet.
 * @returns the request, and the folder to run it in
 */
export async function requestTransfer(
  command: Command,
  names: { from: string; to: string },
  what: MoveRequest["what"],
): Promise<{ request: RunRequest; directory: string }> {
  const { flags, base, mayAsk, repository } = command;
  const from = parseStackName(names.from, flags.stack ?? "default");
  const to = parseStackName(names.to, flags.stack ?? from.stack);
  const [source, target] = [await findProgram(command, from), await findProgram(command, to)];
  const [here, there] = [source, target].map((one) => one?.settings.context);
  if (here !== undefined && there !== undefined && here !== there && !flags.context && !flags.sandbox)
    throw new KeelsonError(
      `${source!.title} is on the context "${here}", and ${target!.title} on "${there}". Objects can't move to another cluster. If both are one, pass --context.`,
    );

  const isRename = what === "rename";
  const pinned = target?.settings.stateNamespace;
  const stateNamespace = to.stateNamespace ?? flags.stateNamespace ?? pinned;
  const move = {
    fromNamespace: from.stateNamespace ?? flags.stateNamespace,
    to: { ...to, ...(stateNamespace && { stateNamespace }) },
    what,
  };
  const context = flags.context ?? (source || flags.sandbox ? undefined : there);
  const options = { ...flags, name: from.name, stack: from.stack, context };
  const directory = source?.program.directory ?? repository.root;
  return {
    request: { command: isRename ? "rename" : "move", file: source?.program.file, options, base, mayAsk, move },
    directory,
  };
}
