/* eslint-disable @typescript-eslint/no-explicit-any -- These are the types that Pulumi's tests are written against. */
import { type Fields, getField, isRecord, mapFields } from "@keelson/data";
import type { Expansion } from "./bodies";
import { isGroup } from "./declare";
import { KeelsonError } from "./errors";
import { type Scope, evaluate } from "./evaluation";
import { type Callback, type ConfigValue, type Declaration, Graph } from "./graph";
import { processState } from "./process-state";
import { type Evaluated, alwaysSecretFields } from "./secrecy";
import { UNKNOWN } from "./unknown";

/** What `Mocks.newResource` is told of a resource. */
export interface MockResourceArgs {
  type: string;
  name: string;
  inputs: any;
  provider?: string;
  /** The id of a resource that is read or imported. */
  id?: string;
  custom?: boolean;
}

export type MockResourceResult = { id: string | undefined; state: Record<string, any> };

export interface MockCallArgs {
  token: string;
  inputs: any;
  provider?: string;
}

export type MockCallResult = Record<string, any>;

/** Stands in for the cluster in a unit test that was written for Pulumi. */
export interface Mocks {
  newResource(args: MockResourceArgs): MockResourceResult | Promise<MockResourceResult>;
  /** Never called: files and charts are read for real, once a test asks for their objects. */
  call?(args: MockCallArgs): MockCallResult | Promise<MockCallResult>;
}

/** Pulumi's mark of a secret, which its mocks see and may return. */
const [SIGNATURE, SECRET] = ["4dabf18193072939515e22adb298388d", "1b47061264138c4ac30d75fd1eb44270"];

function unwrapSecrets(value: unknown, path: string[], secrets: string[][]): unknown {
  if (getField(value, SIGNATURE) === SECRET) {
    secrets.push(path);
    return unwrapSecrets(getField(value, "value"), path, secrets);
  }
  if (Array.isArray(value)) return value.map((item) => unwrapSecrets(item, path, secrets));
  return isRecord(value) ? mapFields(value, (member, key) => unwrapSecrets(member, [...path, key], secrets)) : value;
}

function withoutUndefined(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutUndefined);
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, member]) => (member === undefined ? [] : [[key, withoutUndefined(member)]])),
  );
}

/** What a file or a chart is told when there is neither a cluster nor a state. */
export function offlineExpansion(scope: Scope, warn: Expansion["warn"]): Expansion {
  return {
    resolve: async <T>(input: unknown) => (await evaluate(input, scope)) as Evaluated<T>,
    afterDependencies: async () => {},
    storedRelease: async () => ({ rendering: undefined, lastRevision: 0, installed: false }),
    isReplaced: () => false,
    maskNames: () => {},
    ...{ namespace: "default", installed: false, adopt: false, toFiles: false, warn },
    ...{
      automaticName: undefined,
      inherited: undefined,
      cluster: undefined,
      kubeVersion: undefined,
      signal: undefined,
    },
  };
}

/** Runs a program as Pulumi does under mocks: each resource and each callback as soon as its inputs are there. */
export class MockedRun {
  private readonly states = new Map<Declaration, Promise<{ state: Fields; secrets: string[][] }>>();
  private readonly expansions = new Map<Declaration, Promise<boolean>>();

  private readonly scope: Scope = {
    read: async (declaration, field) => {
      const { state, secrets } = await this.register(declaration);
      const value = getField(state, field) ?? (declaration.graph.settings.dryRun ? UNKNOWN : undefined);
      // Of a StackReference's outputs, each is secret by itself.
      const inner = secrets.filter(([key]) => key === field).map((path) => path.slice(1, field === "outputs" ? 2 : 1));
      return { value, secrets: inner };
    },
    expanded: (declaration) => {
      if (!this.expansions.has(declaration)) this.expansions.set(declaration, this.expand(declaration));
      return this.expansions.get(declaration)!;
    },
  };

  constructor(private readonly mocks: Mocks) {}

  evaluate(input: unknown): Promise<Evaluated> {
    return evaluate(input, this.scope);
  }

  /** A failure is left unhandled, which is how a test runner learns of it. */
  declared(declaration: Declaration): void {
    // The resource's constructor has yet to end.
    queueMicrotask(() => void this.register(declaration));
  }

  applied(callback: Callback): void {
    void evaluate(callback.result, this.scope).catch((error: unknown) =>
      callback.consumed ? undefined : Promise.reject(error),
    );
  }

  private register(declaration: Declaration): Promise<{ state: Fields; secrets: string[][] }> {
    if (!this.states.has(declaration)) this.states.set(declaration, this.ask(declaration));
    return this.states.get(declaration)!;
  }

  private async ask({
    type,
    name,
    props,
    body,
    options,
    qualifiedType,
    graph,
  }: Declaration): Promise<{ state: Fields; secrets: string[][] }> {
    const custom = !isGroup(body) || type.endsWith(":Release");
    const given = await evaluate(custom && body.role !== "read" ? props : {}, this.scope);
    const secretFields = [
      ...given.secrets,
      ...("kind" in body ? alwaysSecretFields(body.apiVersion, body.kind) : []),
    ].map(([key]) => key);
    const inputs = mapFields(withoutUndefined(given.value) as Fields, (value, key) =>
      secretFields.includes(key) ? { [SIGNATURE]: SECRET, value } : value,
    );
    const named = body.role === "read" ? props.id : body.role === "stack-reference" ? props.name : options.import;
    const known = (await evaluate(named, this.scope)).value;
    const { id, state } = await this.mocks.newResource({
      type,
      name,
      inputs,
      custom,
      provider: "",
      id: String(known ?? ""),
    });
    const answer = await evaluate(state, this.scope);
    const secrets = answer.secrets.map((path) => path.map(String));
    const urn = `urn:pulumi:${graph.settings.stack}::${graph.settings.project}::${qualifiedType}::${name}`;
    return { state: { ...(unwrapSecrets(answer.value, [], secrets) as Fields), id, urn }, secrets };
  }

  private async expand(declaration: Declaration): Promise<boolean> {
    const { body, graph } = declaration;
    if (body.role === "deferred")
      await graph.enter(() => body.expand(offlineExpansion(this.scope, (message) => graph.warnOnce(message))));
    return true;
  }
}

/** The config that a Pulumi test sets through the environment. */
function configFromEnvironment(key: string): ConfigValue | undefined {
  const value = getField(JSON.parse(process.env.PULUMI_CONFIG || "{}"), key);
  return value === undefined ? undefined : { value };
}

/** From now on, what this process declares is answered by the mocks, and is never deployed. */
export function setMocks(
  mocks: Mocks,
  project?: string,
  stack?: string,
  preview = false,
  organization?: string,
): Promise<void> {
  const earlier = processState.ambient as Graph | undefined;
  // A run would otherwise find no resources, and delete them all.
  if (earlier?.isDeploying || (processState.context.getStore()?.graph as Graph | undefined)?.isDeploying)
    throw new KeelsonError("runtime.setMocks is for unit tests, and this program is being run by Keelson.");
  const { PULUMI_NODEJS_PROJECT, PULUMI_NODEJS_STACK } = process.env;
  const graph = new Graph({
    project: project ?? PULUMI_NODEJS_PROJECT ?? "project",
    stack: stack ?? PULUMI_NODEJS_STACK ?? "stack",
    dryRun: preview,
    organization,
    config: configFromEnvironment,
  });
  graph.mocked = new MockedRun(mocks);
  for (const [key, value] of earlier?.ownConfig ?? []) graph.ownConfig.set(key, value);
  processState.ambient = graph;
  return Promise.resolve();
}
