import { ConfigMap, Deployment, Job, type Result, Role, RoleBinding, Service, Stack, StatefulSet } from "keelson";
import {
  NO_WAIT,
  customKind,
  declare,
  failure,
  jobSpec,
  limitedUser,
  ok,
  other,
  testStack,
  uniqueName,
  until,
  workload,
} from "@test-support/objects";
import { api, proxy } from "@test-support/state";

const effects = ({ steps }: Result) =>
  steps.flatMap(({ kind, effects = [] }) => effects.map(({ message }) => `${kind}: ${message}`));
const list = async (namespace: string, plural: string) =>
  (await api("GET", `/api/v1/namespaces/${namespace}/${plural}`)).items as any[];
const ports = [{ port: 80 }];

test.concurrent("the pods that are said to restart do, and those of a Recreate only after all are gone", async () => {
  const stack = await testStack();
  const program = (version: string) => () => {
    new Deployment("web", {
      spec: workload("web", { args: [version] }, { replicas: 2, strategy: { type: "Recreate" } }),
    });
    new StatefulSet("db", {
      spec: workload(
        "db",
        { args: [version] },
        { replicas: 2, serviceName: "db", updateStrategy: { rollingUpdate: { partition: 1 } } },
      ),
    });
  };
  await ok(stack.with(program("1")).up());
  const before = (await list(stack.namespace, "pods")).map(({ metadata }) => metadata.uid);
  expect(effects(await ok(stack.with(program("2")).up())).sort()).toEqual([
    "Deployment: no pod runs for a moment: its strategy is Recreate",
    "Deployment: restarts 2 pods",
    "StatefulSet: restarts 1 pod",
  ]);
  expect((await list(stack.namespace, "pods")).filter(({ metadata }) => !before.includes(metadata.uid))).toHaveLength(
    3,
  );
  const scalings = await until(async () => {
    const events = (await list(stack.namespace, "events")).filter(({ reason }) => reason === "ScalingReplicaSet");
    return events.length === 3
      ? events.sort((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion)
      : undefined;
  });
  expect(scalings.map(({ message }) => /to (\d)/.exec(message)![1])).toEqual(["2", "0", "2"]);

  const route = await proxy();
  await ok(stack.with(program("2"), { kubeconfig: route.kubeconfig }).preview());
  expect(route.requests.filter(({ method, url }) => method !== "GET" || /pods|quotas/.test(url))).toEqual([]);
});

const cpu = (amount: string) => ({ resources: { requests: { cpu: amount }, limits: { cpu: amount } } });

test.concurrent.each<[string, any, object, string]>([
  [
    "Pod Security",
    { "pod-security.kubernetes.io/enforce": "baseline" },
    { securityContext: { privileged: true } },
    "violates PodSecurity",
  ],
  [
    "a LimitRange",
    { kind: "LimitRange", spec: { limits: [{ type: "Container", max: { cpu: "1" } }] } },
    cpu("2"),
    "maximum cpu usage",
  ],
  [
    "a quota without room for the surge",
    { kind: "ResourceQuota", spec: { hard: { pods: "1" } } },
    { args: ["2"] },
    "quota",
  ],
])("pods that %s refuses stop the plan, and are refused indeed", async (_, guard, container, words) => {
  const stack = await testStack();
  const program = (own: object) => () => new Deployment("web", { spec: workload("web", own, { replicas: 1 }) });
  await ok(stack.with(program({})).up());
  if (guard.kind) await other(stack).create({ ...guard, metadata: { name: "guard" } });
  else await other(stack).patch("Namespace", stack.namespace, { metadata: { labels: guard } });
  await until(async () => !(await stack.with(program(container)).preview()).ok);
  expect(await failure(stack.with(program(container)).up())).toContain(words);
  expect((await stack.get("Deployment", "web")).metadata.generation).toBe(1);

  await other(stack).patch("Deployment", "web", { spec: workload("web", container) });
  const refusal = await until(async () =>
    (await list(stack.namespace, "events")).find(({ reason }) => reason === "FailedCreate"),
  );
  expect(refusal.message).toContain(words);
});

test.concurrent("a Service loses the backends and the address that it is said to", async () => {
  const stack = await testStack();
  const program = (app: string, clusterIP?: string) => () => {
    new Deployment("web", { spec: workload("web") });
    new Service("web", { spec: { selector: { app }, ports } });
    new Service("inner", { spec: { selector: { app: "web" }, ports, clusterIP } });
  };
  await ok(stack.with(program("web")).up());
  const { clusterIP } = (await stack.get("Service", "inner")).spec;
  const result = await ok(stack.with(program("wbe", "None")).up(NO_WAIT));
  expect(effects(result).sort()).toEqual([
    `Service: it loses its address: ${clusterIP}`,
    "Service: it loses its last backend: no pod matches the new selector",
  ]);
  expect(result.warnings.filter((text) => text.includes("It loses"))).toHaveLength(2);
  await until(async () => !(await stack.get("Endpoints", "web")).subsets);
  expect((await stack.get("Service", "inner")).spec.clusterIP).toBe("None");
});

test.concurrent("a ConfigMap that goes under somebody's Job is named, and the Job's next pod can't start", async () => {
  const stack = await testStack();
  await ok(stack.with(() => void [new ConfigMap("flags"), new ConfigMap("kept")]).up());
  const spec = jobSpec("true", {}, { suspend: true });
  spec.template.spec.containers[0].envFrom = [{ configMapRef: { name: "flags" } }];
  await other(stack).create({ kind: "Job", metadata: { name: "nightly" }, spec });
  expect(effects(await ok(stack.with(() => new ConfigMap("kept")).up()))).toEqual([
    "ConfigMap: it is still used by Job nightly",
  ]);
  await other(stack).patch("Job", "nightly", { spec: { suspend: false } });
  await until(async () => JSON.stringify(await list(stack.namespace, "pods")).includes("CreateContainerConfigError"));
});

test.concurrent("a permission that is said to be granted is, and a field that is said to be dropped is", async () => {
  const stack = await testStack();
  const things = (fields: string[]) => {
    const spec = { type: "object", properties: Object.fromEntries(fields.map((field) => [field, { type: "string" }])) };
    return { openAPIV3Schema: { type: "object", properties: { spec } } };
  };
  const { definition, instance, kind } = customKind();
  const program = (verbs: string[], fields: string[]) => () => {
    new Role("reader", { rules: [{ apiGroups: [""], resources: ["secrets"], verbs }] });
    new RoleBinding("reader", {
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "reader" },
      subjects: [{ kind: "User", name: "ann" }],
    });
    declare({
      ...definition,
      spec: { ...definition.spec, versions: [{ ...definition.spec.versions[0], schema: things(fields) }] },
    });
  };
  await ok(stack.with(program(["create"], ["a", "b"])).up());
  await other(stack).create(instance("one", { a: "1", b: "2" }));
  expect(effects(await ok(stack.with(program(["create", "list"], ["a"])).up({ allowDataLoss: true }))).sort()).toEqual([
    `CustomResourceDefinition: it drops the field spec.b, and its value in 1 instance: ${stack.namespace}/one`,
    "Role: grants User ann: list on secrets",
  ]);
  const spec = { user: "ann", resourceAttributes: { namespace: stack.namespace, verb: "list", resource: "secrets" } };
  await until(
    async () => (await api("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status.allowed,
  );
  await until(async () => (await stack.get(kind, "one")).spec.b === undefined);
});

test.concurrent("all the permissions that a run lacks are named at once, before its first write", async () => {
  const namespace = uniqueName("lacking");
  const kubeconfig = await limitedUser(namespace, [
    { apiGroups: ["", "coordination.k8s.io"], resources: ["secrets", "leases"], verbs: ["*"] },
    { apiGroups: [""], resources: ["configmaps"], verbs: ["get", "create", "patch"] },
    { apiGroups: ["", "batch"], resources: ["services", "jobs"], verbs: ["get"] },
  ]);
  const stack = (program: () => unknown) => new Stack({ name: "lacking", kubeconfig, program });
  await ok(stack(() => new ConfigMap("old")).up());
  const errors = await failure(
    stack(
      () => void [new ConfigMap("new"), new Service("web", { spec: { ports } }), new Job("once", { spec: jobSpec() })],
    ).up(),
  );
  for (const lacking of ["delete configmaps", "create, patch services", "create, patch jobs.batch"])
    expect(errors).toContain(`${lacking} in ${namespace}`);
  expect((await list(namespace, "configmaps")).map(({ metadata }) => metadata.name)).not.toContain("new");
});

test.concurrent.each([
  ["a name of 54 characters", "d".repeat(54), {}, "a name of at most 52 characters"],
  ["a mount without a volume", "db", { volumeMounts: [{ name: "data", mountPath: "/data" }] }, 'Not found: "data"'],
])("a StatefulSet with %s is refused, though only its controller would be", async (_, name, container, words) => {
  const stack = await testStack();
  const result = await stack
    .with(() => new StatefulSet(name, { spec: workload("db", container, { serviceName: "db" }) }))
    .up();
  expect(result.errors.join()).toContain(words);
  expect(await stack.get("StatefulSet", name)).toBeUndefined();
});
