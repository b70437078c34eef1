import path from "node:path";
import {
  type Graph,
  type Policies,
  KeelsonError,
  STAND_IN,
  ambientGraph,
  errorMessage,
  provideAmbientSettings,
  watchRealPulumi,
} from "@keelson/core";
import { parseDurationMs } from "@keelson/engine";
import {
  FROM_STATE,
  type LoadedProgram,
  type RunArgs,
  checkConfigFlags,
  handoff,
  loadProgram,
  unreadFlagWarnings,
} from "@keelson/program";
import type { Context } from "../context";
import type { ClusterFlags, ProgramFlags } from "../flags";
import { divertingOutput } from "./clean-output";
import { checkNoFailure, loggedFailure, programError, watchForFailures } from "./failures";
import { becomesIdle, busyWith, programEnds } from "./idle";
import { loadPolicies } from "./policies";
import { enterPulumiProject, pulumi, pulumiStandIns } from "./pulumi";
import { readSettings, type RunSettings } from "./settings";

export interface Launched extends Omit<RunSettings, "settings"> {
  name: string;
  /** The program's file, from the folder that it runs in. */
  file?: string;
  /** Undefined for a stack that is known only by its name. */
  finished: LoadedProgram | undefined;
  policies?: Policies | undefined;
}

/** How long a busy program is waited for. One that has called `run` has said that it is complete. */
const PATIENCE = { afterRun: 10_000, otherwise: 30_000 };
/** For a second look, once the plan is made. */
const MOMENT = 500;

/** Runs the program until it has nothing left to do, or for as long as it is worth waiting. */
async function runProgram(
  { script, sdk, terminal }: Context,
  file: string,
  { programTimeout }: ProgramFlags,
  { needed, project }: { needed: boolean; project: ReturnType<typeof enterPulumiProject> },
): Promise<Partial<RunArgs> & { ended: boolean }> {
  const limit = programTimeout === undefined ? undefined : parseDurationMs(programTimeout, "--program-timeout");
  const loaded = script
    ? { args: script, outputs: undefined }
    : await loadProgram(file, {
        sdk: sdk!,
        standIns: pulumiStandIns(sdk!, { esModulesToo: project !== undefined }),
        pulumi: project && { tsconfig: project.tsconfig },
      });
  const patience = loaded.args ? (needed ? PATIENCE.afterRun : MOMENT) : PATIENCE.otherwise;
  const ended = await programEnds(limit ?? patience, terminal.err);
  return { ...(loaded.args ?? { outputs: loaded.outputs }), ended };
}

/** Refuses a program that may have stopped half way. With `--program-timeout`, a busy one only gives a reason to doubt. */
async function doubtAbout(file: string, ended: boolean, { programTimeout }: ProgramFlags): Promise<string | undefined> {
  // It may only have been at work on an input, which the plan has waited for since.
  const idle = ended || (await becomesIdle(MOMENT));
  checkNoFailure(file);
  const logged = loggedFailure(file);
  if (logged) throw new KeelsonError(logged);
  if (idle) return undefined;
  const busy = `The program is still busy with ${busyWith()}. Close what it has opened, or unref() it.`;
  if (programTimeout !== undefined) return `${busy} If it only needs longer, raise --program-timeout.`;
  throw new KeelsonError(`${busy} To go on with what it has declared after some time, pass --program-timeout.`);
}

/** The commands that take only the stack's name from the program. */
const NAME_ONLY = ["output", "revisions", "diff"];

const WITHOUT_PROGRAM =
  "This command also works without the program: run it through `keelson` with --name NAME, and name no file.";

/** A program may choose its name by a value that it was given a stand-in for. Nothing is changed on such a guess. */
function checkNameIsCertain(command: string, name: string, { standIns }: Graph): void {
  const guessed = standIns.filter(({ isPlain }) => isPlain).map((one) => one.name);
  const changes = ["destroy", "rollback", "forget", "exec"].includes(command);
  if (guessed.length === 0 || !FROM_STATE.includes(command) || !(changes || name.includes(STAND_IN))) return;
  throw new KeelsonError(
    `The program's name may depend on config that is missing or can't be decrypted: ${[...new Set(guessed)].join(", ")}. ` +
      `Set that, or name the stack: \`keelson ${command} --name ${name.includes(STAND_IN) ? "NAME" : name}\`.`,
  );
}

export function checkName(flags: ProgramFlags, name: string): void {
  if (flags.name && flags.name !== name)
    throw new KeelsonError(`--name says ${flags.name}, but the program calls itself ${name}. Leave the flag out.`);
}

const MAY_BE_IN_PULUMI =
  "If Pulumi has deployed this stack, take it over with --from-pulumi. Without that, what has an automatic name is created a second time, and random values are new.";

/** Finds a program's settings, without running it. For a Pulumi project, the process moves to its folder. */
export function locateProgram(
  context: Context,
  command: string,
  given: string | undefined,
  flags: ProgramFlags & ClusterFlags,
): RunSettings & { file: string | undefined; project: ReturnType<typeof enterPulumiProject> } {
  const absolute = given && path.resolve(given);
  const project = absolute && !context.script ? enterPulumiProject(absolute, flags) : undefined;
  const file = project && absolute ? path.relative(".", absolute) : given;
  return { ...readSettings(context, command, file, flags, project), file, project };
}

/** Runs the program to its end, or takes over the one that is running as the main script. */
export async function launch(
  context: Context,
  command: string,
  given: string | undefined,
  flags: ProgramFlags & ClusterFlags,
): Promise<Launched> {
  const typedIn = process.cwd();
  const { settings, file, project, ...found } = locateProgram(context, command, given, flags);
  if (!file) return { ...found, name: flags.name!, finished: undefined };
  // Before the program runs, so that it can't get between.
  const policies = await loadPolicies(command, flags.policy ?? [], typedIn, found.stackFile);

  if (!context.script) provideAmbientSettings(() => settings);
  if (project) pulumi().givePulumiMeaning(ambientGraph());
  watchForFailures();
  const failed = new Promise<never>((_, reject) => (handoff.onFailure = reject));
  const needed = !NAME_ONLY.includes(command);
  const run = (): ReturnType<typeof runProgram> =>
    Promise.race([runProgram(context, file, flags, { needed, project }), failed]);
  const program = await divertingOutput(context.args, run).catch((error: unknown) => {
    const failure =
      (/'@pulumi/.test(errorMessage(error)) && pulumi().explainMissingPackage(error)) || programError(error, file);
    if (!FROM_STATE.includes(command)) throw failure;
    throw new KeelsonError(`${failure.message}\n${WITHOUT_PROGRAM}`, { cause: failure.cause });
  });
  checkNoFailure(file);
  if (needed) watchRealPulumi("start")();
  const graph = ambientGraph();
  graph.sealed = true;
  checkConfigFlags(flags.config ?? [], graph);
  if (!FROM_STATE.includes(command)) found.checkAsked?.(graph.askedKeys);
  // The run then stops as on an interruption: it saves its state, and unlocks.
  const stop = (error: unknown): void =>
    graph.log({ severity: "error", message: programError(error, file, { running: true }).message, fatal: true });
  handoff.onFailure = needed ? stop : undefined;

  const name = program.name ?? (project ? undefined : flags.name) ?? settings.project;
  checkName(flags, name);
  if (program.name !== undefined && !flags.name) checkNameIsCertain(command, name, graph);
  // Without its namespace, the program's objects would seem to be others.
  if (found.stackFile.undecrypted?.pins.includes("namespace") && !flags.namespace)
    graph.standIns.push({ name: "namespace", isPlain: false });
  if (graph.projectAsked !== undefined && graph.projectAsked !== name) {
    graph.warnOnce(
      `getProject() gave "${graph.projectAsked}", because the name "${name}" was not known yet. Put the name in a constant, and use that.`,
    );
  }
  const stillBusy = (): Promise<string | undefined> => doubtAbout(file, program.ended, flags);
  const outputs = project ? pulumi().expandResources(program.outputs) : program.outputs;
  const ifNew = project?.isKnownToPulumi && !("fromPulumi" in flags) ? MAY_BE_IN_PULUMI : undefined;
  const lateWarnings = (): string[] => unreadFlagWarnings(flags.config ?? [], graph);
  const isPulumi = found.isPulumi && !("fromPulumi" in flags);
  const finished = { graph, outputs, file, stillBusy, lateWarnings, ifNew, isPulumi };
  return { ...found, name, file, policies, finished };
}
