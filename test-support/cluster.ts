import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Cluster, connect } from "@keelson/cluster";
import { editKubeconfig, testKubeconfig } from "./scratch";

export { testKubeconfig };

const opened: Cluster[] = [];
(globalThis as { afterAll?: (hook: () => void) => void }).afterAll?.(() =>
  opened.forEach((cluster) => cluster.close()),
);

/** A new connection to the test cluster. It is closed when the test file ends. */
export async function testCluster(): Promise<Cluster> {
  const cluster = await connect({ kubeconfig: testKubeconfig() });
  opened.push(cluster);
  return cluster;
}

/** A name that no other test uses. */
export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString("hex")}`;
}

interface PolicyRule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
  resourceNames?: string[];
}

/** The path of a kubeconfig whose user has only these permissions, in this namespace, which is created if need be. */
export async function limitedUser(namespace: string, rules: PolicyRule[]): Promise<string> {
  const cluster = await testCluster();
  const post = (path: string, body: object) => cluster.request<any>({ method: "POST", path, body });
  const metadata = { name: uniqueName("limited") };
  const [core, rbac] = ["/api/v1", "/apis/rbac.authorization.k8s.io/v1"].map((api) => `${api}/namespaces/${namespace}`);
  await post("/api/v1/namespaces", { metadata: { name: namespace } }).catch((error) => {
    if (error.status !== 409) throw error;
  });
  await post(`${core}/serviceaccounts`, { metadata });
  await post(`${rbac}/roles`, { metadata, rules });
  const subjects = [{ kind: "ServiceAccount", namespace, ...metadata }];
  await post(`${rbac}/rolebindings`, { metadata, subjects, roleRef: { kind: "Role", ...metadata } });
  const { status } = await post(`${core}/serviceaccounts/${metadata.name}/token`, { spec: {} });

  // The authorizer learns of the binding a moment after it is stored.
  for (const { apiGroups, resources, verbs, resourceNames } of rules.slice(0, 1)) {
    const [resource, subresource] = resources[0]!.split("/");
    const resourceAttributes = {
      namespace,
      group: apiGroups[0],
      resource,
      subresource,
      verb: verbs[0],
      name: resourceNames?.[0],
    };
    const spec = { user: `system:serviceaccount:${namespace}:${metadata.name}`, resourceAttributes };
    while (!(await post("/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status.allowed)
      await sleep(20);
  }
  return editKubeconfig(cluster, (entries) => {
    entries.user = { token: status.token };
    entries.context.namespace = namespace;
  });
}
