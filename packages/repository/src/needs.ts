import path from "node:path";
import { KeelsonError } from "@keelson/core";
import { groupBy } from "@keelson/engine";
import { closestKey } from "@keelson/program";
import type { Program, Repository } from "./programs";
import type { ProgramStack } from "./stacks";

/** The programs that an entry of `needs` means: by their path from the root or from its file, by their name, or by their folder's. */
function programsNamed(name: string, settingsFile: string, { root, programs }: Repository): Program[] {
  const places = [root, path.dirname(settingsFile)].map((folder) => path.resolve(folder, name));
  const ways: ((program: Program) => boolean)[] = [
    (program) => places.includes(path.resolve(root, program.path)),
    (program) => program.name === name,
    (program) => path.parse(program.path).name === name,
  ];
  return ways.map((matches) => programs.filter(matches)).find(({ length }) => length > 0) ?? [];
}

/** By stack: those of the list that it needs by its settings. It throws if an entry means no program. */
export function declaredNeeds(
  stacks: readonly ProgramStack[],
  repository: Repository,
): Map<ProgramStack, ProgramStack[]> {
  const byProgram = groupBy(stacks, ({ program }) => program);
  const needsOf = ({ settings, stack }: ProgramStack): ProgramStack[] => {
    const section = settings.sections.findLast(({ relations }) => relations.needs);
    if (!section || !repository.isWhole) return [];
    return section.relations.needs!.flatMap((name) => {
      const programs = programsNamed(name, section.file, repository);
      if (programs.length > 0)
        return programs.flatMap((one) => byProgram.get(one) ?? []).filter((other) => other.stack === stack);
      const meant = closestKey(
        name,
        repository.programs.flatMap((one) => [one.name ?? one.path, one.path]),
      );
      throw new KeelsonError(
        `${section.name}: needs has ${JSON.stringify(name)}, which is none of the repository's programs. ${meant ? `Did you mean ${meant}?` : "Give a program's path from the repository's root."}`,
      );
    });
  };
  return new Map(stacks.map((stack) => [stack, needsOf(stack)]));
}
