import { setTimeout as sleep } from "node:timers/promises";
import { Stack, type Result, type StackEvent, type StackOptions } from "keelson";
import { kubectl, testCluster, testKubeconfig, uniqueName } from "./sandbox";

export * from "./sandbox";

/** A stack with a name and a namespace of its own, whose program a test can change between runs. */
export async function testStack(options: Partial<StackOptions> = {}) {
  const name = options.name ?? uniqueName("stack");
  const namespace = options.namespace ?? (await createNamespace(name));
  const events: StackEvent[] = [];
  const settings = {
    name,
    namespace,
    kubeconfig: testKubeconfig(),
    onEvent: (event) => events.push(event),
    ...options,
  };
  return {
    name,
    namespace,
    events,
    /** The stack, with this program. */
    with: (program: () => unknown = () => {}, more: Partial<StackOptions> = {}) =>
      new Stack({ ...settings, program, ...more }),
    /** One of the objects in the stack's namespace, or undefined. */
    get: (kind: string, objectName: string) => liveObject(kind, objectName, namespace),
    kubectl: (args: string[], input?: string) => kubectl(["--namespace", namespace, ...args], { input }),
  };
}

let shared: ReturnType<typeof testCluster> | undefined;
const cluster = () => (shared ??= testCluster());
afterAll(async () => (await shared)?.close());

async function resourceOf(kind: string) {
  const { discovery } = await cluster();
  const find = async () => (await discovery.all()).resources.find((resource) => resource.kind === kind);
  return (await find()) ?? (discovery.invalidate(), find());
}

export async function createNamespace(name = uniqueName("ns")): Promise<string> {
  await (
    await cluster()
  ).create({ resource: (await resourceOf("Namespace"))! }, { apiVersion: "v1", kind: "Namespace", metadata: { name } });
  return name;
}

/** The live object with its `managedFields`, or undefined. */
export async function liveObject(kind: string, name: string, namespace?: string): Promise<any> {
  const resource = await resourceOf(kind);
  return resource && (await cluster()).get({ resource, name, namespace: resource.namespaced ? namespace : undefined });
}

/** Polls until `look` gives something truthy, and returns that. */
export async function until<T>(look: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 100_000; Date.now() < deadline; await sleep(50)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`It never came true: ${look.toString()}`);
}

/** Fails the test with the run's errors, unless it succeeded. */
export async function ok<T extends Result>(run: Promise<T>): Promise<T> {
  const result = await run;
  expect(result.errors).toEqual([]);
  expect(result.ok).toBe(true);
  return result;
}

/** The errors of a run that must fail, as one text. */
export async function failure(run: Promise<Result>): Promise<string> {
  const result = await run;
  expect(result.ok).toBe(false);
  return result.errors.join("\n");
}

/** The steps that change something, as `op Kind/name`, sorted. */
export function changes({ steps }: Result): string[] {
  return steps
    .filter(({ op }) => op !== "same")
    .map(({ op, kind, name }) => `${op} ${kind}/${name}`)
    .sort();
}

export const IMAGE = "localhost/busybox:1";

/** The spec of a Deployment, StatefulSet or DaemonSet with one container. */
export function workload(app: string, container: object = {}, spec: object = {}): any {
  const labels = { app };
  const pod = { terminationGracePeriodSeconds: 1, containers: [{ name: app, image: IMAGE, ...container }] };
  return { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod }, ...spec };
}
