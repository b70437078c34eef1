import { type Fields, type Graph, KeelsonError, type Settings, formatLocation, shortType } from "@keelson/core";
import { processState } from "../../core/src/process-state";
import { handoff } from "./handoff";

// Node runs a module once in each process, and a program that is a function runs for each command. What the top level of
// a module declares or reads would be missing or stale in the later runs, and they would prune it.

const REMEDY = "Move that into a function, and call it from the program.";

/** The frames of the call stack, this function's first. */
export function callSites(): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_: Error, sites: unknown) => sites, stackTraceLimit: Infinity });
  const sites: unknown = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites as NodeJS.CallSite[];
}

/** A module's own code is a nameless function that starts where its file does. */
const isTopLevel = (site: NodeJS.CallSite): boolean =>
  site.getFunctionName() === null && site.getEnclosingLineNumber() === 1 && site.getEnclosingColumnNumber() === 1;

const embedded = new WeakSet<object>();

/** The modules whose top level has been a part of some program in this process. */
const spentModules = new Set<string>();

/**
 * Notes every use of a graph from the top level of a module. Returns the check to make once the program has ended: it
 * refuses the run if such a module has run for an earlier one and not for this one. Nothing tells whether this program
 * imports that module too.
 * @param runner the function that calls the program. Its callers are no part of the program.
 * @param runsOnce tells the files that Node loads from those that run anew for each program
 */
export function watchModuleScope(
  graph: Graph,
  runner: { name: string },
  runsOnce = (_file: string): boolean => true,
): () => void {
  embedded.add(graph);
  const own = new Set<string>();
  const note = (): void => {
    if (graph.sealed && !processState.context.getStore()?.invocation) return;
    const sites = callSites();
    const end = sites.findIndex((site) => site.getFunctionName() === runner.name || (graph.sealed && site.isAsync()));
    for (const site of sites.slice(0, end < 0 ? undefined : end).filter(isTopLevel)) {
      // A query makes Node run the same file again.
      const file = String(site.getFileName()).replace(/^file:\/\/([^?]*).*/, "$1");
      if (!runsOnce(file)) continue;
      own.add(file);
      spentModules.add(file);
    }
  };
  // Each declaration reads the transformations, and `Config` and `getStack` read the settings.
  for (const name of ["settings", "transformations", "transforms", "readinessRules"] as const) {
    let value: unknown = graph[name];
    Object.defineProperty(graph, name, { get: () => (note(), value), set: (given) => void (value = given) });
  }
  return () => {
    const file = [...spentModules].find((one) => !own.has(one));
    if (file)
      throw new KeelsonError(
        `${formatLocation({ file })} declares resources or reads the stack's settings while it is loaded, which has happened already in this process, so this run may lack that part. ${REMEDY}`,
      );
  };
}

/** Refuses to give one run's config to the program of another. */
export function checkConfigIsOwn(key: string, owner?: Graph): void {
  const running = processState.context.getStore()?.graph;
  if (!running || !embedded.has(running) || running === owner) return;
  throw new KeelsonError(
    `The program reads ${key} from a Config that was made outside it, and so lacks this stack's config. Call new Config() inside the program.`,
  );
}

/** What the script has read outside any program. */
const outside = { config: new Map<string, unknown>(), stack: undefined as string | undefined };

/** The settings of the main script, which note what it reads. */
export function watchedSettings(settings: Settings): Settings {
  return {
    ...settings,
    get stack() {
      return (outside.stack = settings.stack);
    },
    config(key) {
      checkConfigIsOwn(key);
      const found = settings.config(key);
      outside.config.set(key, found?.value);
      return found;
    },
  };
}

const asText = (value: unknown): string | undefined => (typeof value === "string" ? value : JSON.stringify(value));

/** Refuses a run if the script has declared resources, or read other values than the run's, before its program began. */
export function checkNothingOutside({
  stack = "default",
  config = {},
}: {
  stack?: string;
  config?: Fields | undefined;
}): void {
  const [declared] = handoff.started ? [] : ((processState.ambient as Graph | undefined)?.declarations ?? []);
  if (declared) {
    const place = declared.location();
    throw new KeelsonError(
      `${shortType(declared.type)} ${declared.name}${place ? ` (${formatLocation(place)})` : ""} is declared outside the program, so the stack would lack it. ${REMEDY}`,
    );
  }
  const differs = ([key, value]: [string, unknown]): boolean =>
    outside.config.has(key) && asText(outside.config.get(key)) !== asText(value);
  const key = Object.entries(config).find(differs)?.[0];
  const read = key ? `The config value ${key}` : (outside.stack ?? stack) !== stack && "getStack()";
  if (read) throw new KeelsonError(`${read} was read outside the program, where it is not this stack's. ${REMEDY}`);
}
