/* eslint-disable @typescript-eslint/no-explicit-any */
import { configValue } from "./config";
import { getDeclaration } from "./declare";
import { KeelsonError } from "./errors";
import { type LogMessage, currentGraph, currentInvocation } from "./graph";
import { computedTokens } from "./masking/computed";
import type * as mocks from "./mocks";
import { setMocks } from "./mocks";
import type { ReadinessRule, ResourceTransform, ResourceTransformation } from "./options";
import type { Resource } from "./resource";

/** The environment that is being deployed: the value of `--stack`. */
export function getStack(): string {
  return currentGraph().settings.stack;
}

/** The program's name. Before `run({ name })` is called, it is the name that the program would have without it. */
export function getProject(): string {
  const graph = currentGraph();
  return (graph.projectAsked = graph.settings.project);
}

/** `organization`, as in Pulumi without an account, unless `--stack` names another. A StackReference ignores it. */
export function getOrganization(): string {
  return currentGraph().settings.organization ?? "organization";
}

/** The folder of the project's `Pulumi.yaml`, else the working directory. */
export function getRootDirectory(): string {
  return currentGraph().settings.rootDirectory ?? process.cwd();
}

function getConfig(key: string): string | undefined {
  const found = configValue(key);
  if (found?.secret)
    throw new KeelsonError(
      `The config value ${key} is stored encrypted, and runtime.getConfig and allConfig would give it as plain text. Read it with Config.requireSecret.`,
    );
  const value = found?.value;
  return value === undefined || typeof value === "string" ? value : JSON.stringify(value);
}

const logger =
  (severity: LogMessage["severity"]) =>
  (message: string, resource?: Resource, _streamId?: number, _ephemeral?: boolean): Promise<void> => {
    const secrets = currentInvocation()?.secrets ?? [];
    if (secrets.length > 0) currentGraph().secrets.push(computedTokens(String(message), secrets));
    currentGraph().log({ severity, message: String(message), resource: getDeclaration(resource) });
    return Promise.resolve();
  };

/** Messages that are shown with the run's own. `error` also fails the run. */
export const log = {
  /** Logs a message that is shown with `--verbose`. */
  debug: logger("debug"),
  /** Logs a message that is shown at once. */
  info: logger("info"),
  /** Logs a warning, which is also listed under `warnings` in the result. */
  warn: logger("warning"),
  /** Logs an error, which fails the run. */
  error: logger("error"),
};

function registerResourceTransform(transform: ResourceTransform): void {
  const graph = currentGraph();
  graph.transforms = [...graph.transforms, transform];
}

/** Settings of the whole program. */
export const runtime = {
  /** True in a preview, and in the offline commands. */
  isDryRun: (): boolean => currentGraph().settings.dryRun,
  /** Applies a transformation to every resource that is created from now on. */
  registerStackTransformation(transformation: ResourceTransformation): void {
    currentGraph().transformations.push(transformation);
  },
  /** Applies a transform to every resource that is created from now on. */
  registerResourceTransform,
  /** The same as `registerResourceTransform`. */
  registerStackTransform: registerResourceTransform,
  /** The text of a config value, by its `namespace:key`. One that is stored encrypted is an error. */
  getConfig,
  /** All that the stack's files and flags set, by `namespace:key`. */
  allConfig(): Record<string, string> {
    const { settings, ownConfig } = currentGraph();
    const keys = [...(settings.configKeys?.() ?? []), ...ownConfig.keys()];
    return Object.fromEntries(keys.map((key) => [key, getConfig(key)]).filter(([, value]) => value !== undefined));
  },
  /** Whether a config value is stored encrypted. */
  isConfigSecret: (key: string): boolean => configValue(key)?.secret === true,
  /** Sets a config value for the rest of this run. */
  setConfig: (key: string, value: string): void => void currentGraph().ownConfig.set(key, value),
  /** Sets several config values for the rest of this run. */
  setAllConfig(values: Record<string, string>, secretKeys: string[] = []): void {
    for (const [key, value] of Object.entries(values)) runtime.setConfig(key, value);
    currentGraph().secrets.push(...secretKeys.flatMap((key) => values[key] ?? []));
  },
  /** Generated SDKs call this. There is nothing to do, since resources never leave the process. */
  registerResourceModule(_pkg: string, _module: string, _constructors: object): void {},
  /** Generated SDKs call this for their provider. It does nothing. */
  registerResourcePackage(_pkg: string, _constructors: object): void {},
  /** Answers for the cluster in a unit test that was written for Pulumi. A new test is simpler with `render`. */
  setMocks: setMocks as (...given: Parameters<typeof setMocks>) => ReturnType<typeof setMocks>,
};

/**
 * Sets when objects of a kind are ready, for the whole program. A resource's `waitUntil` still comes first.
 * @param kind `Certificate`, `cert-manager.io/Certificate` or `cert-manager.io/v1/Certificate`; `*` for every other custom kind
 */
export function defineReadiness<T = any>(
  kind: string | { apiVersion: string; kind: string },
  rule: ReadinessRule<T>,
): void {
  currentGraph().readinessRules.set(typeof kind === "string" ? kind : `${kind.apiVersion}/${kind.kind}`, rule);
}

// eslint-disable-next-line @typescript-eslint/no-namespace -- Pulumi's tests name these types through `runtime`.
export declare namespace runtime {
  /** What answers for the cluster in `setMocks`. */
  export type Mocks = mocks.Mocks;
  /** What `newResource` is told of a resource. */
  export type MockResourceArgs = mocks.MockResourceArgs;
  /** The ID and the fields that `newResource` gives a resource. */
  export type MockResourceResult = mocks.MockResourceResult;
  /** What `call` is told of a provider's function. */
  export type MockCallArgs = mocks.MockCallArgs;
  /** What `call` returns. */
  export type MockCallResult = mocks.MockCallResult;
}
