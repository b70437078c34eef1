import { sameData } from "@keelson/core";
import { type StackStanding, countConditions, groupBy, orderBreakingCycles } from "@keelson/engine";
import { git, listNamedStacks } from "@keelson/program";
import { earlierStacks } from "@keelson/runner";
import type { Command } from "./command";
import { status } from "./inspect";
import type { Program, Repository } from "./programs";
import { type ProgramStack, selectStacks } from "./stacks";

function healthOf({ result }: ProgramStack): StackStanding["health"] {
  const codes = result!.diagnostics.filter(({ severity }) => severity === "error").map(({ code }) => code);
  if (codes.includes("not-ready")) return "unhealthy";
  if (codes.length === 0) return "healthy";
  return result!.steps.length === 0 && codes.every((code) => code === "no-state") ? "not deployed" : "unknown";
}

async function isBehind(own: ProgramStack, earlier: ProgramStack, root: string): Promise<boolean> {
  const [mine, theirs] = [own, earlier].map(({ result }) => result!.running);
  if (!theirs) return false;
  if (!mine) return healthOf(own) === "not deployed";
  if (mine.commit === theirs.commit) return !sameData(mine.config, theirs.config);
  const commits = [theirs.commit, mine.commit].map((commit) => (/^[\da-f]+$/.test(commit ?? "") ? commit! : ""));
  return (await git(root, "merge-base", "--is-ancestor", ...commits)) === undefined;
}

/** The stacks that a program's settings name or, if they name none, the default one. */
function stackNames({ file }: Program): string[] {
  const names = listNamedStacks(file);
  return names.length > 0 ? names : ["default"];
}

/** The names of the stacks that some program is deployed to, the first in the order of promotion first. */
export function environmentsOf({ programs }: Repository): string[] {
  const depths = new Map<string, number>();
  for (const program of programs) {
    for (const { stack, settings } of selectStacks(
      [program],
      stackNames(program).filter((name) => !depths.has(name)),
    ))
      depths.set(stack, earlierStacks(stack, settings, program.file).size);
  }
  return [...depths.keys()].sort((a, b) => depths.get(a)! - depths.get(b)!);
}

/** Every program against every stack that its settings name, across their clusters. The stacks come in the order of promotion. */
export async function overview(command: Command): Promise<StackStanding[]> {
  const { root, programs } = command.repository;
  const stacks = programs.flatMap((program) => selectStacks([program], stackNames(program)));
  await status(command, stacks, { byRevision: true });
  const byProgram = groupBy(stacks, ({ program }) => program);
  const before = new Map(
    stacks.map((own) => {
      const names = earlierStacks(own.stack, own.settings, own.program.file);
      return [own, new Set(byProgram.get(own.program)!.filter(({ stack }) => names.has(stack)))];
    }),
  );
  const standings: StackStanding[] = [];
  for (const own of orderBreakingCycles(
    stacks,
    (one) => before.get(one)!,
    (from, to) => before.get(from)!.delete(to),
  )) {
    const behind: string[] = [];
    for (const earlier of before.get(own)!) if (await isBehind(own, earlier, root)) behind.push(earlier.stack);
    const { name, running, errors, steps, holds, suspended } = own.result!;
    const { drifted, unchecked } = countConditions(steps);
    const health = healthOf(own);
    standings.push({
      program: own.program.path,
      name,
      stack: own.stack,
      context: own.details.context,
      stateNamespace: own.details.stateNamespace,
      ...{ health, running, drifted, unchecked, holds, suspended },
      behind,
      errors: health === "not deployed" ? [] : errors,
    });
  }
  return standings;
}
