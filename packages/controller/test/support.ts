import { connect } from "@keelson/cluster";
import { editKubeconfig, stateful, testKubeconfig, until } from "@test-support/state";
import { runController } from "../src/controller";
import { type Installation, controllerManifests } from "../src/manifests";

export * from "@test-support/state";
export { NO_WAIT, other } from "@test-support/objects";

export const REPAIR = { mode: "repair", serviceAccount: "deployer" } as const;

async function asAdministrator<T>(
  kubeconfig: string,
  work: (cluster: Awaited<ReturnType<typeof connect>>) => Promise<T>,
) {
  const cluster = await connect({ kubeconfig });
  return work(cluster).finally(() => cluster.close());
}

/** Applies objects, and waits until the authorizer lets an account do something. */
export function grant(objects: any[], account: string, attributes: object, kubeconfig = testKubeconfig()) {
  return asAdministrator(kubeconfig, async (cluster) => {
    for (const object of objects) {
      const resource = (await cluster.discovery.find(object.apiVersion, object.kind))!;
      await cluster.apply({ resource, ...object.metadata }, object, { fieldManager: "test", force: true });
    }
    const body = { spec: { user: `system:serviceaccount:${account}`, resourceAttributes: attributes } };
    const path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
    await until(async () => (await cluster.request<any>({ method: "POST", path, body })).status.allowed);
  });
}

/** Gives the account `deployer` of one namespace a cluster role in another or, without one, everywhere. */
export function bindDeployer(home: string, role: string, namespace: string | undefined, kubeconfig?: string) {
  const binding = {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: namespace ? "RoleBinding" : "ClusterRoleBinding",
    metadata: { name: `${home}-${role}`, namespace },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role },
    subjects: [{ kind: "ServiceAccount", name: "deployer", namespace: home }],
  };
  return grant([binding], `${home}:deployer`, { namespace, verb: "get", resource: "configmaps" }, kubeconfig);
}

/** The path of a kubeconfig whose user has just the rights that `install` gives. */
export async function controllerUser(installation: Installation, kubeconfig = testKubeconfig()): Promise<string> {
  const { namespace } = installation;
  const objects = controllerManifests(installation, new Map()).filter(({ kind }) => /Account|Role/.test(kind));
  const { name } = objects[0].metadata;
  await grant(
    objects,
    `${namespace}:${name}`,
    { namespace, verb: "create", group: "coordination.k8s.io", resource: "leases" },
    kubeconfig,
  );
  return asAdministrator(kubeconfig, async (cluster) => {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
    const { status } = await cluster.request<any>({ method: "POST", path, body: { spec: {} } });
    return editKubeconfig(cluster, (entries) => (entries.user = { token: status.token }));
  });
}

const running: (() => Promise<void>)[] = [];
afterAll(() => Promise.all(running.map((stop) => stop())));

/** Runs a controller in this process, until the test file ends. */
export async function startController(kubeconfig: string, scope: Omit<Installation, "stack">) {
  const [lines, ending] = [[] as string[], new AbortController()];
  const ended = runController({
    ...scope,
    kubeconfig,
    signal: ending.signal,
    host: "127.0.0.1",
    port: 0,
    log: (line) => lines.push(line),
  });
  const stop = () => (ending.abort(), ended);
  running.push(stop);
  const says = (pattern: RegExp) =>
    until(() => lines.find((line) => pattern.test(line))).catch(() =>
      Promise.reject(new Error(`No ${pattern} in:\n${lines.join("\n")}`)),
    );
  const url = /http:\S+(?=\/metrics)/.exec(await says(/http:/))![0];
  await Promise.race([says(/Leading|Standing by/), ended]);
  const metrics = async () => (await fetch(`${url}/metrics`)).text();
  /** The sum of a metric's samples that have a label's text. */
  const metric = async (name: string, label = "") => {
    const samples = (await metrics())
      .split("\n")
      .filter((line) => line.split(/[{ ]/)[0] === name && line.includes(label));
    return samples.length > 0 ? samples.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0) : undefined;
  };
  const idle = () => until(async () => (await metric("keelson_controller_busy_stacks")) === 0);
  return { lines, url, says, metrics, metric, idle, stop };
}

/** A stack that has opted in, whose account is the administrator of its namespace, and the means to start its controller. */
export async function reconciled(
  reconcile: object = {},
  { role = "admin", ...scope }: Partial<Installation> & { role?: string } = {},
) {
  const stack = await stateful({ reconcile: { ...REPAIR, ...reconcile } });
  const { namespace } = stack;
  const installation = { namespace, stack: "default", watchNamespaces: [namespace], ...scope };
  const [kubeconfig] = await Promise.all([controllerUser(installation), bindDeployer(namespace, role, namespace)]);
  return {
    ...stack,
    kubeconfig,
    /** Resolves once the controller has had its first look. */
    async start(through = kubeconfig) {
      const controller = await startController(through, installation);
      await controller.idle();
      return controller;
    },
    /** The controller's Events, as `Reason Kind/name`. */
    async events(): Promise<string[]> {
      const { items } = JSON.parse(
        await stack.kubectl(["get", "events", "--field-selector=source=keelson-controller", "-o", "json"]),
      );
      return items
        .map(
          ({ reason, involvedObject: { kind, name } }) =>
            `${reason} ${kind}/${name.replace(stack.owner.stateName, "summary")}`,
        )
        .sort();
    },
  };
}
