import { channel } from "node:diagnostics_channel";
import { Graph, type Redactor, awaitProgram, getField, watchRealPulumi } from "@keelson/core";
import type { LoadedProgram } from "./loaded-program";
import { checkConfigIsOwn, watchModuleScope } from "./module-scope";
import { remoteContent } from "./remote";

/** Declares resources, and returns the stack's outputs, if it has any. */
export type StackProgram = () => unknown;

/** @internal */
export interface EmbeddedProgram {
  name: string;
  stack?: string | undefined;
  program: StackProgram;
  config?: Record<string, unknown> | undefined;
  lockFile?: string | undefined;
  /** Whether the program is only rendered, so that nothing can be pruned. */
  isOffline?: boolean | undefined;
}

/** @internal Tells the command line that this script's arguments and output are its own. */
export function announceEmbedding(): void {
  channel("keelson:embedded").publish(undefined);
}

/** @internal Runs a program in a graph of its own, so that several can run at once in one process. */
export async function runProgram(
  { name, stack = "default", program, config, lockFile, isOffline }: EmbeddedProgram,
  dryRun: boolean,
  redactor: Redactor,
): Promise<LoadedProgram> {
  announceEmbedding();
  const graph: Graph = new Graph({
    project: name,
    stack,
    dryRun,
    remoteContent: remoteContent(() => lockFile, { required: lockFile !== undefined }),
    config(key) {
      checkConfigIsOwn(key, graph);
      return getField(config, key) === undefined ? undefined : { value: getField(config, key) };
    },
  });
  graph.isDeploying = true;
  redactor.watch(graph);
  const checkModuleScope = watchModuleScope(graph, runProgram);
  const checkRealPulumi = watchRealPulumi("now");
  const outputs = await graph.enter(() => awaitProgram(Promise.resolve(program()), "The program"));
  checkRealPulumi();
  // A test file may render one program after another.
  if (!isOffline || graph.declarations.length === 0) checkModuleScope();
  graph.sealed = true;
  return { graph, outputs };
}
