import { sameData } from "@keelson/core";
import { type RunningVersion, groupBy, orderBreakingCycles } from "@keelson/engine";
import { git, listNamedStacks } from "@keelson/program";
import { earlierStacks } from "@keelson/runner";
import type { Command } from "./command";
import { status } from "./inspect";
import { type ProgramStack, selectStacks } from "./stacks";

/** How one stack of one program stands. */
export interface StackStanding {
  program: string;
  name: string;
  stack: string;
  context?: string | undefined;
  /** `unknown` is for a stack that can't be looked at, and `errors` says why. */
  health: "healthy" | "unhealthy" | "not deployed" | "unknown";
  running?: RunningVersion | undefined;
  /** The stacks before this one that run a later commit, or other values of the `promote` keys. */
  behind: string[];
  errors: string[];
}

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

/** Every program against every stack that its settings name, across their clusters. The stacks come in the order of promotion. */
export async function overview(command: Command): Promise<StackStanding[]> {
  const { root, programs } = command.repository;
  const stacks = programs.flatMap((program) => {
    const names = listNamedStacks(program.file);
    return selectStacks([program], names.length > 0 ? names : ["default"]);
  });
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
    const { name, running, errors } = own.result!;
    const health = healthOf(own);
    standings.push({
      program: own.program.path,
      name,
      stack: own.stack,
      context: own.details.context,
      health,
      running,
      behind,
      errors: health === "not deployed" ? [] : errors,
    });
  }
  return standings;
}
