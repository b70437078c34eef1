import { existsSync, statSync } from "node:fs";
import path from "node:path";
import {
  KeelsonError,
  ambientGraph,
  formatLocation,
  locationIn,
  messageOf,
  provideAmbientSettings,
} from "@keelson/core";
import type { Finished } from "@keelson/engine";
import type { Context } from "../context";
import type { ProgramFlags } from "../flags";
import { SCRIPT } from "./arguments";
import { divertingOutput } from "./clean-output";
import { AFTER_RUN, loadProgram, quiet } from "./loader";
import { namesOf } from "./project-name";
import { parseConfigFlags, settingsOf } from "./settings";
import { type StackFile, readStackFile } from "./stack-file";

const USUAL_FILES = ["stack.ts", "index.ts"];

const usualFileIn = (folder: string): string | undefined =>
  USUAL_FILES.map((name) => path.join(folder, name)).find(existsSync);

/** Takes the program's file out of a command's operands. */
export function splitOperands(
  { script }: Context,
  operands: readonly string[],
): { file: string | undefined; rest: string[] } {
  if (script) return { file: script.file, rest: [...operands] };
  const isProgram = (operand: string): boolean =>
    existsSync(operand) &&
    (statSync(operand).isDirectory() ? usualFileIn(operand) !== undefined : SCRIPT.test(operand));
  const given = operands.find(isProgram);
  const lost = operands.find((operand) => SCRIPT.test(operand) && !/^[A-Z]\w*\/|^urn:/.test(operand));
  if (!given && lost) throw new KeelsonError(`There is no file ${lost}.`);
  const file = given && statSync(given).isDirectory() ? usualFileIn(given) : given;
  return { file, rest: operands.filter((operand) => operand !== given) };
}

/** The file that was named or, unless `--name` stands in for it, the usual one. */
export function programFile(
  file: string | undefined,
  flags: ProgramFlags,
  { needed }: { needed: boolean },
): string | undefined {
  if (file || (flags.name && !needed)) return file;
  const usual = usualFileIn(".");
  if (usual) return usual;
  throw new KeelsonError(
    `There is no ${USUAL_FILES.join(" or ")} here. Name the program's file${needed ? ", or start one with `keelson init`" : ", or the stack with --name"}.`,
  );
}

export interface Launched {
  name: string;
  stack: string;
  stackFile: StackFile;
  /** Undefined for a stack that is known only by its name. */
  finished: Finished | undefined;
}

function programError(error: unknown, file: string): KeelsonError {
  if (KeelsonError.isInstance(error)) return error;
  const location = locationIn((error as Error | undefined)?.stack);
  const [firstLines] = messageOf(error).split("\nRequire stack:");
  return new KeelsonError(
    `The program failed, so nothing was changed (${location ? formatLocation(location) : file}): ${firstLines!.trim()}`,
    { cause: error },
  );
}

/** Runs the program to its end, or takes over the one that is running as the main script. */
export async function launch(
  context: Context,
  command: string,
  file: string | undefined,
  flags: ProgramFlags,
): Promise<Launched> {
  const { stack = "default", config = [] } = flags;
  parseConfigFlags(config);
  const stackFile = readStackFile(stack, file);
  if (!file) return { name: flags.name!, stack, stackFile, finished: undefined };

  let program: { name?: string; outputs?: unknown } | undefined = context.script;
  if (program) await divertingOutput(context.args, () => quiet(AFTER_RUN));
  else {
    provideAmbientSettings(() => settingsOf({ command, stack, config, programFile: file }, () => stackFile));
    const load = (): ReturnType<typeof loadProgram> => loadProgram(file, context.sdk!, context.terminal.err);
    program = await divertingOutput(context.args, load).catch((error: unknown) => {
      throw programError(error, file);
    });
  }
  const graph = ambientGraph();
  graph.sealed = true;
  const name = program.name ?? flags.name ?? namesOf(file).project;
  if (flags.name && flags.name !== name)
    throw new KeelsonError(`--name says ${flags.name}, but the program calls itself ${name}. Leave the flag out.`);
  if (graph.projectAsked !== undefined && graph.projectAsked !== name) {
    graph.warnOnce(
      `getProject() gave "${graph.projectAsked}", because the name "${name}" was not known yet. Put the name in a constant, and use that.`,
    );
  }
  return { name, stack, stackFile, finished: { graph, outputs: program.outputs } };
}
