import { CustomResource, type Result } from "keelson";
import { IMAGE, changes, ok, testCluster, testStack, uniqueName, until, workload } from "./stacks";

export * from "./stacks";

export type TestStack = Awaited<ReturnType<typeof testStack>>;

/** Most tests here are about objects, not their pods. */
export const NO_WAIT = { skipAwait: true };

let connection: ReturnType<typeof testCluster> | undefined;

/** Somebody else's hand on the cluster, under a field manager of any name. It is much cheaper than starting kubectl. */
export function asManager(fieldManager: string, namespace?: string) {
  const locate = async (kind: string, name: string, apiVersion?: string) => {
    const cluster = await (connection ??= testCluster());
    const find = async () =>
      (await cluster.discovery.all()).resources.find(
        (one) => one.kind === kind && (apiVersion ?? one.apiVersion) === one.apiVersion,
      );
    const resource = await until(async () => (await find()) ?? cluster.discovery.invalidate());
    return { cluster, address: { resource: resource!, name, namespace: resource!.namespaced ? namespace : undefined } };
  };
  return {
    async create(object: any): Promise<any> {
      const { cluster, address } = await locate(object.kind, object.metadata.name, object.apiVersion);
      return cluster.create(address, { apiVersion: address.resource.apiVersion, ...object }, { fieldManager });
    },
    async apply(object: any): Promise<any> {
      const { cluster, address } = await locate(object.kind, object.metadata.name, object.apiVersion);
      const body = { apiVersion: address.resource.apiVersion, ...object };
      return cluster.apply(address, body, { fieldManager, force: true });
    },
    /** Unlike `kubectl replace`, this adds no resourceVersion, so a controller's write can't make it fail. */
    async replace(object: any): Promise<any> {
      const { cluster, address } = await locate(object.kind, object.metadata.name, object.apiVersion);
      return cluster.put(address, object, { fieldManager });
    },
    async patch(kind: string, name: string, patch: object, subresource?: string): Promise<any> {
      const { cluster, address } = await locate(kind, name);
      return cluster.patch(address, patch, { fieldManager, subresource });
    },
    async delete(kind: string, name: string) {
      const { cluster, address } = await locate(kind, name);
      await cluster.delete(address, { propagationPolicy: "Background" });
    },
  };
}

export const other = ({ namespace }: { namespace: string }, manager = "someone") => asManager(manager, namespace);

/** Declares a manifest as it is. */
export const declare = ({ metadata, ...rest }: any, options?: object) =>
  new CustomResource(metadata.name, { metadata, ...rest }, options);

/** Asserts that a second plan is empty, by the digests and by the server's own word. */
export async function expectSettled(stack: TestStack, program: () => unknown): Promise<void> {
  for (const verify of [false, true]) {
    const { steps } = await ok(stack.with(program).preview({ verify }));
    expect(steps.filter(({ op }) => op !== "same")).toEqual([]);
  }
}

/** Deploys a program, and asserts the steps that it took and that nothing is left to do. */
export async function deploy(stack: TestStack, program: () => unknown, expected?: string[], options: object = NO_WAIT) {
  const result = await ok(stack.with(program).up(options));
  if (expected) expect(changes(result)).toEqual(expected);
  await expectSettled(stack, program);
  return result;
}

/** The changed fields of a result, without the ownership labels. */
export const fieldChanges = ({ steps }: Result) =>
  steps.flatMap(({ changes = [] }) => changes).filter(({ path }) => !/keelson\/(stack|owner)/.test(path));

export const uidOf = async (stack: TestStack, kind: string, name: string) =>
  (await stack.get(kind, name))?.metadata.uid;

export const ownerReference = ({ apiVersion, kind, metadata: { name, uid } }: any) => ({ apiVersion, kind, name, uid });

export const claimSpec = (storage = "1Gi", more: object = {}) => ({
  accessModes: ["ReadWriteOnce"],
  resources: { requests: { storage } },
  ...more,
});

/** A pod template. `play` tells the simulated node what the container would do on a real one. */
export function template(container: object = {}, play: Record<string, string> = {}, spec: object = {}): any {
  const annotations = Object.entries(play).map(([key, value]) => [`sandbox.keelson/${key}`, value]);
  return {
    metadata: { labels: { app: "web" }, annotations: Object.fromEntries(annotations) },
    spec: { terminationGracePeriodSeconds: 1, containers: [{ name: "web", image: IMAGE, ...container }], ...spec },
  };
}

/** The manifest of a Deployment without replicas, with these fields in its container and its pod. */
export function idleDeployment(container: object = {}, pod: object = {}, metadata: object = {}) {
  const spec = workload("web", container, { replicas: 0 });
  Object.assign(spec.template.spec, pod);
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web", ...metadata }, spec };
}

export const jobSpec = (script = "true", play: Record<string, string> = {}, spec: object = {}) => ({
  backoffLimit: 0,
  template: template({ command: ["sh", "-c", script] }, play, { restartPolicy: "Never" }),
  ...spec,
});

/** A CRD for a kind that no other test uses, and a maker of its instances. */
export function customKind(spec: object = {}, version: object = {}) {
  const word = uniqueName("thing").replace("-", "");
  const [kind, group] = [`T${word.slice(1)}`, `${word}.example.com`];
  const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const schema = { openAPIV3Schema: { type: "object", properties: { spec: { ...open, ...spec }, status: open } } };
  const definition = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `things.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural: "things" },
      versions: [{ name: "v1", served: true, storage: true, schema, subresources: { status: {} }, ...version }],
    },
  };
  const instance = (name: string, spec: object = {}, metadata: object = {}) => ({
    apiVersion: `${group}/v1`,
    kind,
    metadata: { name, ...metadata },
    spec,
  });
  return { kind, definition, instance };
}
