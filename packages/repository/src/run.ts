import { KeelsonError } from "@keelson/core";
import { listNamedStacks } from "@keelson/program";
import type { Command, Outcome } from "./command";
import { deploy, preview } from "./deploy";
import { offline, status } from "./inspect";
import { describeOrphans, listDeployed } from "./orphans";
import { type ProgramStack, selectStacks } from "./stacks";
import type { Relations } from "./upstream";

export type ManyStacksCommand = "preview" | "up" | "destroy" | "status" | "check" | "graph" | "render";

/** The stacks of the repository that a name or a pattern means. There must be one. */
export function requireStacks({ repository: { programs } }: Command, name: string): ProgramStack[] {
  const stacks = selectStacks(programs, [name]);
  if (stacks.length > 0) return stacks;
  const named = new Set(programs.flatMap(({ file }) => listNamedStacks(file)));
  throw new KeelsonError(
    `No program is deployed to ${name}. The settings name these stacks: ${[...named].join(", ") || "none"}.`,
  );
}

/** Runs a command with `--all` or `--affected`. */
export async function runOnAll(
  command: Command,
  name: ManyStacksCommand,
): Promise<Outcome & { relations?: Relations }> {
  const { stack = "default", affected } = command.flags;
  command.hosts.start();
  const all = requireStacks(command, stack);
  const stacks =
    affected === undefined ? all : await (await import("./affected")).selectAffected(command, all, affected);
  if (affected !== undefined)
    command.listener.onNotice(`The changes since ${affected} affect ${stacks.length} of ${all.length} stacks.`);
  if (name === "check" || name === "graph" || name === "render") return offline(command, name, stacks);

  const deployed = listDeployed(command, all);
  const orphans = (): Promise<string[]> => describeOrphans(deployed, all, command);
  if (name === "status") return { ...(await status(command, stacks)), warnings: await orphans() };
  return name === "preview" ? preview(command, stacks, orphans) : deploy(command, name, stacks, orphans);
}
