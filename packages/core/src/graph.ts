import type { Fields } from "@keelson/data";
import type { Body, PulumiSources } from "./bodies";
import type { AnyOptions, ReadinessRule, ResourceTransform, ResourceTransformation } from "./options";
import { type ProcessState, processState as untypedState } from "./process-state";
import { awaitProgram } from "./promises";
import type { Evaluated } from "./secrecy";
import type { SourceLocation } from "./source-location";
import type { StandIn, StandInMode } from "./stand-ins";
import type { RemoteContent } from "./remote-content";

/** One `new Kind(…)` of a program. */
export interface Declaration {
  readonly graph: Graph;
  /** The position in the order of declaration. Inside `apply`, it is assigned only once the callback has returned. */
  index: number;
  readonly type: string;
  readonly name: string;
  /** The types of the resource's ancestors and its own, joined by `$`. */
  readonly qualifiedType: string;
  readonly parent: Declaration | undefined;
  readonly children: Declaration[];
  readonly body: Body;
  readonly location: () => SourceLocation | undefined;
  props: Fields;
  /** The options as they were given, after transformations. */
  ownOptions: AnyOptions;
  /** The own options, completed by the inherited ones. */
  options: AnyOptions;
  /**
   * The resource's own transformations and transforms, then its ancestors'. Its children get them, whatever they
   * return.
   */
  handedDown: { transformations: readonly ResourceTransformation[]; transforms: readonly ResourceTransform[] };
  /** The transforms that are still to run, in order. */
  transforms: readonly ResourceTransform[];
  /** True while a deferred resource may declare children. */
  expanding?: boolean;
  /** True if an expansion that could not finish made this declaration, which is then no part of the program. */
  withdrawn?: boolean;
  /** The call of an `apply` callback that made this declaration. */
  readonly madeBy?: Pick<Invocation, "callback" | "secrets"> | undefined;
}

/** One `apply` of a program, or another value that is evaluated in every run. */
export interface Callback {
  /** A name from the callback's place in the program: `apply-2`, and `apply-2.1` for the first callback inside that. */
  readonly name: string;
  /** False if the program has said that this callback, or one around it, declares no resources. */
  readonly mayDeclare: boolean;
  readonly result: unknown;
  /** The input of this callback and of the callbacks around it. */
  readonly source: unknown;
  readonly location: () => SourceLocation | undefined;
  /** True if another callback is derived from this one, and so evaluates it. */
  consumed: boolean;
  /** True once a call has ended without needing anything unknown. */
  ran: boolean;
}

/** One call of a callback, with what it has declared so far. */
export interface Invocation {
  readonly callback: Callback;
  readonly input: Evaluated;
  /** The secrets that this call, or a callback around it, holds as plain text. */
  readonly secrets: readonly unknown[];
  readonly declarations: Declaration[];
  readonly callbacks: Callback[];
  callbackCount: number;
  state: "running" | "committed" | "discarded";
}

export interface ConfigValue {
  value: unknown;
  /** The name of the file that holds the value, if one does. */
  file?: string;
  /** The rank of the value's file. The highest overrides the others. @default 0 */
  precedence?: number;
  /** The environment variable that holds the value, if one does. */
  variable?: string;
  /** Whether the value was stored encrypted. */
  secret?: boolean;
  /** The parts of a structure that were stored encrypted. @default all of it */
  decrypted?: unknown[];
}

/** The defaults of a program that was written for another tool, where they differ from Keelson's. */
export interface Defaults {
  options: AnyOptions;
  /** The default arguments of a resource type. */
  args(type: string): Fields | undefined;
  /** Whether a source's `resourcePrefix` is part of its logical name. */
  prefixedNames: boolean;
  /** Whether `getResource` gives undefined, with a warning, for an object that its source lacks. */
  missingIsUndefined: boolean;
}

/** What a program may ask about its run. */
export interface Settings {
  stack: string;
  project: string;
  /** Other names under which config keys count as the project's own. */
  projectAliases?: readonly string[];
  dryRun: boolean;
  /** Looks up `key` or `namespace:key`. Throws `MissingValue` if it can't be decrypted. */
  config(key: string): ConfigValue | undefined;
  /** What takes the place of missing values. Without a mode, a missing value is an error. */
  standIns?: StandInMode | undefined;
  /** A sentence about a key that is set and looks like this one, with its leading space, or nothing. */
  suggestKey?(key: string): string;
  /** Loads the lock file and the cache on first use. Without them, everything is fetched each time. */
  remoteContent?: () => Promise<RemoteContent>;
  /** The keys that the files and flags set, each with its namespace. */
  configKeys?(): string[];
  /** Where a missing config value belongs. @default keelson.<stack>.yaml */
  configFile?: string;
  organization?: string | undefined;
  /** The project's folder. @default the working directory */
  rootDirectory?: string;
  /** One output of `name/stack`, for a program that awaits it. Absent where there is no cluster to ask. */
  readStackOutput?(
    reference: { name: string; stateNamespace?: string; file?: string; pulumi: PulumiSources },
    output: string,
  ): Promise<Evaluated>;
}

export interface LogMessage {
  severity: "debug" | "info" | "warning" | "error";
  message: string;
  resource?: Declaration | undefined;
  /** True if the graph is not what the program meant, so that a run which is under way must stop. */
  fatal?: boolean;
}

const processState = untypedState as ProcessState<Graph, Invocation, Settings>;

/** Everything that one run of a program has declared. */
export class Graph {
  readonly declarations: Declaration[] = [];
  readonly transformations: ResourceTransformation[] = [];
  transforms: readonly ResourceTransform[] = [];
  /** The program's own readiness rules, by `Kind`, `group/Kind` or `group/version/Kind`. */
  readonly readinessRules = new Map<string, ReadinessRule>();
  readonly callbacks: Callback[] = [];
  callbackCount = 0;
  readonly callbacksByResult = new WeakMap<object, Callback>();
  /** The results of the callbacks that have declared resources. */
  readonly finalResults = new Map<string, unknown>();
  /** What the components' `initialize` methods are doing. The engine waits for it before it looks at the graph. */
  readonly initializations: Promise<unknown>[] = [];
  /** Secret config values, and those given to `secret()`, to be masked even if no resource uses them. */
  readonly secrets: unknown[] = [];
  /** The secrets that the program has asked for as plain text. A value that contains one is secret. */
  readonly decryptedTexts: string[] = [];
  /** The config keys that have been asked for, in each of their spellings. */
  readonly askedKeys = new Set<string>();
  /** The config values that the program has been given, by the usual spelling of their keys. */
  readonly givenConfig = new Map<string, ConfigValue>();
  /** The names of the outputs that have been read through each StackReference. `*` stands for all of them. */
  readonly readOutputs = new Map<Declaration, Set<string>>();
  /** Whether the program has read a config key as a secret, by key. */
  readonly readAsSecret = new Map<string, boolean>();
  readonly standIns: StandIn[] = [];
  defaults: Defaults | undefined;
  /** What the program has set with `runtime.setConfig`. */
  readonly ownConfig = new Map<string, string>();
  /** Set once the program has finished. From then on, only an expansion or a callback may declare resources. */
  sealed = false;
  /** Set if Keelson runs the program, as opposed to a unit test. */
  isDeploying = false;
  /** Set under `runtime.setMocks`. It is told of each resource and each callback, and answers for the cluster. */
  mocked:
    | {
        evaluate(input: unknown): Promise<Evaluated>;
        declared(declaration: Declaration): void;
        applied(callback: Callback): void;
      }
    | undefined;
  /** The name that `getProject()` gave out, if it was asked. */
  projectAsked: string | undefined;
  /** How long a promise of the program is waited for, in milliseconds. */
  promiseTimeout: number | undefined;
  #messages: LogMessage[] = [];
  #listener: ((message: LogMessage) => void) | undefined;
  #warned = new Set<string>();
  #settings: Settings | (() => Settings);

  constructor(settings: Settings | (() => Settings)) {
    this.#settings = settings;
  }

  get settings(): Settings {
    if (typeof this.#settings === "function") this.#settings = this.#settings();
    return this.#settings;
  }

  /** Runs code, and all that it starts, as part of this program. */
  enter<T>(action: () => T): T {
    // Async context slows every promise in the process, and the main script can do without.
    if (this === processState.ambient && !processState.context.getStore()) return action();
    return processState.context.run({ graph: this, insideApply: false }, action);
  }

  /** Whether the program, or a component's `initialize`, may still be declaring resources. */
  get isOpen(): boolean {
    return !this.sealed || this.initializations.length > 0;
  }

  /** Resolves once every component has finished its `initialize`, and rejects if one fails. */
  async initialized(): Promise<void> {
    try {
      // An initialization that is awaited here may add more.
      for (const initialization of this.initializations)
        await awaitProgram(initialization, "A component's initialize()");
    } finally {
      this.initializations.length = 0;
    }
  }

  log(message: LogMessage): void {
    if (this.#listener) this.#listener(message);
    else this.#messages.push(message);
  }

  warnOnce(message: string, resource?: Declaration): void {
    this.sayOnce(message, "warning", resource);
  }

  sayOnce(message: string, severity: LogMessage["severity"] = "info", resource?: Declaration): void {
    if (this.#warned.has(message)) return;
    this.#warned.add(message);
    this.log({ severity, message, resource });
  }

  /** Delivers the messages so far, and all later ones. */
  listen(listener: (message: LogMessage) => void): void {
    this.#listener = listener;
    this.#messages.splice(0).forEach(listener);
  }
}

const NO_SETTINGS: Settings = { stack: "default", project: "project", dryRun: true, config: () => undefined };

/** The graph of the process's main script. */
export function ambientGraph(): Graph {
  if (processState.ambient) return processState.ambient;
  const graph = (processState.ambient = new Graph(() => processState.ambientSettings?.() ?? NO_SETTINGS));
  processState.onAmbientUse?.();
  return graph;
}

export function currentGraph(): Graph {
  return processState.context.getStore()?.graph ?? ambientGraph();
}

/** The call of an `apply` callback that the running code is part of. */
export function currentInvocation(): Invocation | undefined {
  return processState.context.getStore()?.invocation;
}

/** Lets the command line say how the main script is being run. It is asked only when the program needs to know. */
export function provideAmbientSettings(provider: () => Settings): void {
  processState.ambientSettings = provider;
}

/** Calls back once the main script turns out to be a program: when it first declares something, or reads its config. */
export function onAmbientUse(listener: () => void): void {
  if (processState.ambient) listener();
  else processState.onAmbientUse = listener;
}
