import {
  ConfigMap,
  Deployment,
  Job,
  PersistentVolumeClaim,
  Pod,
  ResourceQuota,
  Secret,
  Service,
  ServiceAccount,
  StatefulSet,
} from "keelson";
import {
  type TestStack,
  NO_WAIT,
  changes,
  claimSpec,
  customKind,
  declare,
  deploy,
  failure,
  jobSpec,
  ok,
  other,
  template,
  testStack,
  uidOf,
  until,
  workload,
} from "@test-support/objects";
import { limitedUser, ownerReference } from "@test-support/deployable";

const RBAC = "rbac.authorization.k8s.io";

test.concurrent.each<[string, string, string, (value: string) => object]>([
  ["ConfigMap", "v1", "data", (a) => ({ immutable: true, data: { a } })],
  ["Secret", "v1", "type", (a) => ({ type: `example.com/${a}` })],
  ["RoleBinding", `${RBAC}/v1`, "roleRef", (name) => ({ roleRef: { apiGroup: RBAC, kind: "Role", name } })],
  ["StorageClass", "storage.k8s.io/v1", "parameters", (a) => ({ provisioner: "example.com/disks", parameters: { a } })],
  ["PriorityClass", "scheduling.k8s.io/v1", "value", (a) => ({ value: a.charCodeAt(0) })],
  ["Pod", "v1", "spec.containers", (a) => template({ args: [a] })],
  ["Job", "batch/v1", "spec.template", (a) => ({ spec: jobSpec(a) })],
  ["Deployment", "apps/v1", "spec.selector", (app) => ({ spec: workload(app) })],
  [
    "Service",
    "v1",
    "spec.clusterIPs[0]",
    (a) => ({ spec: { ports: [{ port: 80 }], clusterIP: a === "b" ? "None" : undefined } }),
  ],
])("a %s (%s) is replaced when %s changes", async (kind, apiVersion, field, fields) => {
  const stack = await testStack();
  await until(() => stack.get("ServiceAccount", "default"));
  const program = (value: string) => () =>
    void declare({ ...fields(value), apiVersion, kind, metadata: { name: stack.name } });
  await deploy(stack, program("a"));
  const uid = await uidOf(stack, kind, stack.name);
  const { steps } = await deploy(stack, program("b"));
  expect(steps).toMatchObject([{ op: "replace", verified: true, note: `${field} cannot change` }]);
  expect(await uidOf(stack, kind, stack.name)).not.toBe(uid);
});

/** Asserts that an `up` is refused and leaves the object where it is. Resolves to the errors. */
async function refused(stack: TestStack, kind: string, name: string, program: () => unknown, options: object = {}) {
  const { uid } = (await stack.get(kind, name)).metadata;
  const errors = await failure(stack.with(program).up({ ...NO_WAIT, ...options }));
  const { metadata } = await stack.get(kind, name);
  expect([metadata.uid, metadata.deletionTimestamp]).toEqual([uid, undefined]);
  return errors;
}

test.concurrent("a StatefulSet and a load balancer are replaced only by name", async () => {
  const stack = await testStack();
  const program = (value: string, replaceOnChanges?: string[]) => () => {
    new StatefulSet("db", { spec: workload("db", {}, { replicas: 0, serviceName: value }) }, { replaceOnChanges });
    new Service("lb", {
      spec: { type: "LoadBalancer", loadBalancerClass: `example.com/${value}`, ports: [{ port: 80 }] },
    });
  };
  await deploy(stack, program("a"));
  const errors = await refused(stack, "StatefulSet", "db", program("b"));
  expect(errors).toContain(
    `that stops all its pods. If you mean it, pass --replace StatefulSet/${stack.namespace}/db.`,
  );
  expect(errors).toContain("(spec.serviceName cannot change)");
  expect(await refused(stack, "StatefulSet", "db", program("b", ["spec.volumeClaimTemplates"]))).toContain(
    "stops all its pods",
  );
  expect(errors).toContain("gives up its load balancer and address");
  await deploy(stack, program("b", ["spec.serviceName"]), ["replace Service/lb", "replace StatefulSet/db"], {
    ...NO_WAIT,
    replace: ["Service/lb"],
  });
});

test.concurrent.each(["zone is immutable", "pick one zone for good"])(
  "a custom resource's rule (%s) leads to --replace, never past it",
  async (message) => {
    const stack = await testStack();
    const zone = { type: "string", maxLength: 3, "x-kubernetes-validations": [{ rule: "self == oldSelf", message }] };
    const { kind, definition, instance } = customKind({ properties: { zone } });
    const program = (zone: string) => () => void [declare(definition), declare(instance("t", { zone }))];
    await deploy(stack, program("a"));
    expect(await refused(stack, kind, "t", program("b"))).toContain(`--replace ${kind}/${stack.namespace}/t`);
    expect(await refused(stack, kind, "t", program("long"), { replace: [`${kind}/t`] })).toContain(
      "at most 3 characters",
    );
    await deploy(stack, program("b"), [`replace ${kind}/t`], { replace: [`${kind}/t`] });
  },
);

test.concurrent("a claim grows in place, doesn't shrink, and is replaced only by leave and when unused", async () => {
  const stack = await testStack();
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
  const program =
    (size: string, more = {}, used = false) =>
    () => {
      new PersistentVolumeClaim("data", { spec: claimSpec(size, more) });
      if (used) new Pod("user", template({}, {}, { volumes }));
    };
  const refusedFor = (...args: [() => unknown, object?]) => refused(stack, "PersistentVolumeClaim", "data", ...args);
  await deploy(stack, program("2Gi"), undefined, {});
  await deploy(stack, program("3Gi", {}, true), ["create Pod/user", "update PersistentVolumeClaim/data"], {});
  expect(await refusedFor(program("1Gi"), { allowDataLoss: true })).toMatch(
    /can not be less than[^]*start over with an empty one/,
  );
  const shared = { accessModes: ["ReadWriteMany"] };
  expect(await refusedFor(program("3Gi", shared, true), { allowDataLoss: true })).toMatch(/in use by:\n {2}Pod user/);
  await deploy(stack, program("3Gi"), ["delete Pod/user"], {});
  expect(await refusedFor(program("3Gi", shared))).toContain("Replacing it would destroy its data");
  await deploy(stack, program("3Gi", shared), ["replace PersistentVolumeClaim/data"], { allowDataLoss: true });
});

test.concurrent(
  "a Service keeps its own node port through a replacement, and isn't given up for one that it can't get",
  async () => {
    const stack = await testStack();
    const program = (nodePort?: number, clusterIP?: string) => () =>
      void new Service("web", { spec: { type: "NodePort", clusterIP, ports: [{ port: 80, nodePort }] } });
    await deploy(stack, program());
    const { nodePort } = (await stack.get("Service", "web")).spec.ports[0];
    const { spec } = await other(stack).create({
      kind: "Service",
      metadata: { name: "theirs" },
      spec: { type: "NodePort", ports: [{ port: 80 }] },
    });
    const replace = ["Service/web"];
    const refusedFor = (...args: [number?, string?]) => refused(stack, "Service", "web", program(...args), { replace });

    expect(await refusedFor(undefined, spec.clusterIP)).toContain(`belongs to Service ${stack.namespace}/theirs`);
    expect(await refusedFor(spec.ports[0].nodePort)).toMatch(/already allocated|belongs to Service/);
    expect(await refusedFor(80)).toContain("nodePort 80 is outside the range");
    await deploy(stack, program(nodePort), ["replace Service/web"], { replace });
    expect((await stack.get("Service", "web")).spec.ports[0].nodePort).toBe(nodePort);
  },
);

test.concurrent("under a full quota, a Pod is replaced only if the new one fits where the old one was", async () => {
  const stack = await testStack();
  const program = (cpu: string, word: string) => () => {
    new Pod("a", template({ args: [word], resources: { requests: { cpu } } }));
    new Pod("b", template({ resources: { requests: { cpu: "20m" } } }));
  };
  await until(() => stack.get("ServiceAccount", "default"));
  await deploy(stack, program("10m", "one"), undefined, {});
  await other(stack).create({
    kind: "ResourceQuota",
    metadata: { name: "quota" },
    spec: { hard: { pods: "2", "requests.cpu": "30m" } },
  });
  await until(async () => (await stack.get("ResourceQuota", "quota")).status.used?.["requests.cpu"] === "30m");
  expect(await refused(stack, "Pod", "a", program("20m", "two"))).toContain("exceeded quota");
  await deploy(stack, program("10m", "two"), ["replace Pod/a"]);
});

test.concurrent("a quota that the same plan raises doesn't stop the plan", async () => {
  const stack = await testStack();
  const program = (count: number) => () => {
    const dependsOn = new ResourceQuota("quota", { spec: { hard: { secrets: String(count) } } });
    for (let index = 0; index < count; index++) new Secret(`s${index}`, {}, { dependsOn });
  };
  await deploy(stack, program(1), undefined, {});
  await deploy(stack, program(2), ["create Secret/s1", "update ResourceQuota/quota"], {});
});

test.concurrent("a replacement that needs something new of the same plan goes ahead", async () => {
  const stack = await testStack();
  const program = (account: string) => () => {
    new Pod("web", template({}, {}, { serviceAccountName: new ServiceAccount(account).metadata.name }));
  };
  await deploy(stack, program("a"));
  await deploy(stack, program("b"), ["create ServiceAccount/b", "delete ServiceAccount/a", "replace Pod/web"]);
});

test.concurrent(
  "nothing is deleted for a replacement that is misspelt, protected, retained or not yet ours",
  async () => {
    const stack = await testStack();
    const program =
      (a: string, more = {}, options = {}) =>
      () =>
        void new ConfigMap("c", { immutable: true, data: { a }, ...more }, options);
    await other(stack, "kubectl").create({
      kind: "ConfigMap",
      metadata: { name: "c" },
      immutable: true,
      data: { a: "1" },
    });
    const refusedFor = (...args: [() => unknown, object?]) => refused(stack, "ConfigMap", "c", ...args);
    expect(await refusedFor(program("2"), { adopt: true })).toContain("has yet to adopt");
    await deploy(stack, program("1"), undefined, { adopt: true });
    expect(await refusedFor(program("2", { dta: {} }), { replace: ["ConfigMap/c"] })).toContain("dta is not a field");
    expect(await refusedFor(program("2", {}, { protect: true }))).toContain("it is protected");
    expect(await refusedFor(program("2", {}, { retainOnDelete: true }))).toContain("it is to be retained");
  },
);

test.concurrent("an update that has become a replacement since the plan stops", async () => {
  const stack = await testStack();
  const program = (a: string) => () => void new ConfigMap("c", { data: { a } });
  await deploy(stack, program("1"));
  const confirm = () =>
    other(stack)
      .patch("ConfigMap", "c", { immutable: true })
      .then(() => true);
  expect(await refused(stack, "ConfigMap", "c", program("2"), { confirm })).toContain("which the plan didn't say");
  await deploy(stack, program("2"), ["replace ConfigMap/c"]);
});

test.concurrent("a Job that gains a value which the plan can't know is replaced in one run", async () => {
  const stack = await testStack();
  await deploy(stack, () => void new Job("job", { spec: jobSpec() }));
  const program = (name: string) => () => {
    const value = new Service(name, { spec: { ports: [{ port: 80 }] } }).spec.clusterIP;
    new Job("job", { spec: { template: template({ env: [{ name: "IP", value }] }, {}, { restartPolicy: "Never" }) } });
  };
  await deploy(stack, program("a"), ["create Service/a", "replace Job/job"]);
  expect(changes(await ok(stack.with(program("b")).preview()))).toEqual([
    "create Service/b",
    "delete Service/a",
    "update Job/job",
  ]);
  expect(await refused(stack, "Job", "job", program("b"))).toContain("Run again to see the new plan");
  await deploy(stack, program("b"), ["delete Service/a", "replace Job/job"]);
});

test.concurrent("a replacement is checked again just before the deletion", async () => {
  const stack = await testStack();
  const program = (app: string) => () => void new Deployment("web", { spec: workload(app, {}, { replicas: 0 }) });
  await deploy(stack, program("a"));
  const confirm = async () => {
    await other(stack).create({
      kind: "ResourceQuota",
      metadata: { name: "none" },
      spec: { hard: { "count/deployments.apps": "0" } },
    });
    return until(async () => (await stack.get("ResourceQuota", "none")).status.used).then(() => true);
  };
  expect(await refused(stack, "Deployment", "web", program("b"), { confirm })).toContain("exceeded quota");
});

test.concurrent("adding a container to a Pod advises --replace, which then works", async () => {
  const stack = await testStack();
  const pod =
    (...names: string[]) =>
    () => {
      const { spec } = template();
      new Pod("p", { spec: { ...spec, containers: names.map((name) => ({ ...spec.containers[0], name })) } });
    };
  await ok(stack.with(pod("a")).up());
  expect(await failure(stack.with(pod("a", "b")).up())).toContain(`--replace Pod/${stack.namespace}/p`);
  await ok(stack.with(pod("a", "b")).up({ replace: ["Pod/p"] }));
});

describe("a guard that may not look", () => {
  const verbs = ["get", "list", "create", "update", "patch", "delete"];
  const limited = async (stack: TestStack, rules: { apiGroups: string[]; resources: string[] }[]) => {
    const own = [{ apiGroups: ["", "coordination.k8s.io"], resources: ["secrets", "leases", "configmaps"] }, ...rules];
    const kubeconfig = await limitedUser(
      stack.namespace,
      own.map((rule) => ({ ...rule, verbs })),
    );
    return (program?: () => unknown) => stack.with(program, { kubeconfig });
  };

  test.concurrent("refuses where a claim may be at stake, and otherwise says so", async () => {
    const stack = await testStack();
    const { definition, instance, kind } = customKind();
    await other(stack).create(definition);
    await other(stack).create(instance("bystander"));
    const as = await limited(stack, [{ apiGroups: [definition.spec.group], resources: ["things"] }]);
    const database = () => void declare(instance("db"));
    await ok(as(() => (database(), void new ConfigMap("a"))).up());
    const metadata = { name: "data", ownerReferences: [ownerReference(await stack.get(kind, "db"))] };
    await other(stack).create({ kind: "PersistentVolumeClaim", metadata, spec: claimSpec() });

    expect((await ok(as(database).up())).warnings.join()).toContain("may not list claims");
    expect(await failure(as().up())).toMatch(
      /may also delete volumes, and this user may not list claims.*--allow-data-loss/,
    );
    expect(await stack.get("PersistentVolumeClaim", "data")).toBeDefined();
  });

  test.concurrent("doesn't replace a claim that pods may be using", async () => {
    const stack = await testStack();
    const as = await limited(stack, [{ apiGroups: [""], resources: ["persistentvolumeclaims"] }]);
    const program = () => void new PersistentVolumeClaim("data", { spec: claimSpec() });
    await ok(as(program).up(NO_WAIT));
    const replace = ["PersistentVolumeClaim/data"];
    expect(await failure(as(program).up({ replace, allowDataLoss: true }))).toContain("may not list its pods");
  });
});
