import { connect, type ConnectOptions } from "@keelson/cluster";
import { setTimeout as sleep } from "node:timers/promises";
import { type Rule, startProxy, testCluster, testKubeconfig, uniqueName } from "@test-support/sandbox";

const cleanUps: (() => unknown)[] = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

export const afterTest = (cleanUp: () => unknown) => cleanUps.push(cleanUp);

export const configMaps = {
  apiVersion: "v1",
  group: "",
  kind: "ConfigMap",
  plural: "configmaps",
  shortNames: [],
  namespaced: true,
  verbs: [],
};

export async function open(options: ConnectOptions) {
  const cluster = await connect(options);
  afterTest(() => cluster.close());
  return cluster;
}

/** A connection through a proxy that follows the rule. */
export async function proxied(rule?: Rule, options: ConnectOptions = {}) {
  const proxy = await startProxy(testKubeconfig(), rule);
  afterTest(() => proxy.close());
  return { proxy, cluster: await open({ kubeconfig: proxy.kubeconfig, ...options }) };
}

/** ConfigMaps that no other test touches, and a direct way to change them. */
export async function ownConfigMaps(namespace = "default") {
  const admin = await testCluster();
  const id = uniqueName("set");
  const address = (name: string) => ({ resource: configMaps, namespace, name: `${id}-${name}` });
  const object = (name: string, data = {}) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: address(name).name, labels: { id } },
    data,
  });
  return {
    address,
    object,
    selection: { resource: configMaps, namespace, labelSelector: `id=${id}` },
    put: (name: string, data = {}) => admin.apply(address(name), object(name, data), { fieldManager: "test" }),
    remove: (name: string) => admin.delete(address(name)),
  };
}

export async function until(condition: () => unknown) {
  for (const deadline = Date.now() + 60_000; !(await condition()); await sleep(20)) {
    if (Date.now() > deadline) throw new Error(`Never became true: ${condition}`);
  }
}
