import { AsyncLocalStorage } from "node:async_hooks";

/** The part of a graph that is needed to wait for one of its promises. */
interface WaitingProgram {
  promiseTimeout: number | undefined;
  sayOnce(message: string): void;
}

export interface ProcessState<Graph = WaitingProgram, Invocation = unknown, Settings = unknown> {
  /** Which program the running code belongs to, and whether it is an `apply` callback. */
  context: AsyncLocalStorage<{ graph: Graph; insideApply: boolean; invocation?: Invocation }>;
  /** The graph of a program that is the process's main script. */
  ambient?: Graph;
  /**
   * Provides the main script's settings. The command line sets it, since it knows the arguments and the stack's file.
   */
  ambientSettings?: () => Settings;
  onAmbientUse?: () => void;
  open: WeakSet<object>;
}

const KEY = Symbol.for("keelson.state.v1");
const holder = globalThis as { [KEY]?: ProcessState };

/**
 * The state of this process. It is kept on `globalThis`, so that a library with its own copy of Keelson joins the same
 * program.
 */
export const processState: ProcessState = (holder[KEY] ??= { context: new AsyncLocalStorage(), open: new WeakSet() });
