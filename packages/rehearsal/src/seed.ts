import { ApiError, type KubeObject } from "@keelson/cluster";
import { type Fields, getPath } from "@keelson/core";
import { type Copier, type Name, nameOf } from "./copier";
import { until } from "./until";

const ADMISSION = "admissionregistration.k8s.io/v1";
const MOST_NODES = 100;

async function copyDefinitions(copier: Copier): Promise<void> {
  const { sandbox } = copier;
  const type = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
  const copied = await copier.copyAll(type);
  const resource = await sandbox.discovery.find(type.apiVersion, type.kind);
  if (!resource || !copied?.length) return;
  const wanted = copied
    .filter((crd) => (getPath(crd, ["spec", "versions"]) as Fields[]).some(({ served }) => served))
    .map(({ metadata }) => metadata.name);
  const made = new Set((await sandbox.list({ resource }, { metadataOnly: true })).map(({ metadata }) => metadata.name));
  await until(async () => {
    sandbox.discovery.invalidate();
    const served = new Set((await sandbox.discovery.all()).resources.map(({ plural, group }) => `${plural}.${group}`));
    return wanted.every((name) => served.has(name) || !made.has(name));
  }, 20_000);
}

/** Copies the StorageClasses. The sandbox's own class would hide that the cluster has no default. */
async function copyStorageClasses(copier: Copier): Promise<void> {
  const type = { apiVersion: "storage.k8s.io/v1", kind: "StorageClass" };
  const [classes, resource] = await Promise.all([
    copier.list(type),
    copier.sandbox.discovery.find(type.apiVersion, type.kind),
  ]);
  if (classes && resource) await copier.sandbox.delete({ resource, name: "standard" });
  await copier.copyAll(type);
}

/** Copies the Nodes with their labels, taints and sizes. The sandbox's own Node takes the shape of the first. */
async function copyNodes(copier: Copier): Promise<void> {
  const { sandbox, skip } = copier;
  const resource = (await sandbox.discovery.find("v1", "Node"))!;
  const [[own], nodes] = await Promise.all([
    sandbox.list({ resource }),
    copier.list({ apiVersion: "v1", kind: "Node" }),
  ]);
  if (!own || !nodes?.length) return void (nodes && skip("whether pods fit a node, since the cluster has none"));
  const shape = (node: KubeObject): string =>
    JSON.stringify([getPath(node, ["spec", "taints"]), getPath(node, ["status", "capacity"])]);
  const oneOfEach = new Map(nodes.map((node) => [shape(node), node])).values();
  const chosen = [
    ...new Set([...nodes.filter(({ metadata }) => metadata.name === own.metadata.name), ...oneOfEach, ...nodes]),
  ].slice(0, MOST_NODES);
  if (nodes.length > chosen.length) skip(`all but ${MOST_NODES} of the ${nodes.length} nodes`);
  const reshape = async (node: KubeObject, index: number): Promise<void> => {
    const address = { resource, name: index === 0 ? own.metadata.name : node.metadata.name };
    const { capacity, allocatable } = node.status as Fields;
    const { taints = null, unschedulable = null } = (node.spec ?? {}) as Fields;
    const status = { ...(own.status as Fields), capacity, allocatable };
    const { labels, annotations } = node.metadata;
    if (index > 0)
      await sandbox.create(address, { apiVersion: "v1", kind: "Node", metadata: { name: address.name }, status });
    const dropped = Object.fromEntries(Object.keys(own.metadata.labels ?? {}).map((key) => [key, null]));
    await sandbox.patch(address, {
      metadata: { labels: { ...dropped, ...labels }, annotations },
      spec: { taints, unschedulable },
    });
    await sandbox.patch(address, [{ op: "replace", path: "/status", value: status }], { subresource: "status" });
  };
  await Promise.all(chosen.map(reshape));
}

/** Waits for the copied workloads, so that a rollout is judged beside the pods that run already. */
async function awaitWorkloads({ sandbox }: Copier, originals: readonly (KubeObject | undefined)[]): Promise<void> {
  const count = (workload: KubeObject | undefined, field: string): number =>
    (getPath(workload, ["status", field]) as number | undefined) ?? 0;
  const running = (workload: KubeObject | undefined): number =>
    count(workload, "readyReplicas") + count(workload, "numberReady");
  const workloads = originals.filter((one): one is KubeObject => running(one) > 0 && one?.apiVersion === "apps/v1");
  const kinds = [...new Set(workloads.map(({ kind }) => kind))];
  await until(async () => {
    const lists = kinds.map(async (kind) =>
      sandbox.list({ resource: (await sandbox.discovery.find("apps/v1", kind))! }),
    );
    const copies = new Map((await Promise.all(lists)).flat().map((copy) => [JSON.stringify(nameOf(copy)), copy]));
    return workloads.every((original) => {
      const copy = copies.get(JSON.stringify(nameOf(original)));
      return !copy || running(copy) >= Math.min(running(original), count(copy, "desiredNumberScheduled") || Infinity);
    });
  }, 20_000);
}

/**
 * Waits until the server enforces the copied admission policies. A probe policy, added last, refuses a certain dry run
 * once it does.
 */
async function awaitAdmissionPolicies({ sandbox }: Copier): Promise<void> {
  const name = "keelson-rehearsal";
  const resourceRules = [
    { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["configmaps"], resourceNames: [name] },
  ];
  const create = async (apiVersion: string, kind: string, fields: object, dryRun = false): Promise<unknown> => {
    const resource = (await sandbox.discovery.find(apiVersion, kind))!;
    return sandbox.create(
      { resource, namespace: resource.namespaced ? "default" : undefined },
      { apiVersion, kind, metadata: { name }, ...fields },
      { dryRun },
    );
  };
  await create(ADMISSION, "ValidatingAdmissionPolicy", {
    spec: { matchConstraints: { resourceRules }, validations: [{ expression: "false" }] },
  });
  await create(ADMISSION, "ValidatingAdmissionPolicyBinding", {
    spec: { policyName: name, validationActions: ["Deny"] },
  });
  // Another admission policy may be the one that refuses.
  await until(
    () =>
      create("v1", "ConfigMap", {}, true).then(
        () => false,
        (error: unknown) => error instanceof ApiError,
      ),
    15_000,
  );
}

async function copyPolicies(copier: Copier): Promise<void> {
  const kinds = ["ValidatingAdmissionPolicy", "MutatingAdmissionPolicy"].map((kind) => ({
    apiVersion: ADMISSION,
    kind,
  }));
  const policies = (await Promise.all(kinds.map((type) => copier.list(type)))).flatMap((list) => list ?? []);
  if (policies.length === 0) return;
  const bindings = (
    await Promise.all(kinds.map((type) => copier.list({ ...type, kind: `${type.kind}Binding` })))
  ).flatMap((list) => list ?? []);
  const copyParameters = async (binding: KubeObject): Promise<unknown> => {
    const policy = policies.find(({ metadata }) => metadata.name === getPath(binding, ["spec", "policyName"]));
    const type = getPath(policy, ["spec", "paramKind"]) as Pick<Name, "apiVersion" | "kind"> | undefined;
    return (
      type &&
      copier.copyAll(type, { namespace: getPath(binding, ["spec", "paramRef", "namespace"]) as string | undefined })
    );
  };
  await Promise.all(bindings.map(copyParameters));
  await Promise.all([...policies, ...bindings].map((object) => copier.copy(nameOf(object), object)));
  if (await copier.sandbox.discovery.find(ADMISSION, "ValidatingAdmissionPolicy")) await awaitAdmissionPolicies(copier);
}

async function noteWebhooks(copier: Copier): Promise<void> {
  const lists = ["Validating", "Mutating"].map((sort) =>
    copier.list({ apiVersion: ADMISSION, kind: `${sort}WebhookConfiguration` }),
  );
  const names = [
    ...new Set((await Promise.all(lists)).flatMap((list) => list ?? []).map(({ metadata }) => metadata.name)),
  ];
  if (names.length > 0) copier.skip(`the webhooks of ${names.join(", ")}`);
}

/**
 * Copies what bears on any run, and the stack's own objects. Admission policies come last, since older objects may
 * break them.
 */
export async function seed(copier: Copier, own: readonly Name[]): Promise<void> {
  const classes = [
    { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass" },
    { apiVersion: "networking.k8s.io/v1", kind: "IngressClass" },
  ];
  await Promise.all([
    copyDefinitions(copier),
    copyStorageClasses(copier),
    copyNodes(copier),
    noteWebhooks(copier),
    ...classes.map((type) => copier.copyAll(type)),
  ]);
  const originals = await Promise.all(own.map((name) => copier.copy(name)));
  await Promise.all(own.map((name) => copier.copyWithReferences(name)));
  await awaitWorkloads(copier, originals);
  await copyPolicies(copier);
}
