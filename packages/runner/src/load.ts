import {
  Graph,
  KeelsonError,
  type Redactor,
  STAND_IN,
  type Settings,
  ambientGraph,
  errorMessage,
  provideAmbientSettings,
  watchRealPulumi,
} from "@keelson/core";
import { type Invocation, parseDurationMs } from "@keelson/engine";
import {
  type LoadedProgram,
  type ModuleRegistry,
  type RunArgs,
  type StackFile,
  checkConfigFlags,
  checkConfigIsOwn,
  handoff,
  loadProgram,
  programRecord,
  unreadFlagWarnings,
  watchModuleScope,
} from "@keelson/program";
import { type AwaitedStacks, outputReader } from "./awaited-outputs";
import { type ClusterChoice, chooseCluster } from "./cluster";
import { COMMANDS, goesByState } from "./commands";
import { checkNoFailure, checkNoneLogged, programError, watchForFailures } from "./failures";
import { becomesIdle, busyWith, programEnds } from "./idle";
import { type Mask, maskWith } from "./launch-failure";
import { loadPolicies } from "./policies";
import { readPromotion } from "./promotion";
import { pulumi, pulumiAliases, readTakeover } from "./pulumi";
import type { RequestOptions, RunRequest } from "./request";
import { type RunSettings, readSettings } from "./settings";

/** A stack that is ready for the engine. */
export interface LoadedStack extends Pick<
  Invocation,
  "load" | "config" | "policies" | "inherited" | "warnings" | "redactor" | "promotion" | "pool" | "sharedLists"
> {
  request: RunRequest;
  name: string;
  stack: string | undefined;
  cluster: ClusterChoice;
  /** What the stack's settings say, for the options that the request leaves out. */
  pins: Pick<StackFile, "context" | "namespace" | "stateNamespace" | "keepRevisions" | "maxDeletes" | "reconcile">;
}

/** What the process that loads a stack provides. */
export interface Host {
  /** Learns the program's secrets, so that the caller can mask its own messages, even if the program fails. */
  redactor: Redactor;
  onNotice: (text: string) => void;
  /** Whether the program is the main script, and so is running already. */
  isMainScript?: boolean;
  /** Whether other programs run in this process too. They must be loaded one at a time. */
  sharesProcess?: boolean;
  /** Told which other stacks the program awaits. */
  awaited?: AwaitedStacks;
  /** Given the registry of the program's files. */
  modules?: ModuleRegistry;
  /** Wraps the time in which the program runs. */
  whileLoading?: <T>(load: () => Promise<T>) => Promise<T>;
}

/** One program on its way to being loaded. */
interface Loading extends RunSettings {
  file: string;
  graph: Graph;
  modules: ModuleRegistry;
  mask: Mask;
  host: Host;
}

/** How long a busy program is waited for, in milliseconds. One that has called `run` has said that it is complete. One that holds up others gets a process of its own. */
const PATIENCE = { afterRun: 10_000, otherwise: 30_000, shared: 1_900 };
/** How long a second look takes, once the plan is made. */
const MOMENT = 500;

const WITHOUT_PROGRAM =
  "This command also works without the program: run it through `keelson` with --name NAME, and name no file.";

const MAY_BE_IN_PULUMI =
  "If Pulumi has deployed this stack, take it over with --from-pulumi. Without that, what has an automatic name is created a second time, and random values are new.";

/** A program that has its process to itself gets the ambient graph, which needs no async context. */
function openGraph(settings: Settings, { isMainScript, sharesProcess }: Host): Graph {
  if (!sharesProcess) {
    if (!isMainScript) provideAmbientSettings(() => settings);
    return ambientGraph();
  }
  // A declaration that has lost its async context is then an error, and is not silently left out.
  ambientGraph().sealed = true;
  const graph: Graph = new Graph({
    ...settings,
    config: (key) => (checkConfigIsOwn(key, graph), settings.config(key)),
  });
  return graph;
}

/** Runs the program until it has nothing left to do, or for as long as it is worth waiting. */
async function runProgram({
  request,
  file,
  graph,
  modules,
  project,
  host,
}: Loading): Promise<Partial<RunArgs> & { ended: boolean }> {
  const { programTimeout } = request.options;
  const limit = programTimeout === undefined ? undefined : parseDurationMs(programTimeout, "--program-timeout");
  const outputs = host.isMainScript
    ? undefined
    : await loadProgram(file, {
        modules,
        aliases: pulumiAliases({ esModulesToo: project !== undefined }),
        pulumi: project && { tsconfig: project.tsconfig },
      });
  const record = programRecord(graph);
  const afterRun = COMMANDS[request.command].program === "name" ? MOMENT : PATIENCE.afterRun;
  const ended = await programEnds(
    graph,
    (host.sharesProcess ? PATIENCE.shared : limit) ?? (record.runArgs ? afterRun : PATIENCE.otherwise),
    host.onNotice,
  );
  return { ...(record.runArgs ?? { outputs }), ended };
}

/** Refuses a program that may have stopped half way. With `--program-timeout`, a busy one only gets a warning. */
async function checkEnded({ request, file, graph, mask }: Loading, ended: boolean): Promise<string | undefined> {
  // The program may only have been at work on an input, which the plan has waited for since.
  const idle = ended || (await becomesIdle(MOMENT));
  checkNoFailure(graph, file, mask);
  checkNoneLogged(graph, file);
  if (idle) return undefined;
  const busy = `The program is still busy with ${busyWith()}. Close what it has opened, or unref() it.`;
  if (request.options.programTimeout !== undefined) return `${busy} If it only needs longer, raise --program-timeout.`;
  throw new KeelsonError(`${busy} To go on with what it has declared after some time, pass --program-timeout.`);
}

export function checkName(options: Pick<RequestOptions, "name">, name: string): void {
  if (options.name && options.name !== name)
    throw new KeelsonError(`--name says ${options.name}, but the program calls itself ${name}. Leave the flag out.`);
}

/** A program may choose its name by a value that it was given a stand-in for. Nothing is changed on such a guess. */
function checkNameIsCertain({ request: { command }, graph }: Loading, name: string): void {
  const guessed = graph.standIns.filter(({ isPlain }) => isPlain).map((one) => one.name);
  const isGuess = name.includes(STAND_IN);
  if (guessed.length === 0 || !goesByState(COMMANDS[command]) || !(COMMANDS[command].changes || isGuess)) return;
  throw new KeelsonError(
    `The program's name may depend on config that is missing or can't be decrypted: ${[...new Set(guessed)].join(", ")}. ` +
      `Set that, or name the stack: \`keelson ${command} --name ${isGuess ? "NAME" : name}\`.`,
  );
}

function chooseName(loading: Loading, ownName: string | undefined): string {
  const { request, project, settings, graph } = loading;
  const name = ownName ?? (project ? undefined : request.options.name) ?? settings.project;
  checkName(request.options, name);
  if (ownName !== undefined && !request.options.name) checkNameIsCertain(loading, name);
  if (graph.projectAsked !== undefined && graph.projectAsked !== name) {
    graph.warnOnce(
      `getProject() gave "${graph.projectAsked}", because the name "${name}" was not known yet. Put the name in a constant, and use that.`,
    );
  }
  return name;
}

/** Runs the program to its end, or waits for the one that is running as the main script. */
async function loadFile(loading: Loading): Promise<{ name: string; program: LoadedProgram }> {
  const { request, file, graph, modules, project, mask, host } = loading;
  const { options } = request;
  const command = COMMANDS[request.command];
  const record = programRecord(graph);
  if (project) pulumi().givePulumiMeaning(graph);
  // Node loads a package once for all the programs in a process.
  const checkPackages = host.sharesProcess && watchModuleScope(graph, loadProgram, (one) => !modules.has(one));
  watchForFailures();
  const failed = new Promise<never>((_, reject) => (record.onUncaught = reject));
  const run = (): ReturnType<typeof runProgram> => Promise.race([graph.enter(() => runProgram(loading)), failed]);
  const ran = await (host.whileLoading?.(run) ?? run()).catch((error: unknown) => {
    const failure =
      (/'@pulumi/.test(errorMessage(error)) && pulumi().explainMissingPackage(error)) ||
      programError(error, file, mask);
    if (!goesByState(command)) throw failure;
    throw new KeelsonError(`${failure.message}\n${WITHOUT_PROGRAM}`, { cause: failure.cause });
  });
  checkNoFailure(graph, file, mask);
  if (checkPackages) checkPackages();
  if (command.program !== "name") watchRealPulumi("start")();
  graph.sealed = true;
  // Of several programs, each reads only some of the keys.
  const ownConfig = request.among ? [] : (options.config ?? []);
  checkConfigFlags(ownConfig, graph);
  if (!goesByState(command)) loading.checkAsked?.(graph.askedKeys);
  // A later failure stops the run as an interruption does: the state is saved, and the lock is given up.
  const stop = (error: unknown): void =>
    graph.log({ severity: "error", message: programError(error, file, mask, { running: true }).message, fatal: true });
  record.onUncaught = command.program === "name" ? undefined : stop;

  if (host.sharesProcess && !ran.ended)
    throw new KeelsonError(`The program is still busy with ${busyWith()}, and so needs a process of its own.`);
  const name = chooseName(loading, ran.name);
  // Without its namespace, the program's objects would seem to be others.
  if (loading.stackFile.undecrypted?.pins.includes("namespace") && !options.namespace)
    graph.standIns.push({ name: "namespace", isPlain: false });
  const isPulumi = project !== undefined && options.fromPulumi === undefined;
  const program: LoadedProgram = {
    graph,
    file,
    outputs: project ? pulumi().expandResources(ran.outputs) : ran.outputs,
    stillBusy: () => checkEnded(loading, ran.ended),
    lateWarnings: () => unreadFlagWarnings(ownConfig, graph),
    ifNew: isPulumi && project.isKnownToPulumi ? MAY_BE_IN_PULUMI : undefined,
    isPulumi,
  };
  return { name, program };
}

/** Reads a stack's settings and policies, runs its program and chooses its cluster. Nothing is written. */
export async function loadStack(
  given: RunRequest,
  host: Host,
): Promise<LoadedStack & { program: LoadedProgram | undefined }> {
  // From here on, `run` only records its arguments, and importing Keelson leaves the process's arguments alone.
  handoff.started = handoff.hooked = true;
  const found = readSettings(given, host);
  const { request, stack, stackFile, settings, config, project } = found;
  const { file, options } = request;
  const { offline } = COMMANDS[request.command];
  const { redactor } = host;
  const mask = maskWith(redactor, options.showSecrets);
  const { awaited = { sources: new Set() }, modules = new Map() } = host;
  if (!offline) settings.readStackOutput = outputReader(found, { ...host, awaited });
  const promotion = request.command === "up" || request.command === "preview" ? readPromotion(found) : undefined;
  if (options.skipGate !== undefined && !promotion?.after.length && !request.among)
    host.onNotice(`note: --skip-gate has no effect, since ${stack} comes after no other stack.`);

  const graph = openGraph(settings, host);
  graph.isDeploying = true;
  redactor.watch(graph);
  // The policies are loaded first, so that the program can't get between.
  const policies = file ? await graph.enter(() => loadPolicies(request, stackFile, modules)) : undefined;
  const { name, program } = file
    ? await loadFile({ ...found, file, graph, modules, mask, host })
    : { name: options.name!, program: undefined };
  if (awaited.obstacle) throw awaited.obstacle.error;

  const cluster = offline ? {} : await chooseCluster(options, (text) => host.onNotice(mask(text)), stackFile);
  const { fromPulumi = "none" } = options;
  const takeover = fromPulumi === "none" ? undefined : readTakeover(fromPulumi, project && { project: name, stack });
  return {
    ...{ request, name, stack, cluster, config, redactor, program, promotion },
    pins: stackFile,
    policies: async () => policies,
    load: program && (async () => program),
    inherited: takeover?.inherited,
    warnings: [...found.warnings, ...(takeover?.warnings ?? [])],
  };
}
