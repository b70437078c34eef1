import {
  ConfigMap,
  DaemonSet,
  Deployment,
  NetworkPolicy,
  PodDisruptionBudget,
  Service,
  StatefulSet,
  autoscaling,
  interpolate,
} from "keelson";
import {
  IMAGE,
  changes,
  deploy,
  expectSettled,
  failure,
  fieldChanges,
  limitedUser,
  ok,
  other,
  testStack,
  uidOf,
  workload,
} from "@test-support/objects";

const idle = (container: object = {}, spec: object = {}) => workload("web", container, { replicas: 0, ...spec });
const web = (container?: object, spec?: object, options?: object) => () =>
  void new Deployment("web", { spec: idle(container, spec) }, options);
/** Its pods find no node, which spares the cluster their starting. */
const parked = (spec: object = {}) => {
  const result = workload("web", {}, spec);
  result.template.spec.nodeSelector = { nowhere: "yes" };
  return result;
};

test.concurrent("two env entries of one name are an error that names both, and is not retried", async () => {
  const stack = await testStack();
  const twice = web({ env: [{ name: "A", value: "1" }, { name: "B" }, { name: "A", value: "2" }] });
  expect(await failure(stack.with(twice).up())).toMatch(
    /Deployment \S+\/web \(.*\.ts:\d+\): .*env\[2\].*env\[0\]|env\[0\].*env\[2\]/,
  );
  expect(stack.events.filter((event) => event.type === "request" && event.status === 500)).toHaveLength(1);
  await deploy(stack, web());
  expect(await failure(stack.with(twice).up())).toMatch(/env\[2\]/);
  expect((await stack.get("Deployment", "web")).metadata.generation).toBe(1);
});

test.concurrent.each([
  ["Deployment", Deployment, "strategy", "Recreate"],
  ["DaemonSet", DaemonSet, "updateStrategy", "OnDelete"],
  ["StatefulSet", StatefulSet, "updateStrategy", "OnDelete"],
])("a %s leaves its defaulted rolling update in place, and returns to it", async (kind, Kind: any, field, type) => {
  const stack = await testStack();
  const program = (strategy?: object) => () => void new Kind("web", { spec: parked({ [field]: strategy }) });
  await deploy(stack, program());
  const uid = await uidOf(stack, kind, "web");
  const { steps } = await deploy(stack, program({ type }), [`update ${kind}/web`]);
  expect(steps[0].verified).toBe(true);
  expect(await stack.get(kind, "web")).toMatchObject({ metadata: { uid } });
  expect((await stack.get(kind, "web")).spec[field].type).toBe(type);
  await deploy(stack, program(), [`update ${kind}/web`]);
});

test.concurrent("a Service goes through every type in place", async () => {
  const stack = await testStack();
  const program = (spec: object) => () => void new Service("web", { spec: { ports: [{ port: 80 }], ...spec } });
  await deploy(stack, program({}));
  const uid = await uidOf(stack, "Service", "web");
  for (const spec of [
    { type: "NodePort" },
    { type: "LoadBalancer", externalTrafficPolicy: "Local", sessionAffinity: "ClientIP" },
    {},
    { type: "ExternalName", externalName: "db.example.com" },
    { type: "ClusterIP" },
  ])
    await deploy(stack, program(spec), ["update Service/web"]);
  expect(await uidOf(stack, "Service", "web")).toBe(uid);
});

test.concurrent("a budget's selector and an autoscaler's API version change in place", async () => {
  const stack = await testStack();
  const program = (app: string, Autoscaler: any) => () => {
    new PodDisruptionBudget("web", { spec: { minAvailable: 1, selector: { matchLabels: { app } } } });
    new Autoscaler("web", {
      spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, maxReplicas: 2 },
    });
  };
  await deploy(stack, program("a", autoscaling.v1.HorizontalPodAutoscaler));
  const uid = await uidOf(stack, "HorizontalPodAutoscaler", "web");
  await deploy(stack, program("b", autoscaling.v2.HorizontalPodAutoscaler), ["update PodDisruptionBudget/web"]);
  expect(await uidOf(stack, "HorizontalPodAutoscaler", "web")).toBe(uid);
});

test.concurrent("an invalid edit is an error, and the live object is untouched", async () => {
  const stack = await testStack();
  const program = (ports: any, app: string, replicas: number) => () => {
    new Service("web", { spec: { ports } });
    new Deployment("web", { spec: workload(app, {}, { replicas }) });
  };
  await deploy(stack, program([{ port: 80 }], "web", 0));
  const look = async () => [await stack.get("Service", "web"), (await stack.get("Deployment", "web")).spec];
  const before = await look();
  for (const ports of [[], undefined]) {
    const errors = await failure(stack.with(program(ports, "other", -1)).up());
    expect(errors).toMatch(/Service .*spec\.ports: Required value/);
    expect(errors).toMatch(/Deployment .*spec\.replicas: Invalid value: -1/);
  }
  expect(await look()).toEqual(before);
});

test.concurrent("what kubectl changes or deletes is shown as drift, with its author, and repaired", async () => {
  const stack = await testStack();
  const program = () => {
    new Deployment("web", { spec: parked({ replicas: 1 }) });
    new ConfigMap("flags", { data: { a: "1", b: "2" } });
    new ConfigMap("gone", {});
  };
  await deploy(stack, program);
  await stack.kubectl(["set", "image", "deployment/web", "web=other:2"]);
  await stack.kubectl(["scale", "deployment/web", "--replicas=2"]);
  await other(stack, "kubectl-edit").patch("ConfigMap", "flags", {
    metadata: { labels: null },
    data: { b: null, c: "theirs" },
  });
  await other(stack).delete("ConfigMap", "gone");

  const status = await stack.with(program).status();
  expect(status.errors.join("\n")).toMatch(/ConfigMap \S+gone is not healthy/);
  const preview = await ok(stack.with(program).preview());
  for (const result of [status, preview]) {
    expect(fieldChanges(result)).toEqual([
      { path: "spec.replicas", before: 2, after: 1, drift: "kubectl" },
      {
        path: "spec.template.spec.containers[web].image",
        before: "other:2",
        after: IMAGE,
        drift: "kubectl-set",
        time: expect.any(String),
      },
      { path: "data.b", after: "2", drift: true },
    ]);
  }
  expect(preview.steps.find(({ name }) => name === "gone")).toMatchObject({
    op: "create",
    note: "drift: it was deleted",
  });
  await deploy(stack, program, ["create ConfigMap/gone", "update ConfigMap/flags", "update Deployment/web"]);
  expect((await stack.get("ConfigMap", "flags")).data).toEqual({ a: "1", b: "2", c: "theirs" });
});

test.concurrent("a field that another manager took is an error with two remedies, and both work", async () => {
  const stack = await testStack();
  await deploy(stack, web());
  await other(stack, "image-updater").patch("Deployment", "web", [
    { op: "replace", path: "/spec/template/spec/containers/0/image", value: "new:2" },
  ]);
  const image = async () => (await stack.get("Deployment", "web")).spec.template.spec.containers[0].image;

  const error = await failure(stack.with(web()).up());
  expect(error).toMatch(/containers\[0\]\.image is managed by image-updater.*--force-conflicts/);
  const ignoreChanges = JSON.parse(/ignoreChanges: (\[.*\])/.exec(error)![1]);
  await deploy(stack, web({}, {}, { ignoreChanges }), []);
  expect(await image()).toBe("new:2");
  await deploy(stack, web(), ["update Deployment/web"], { forceConflicts: true });
  expect(await image()).toBe(IMAGE);
});

test.concurrent("an empty list that another manager has filled is a conflict, not a placeholder", async () => {
  const stack = await testStack();
  const program = () => void new NetworkPolicy("deny", { spec: { podSelector: {}, ingress: [] } });
  await deploy(stack, program);
  await other(stack).patch("NetworkPolicy", "deny", { spec: { ingress: [{}] } });
  expect(await failure(stack.with(program).preview({ verify: true }))).toContain("spec.ingress is managed by someone");
  expect(await failure(stack.with(program).preview())).toContain("spec.ingress is managed by someone");
});

test.concurrent("unknown inputs in an update are shown as such, and applied once they are known", async () => {
  const stack = await testStack();
  await deploy(stack, web({ env: [{ name: "OLD", value: "x" }] }));
  const program = () => {
    const ip = new Service("db", { spec: { ports: [{ port: 80 }] } }).spec.clusterIP;
    const env = [
      { name: "OLD", value: ip },
      { name: "NEW", value: interpolate`db://${ip}` },
    ];
    new Deployment("web", { metadata: { annotations: { ip } }, spec: idle({ env, args: ["-h", ip, ip, "-v"] }) });
  };
  const preview = await ok(stack.with(program).preview());
  const at = "spec.template.spec.containers[web]";
  expect(preview.steps.find(({ kind }) => kind === "Deployment")).toMatchObject({ op: "update", verified: false });
  expect(fieldChanges(preview)).toEqual([
    { path: "metadata.annotations.ip", after: "[unknown]" },
    { path: `${at}.env[OLD].value`, before: "x", after: "[unknown]" },
    { path: `${at}.env[NEW]`, after: { name: "NEW", value: "[unknown]" } },
    { path: `${at}.args`, after: ["-h", "[unknown]", "[unknown]", "-v"] },
  ]);
  await deploy(stack, program);
  const { clusterIP } = (await stack.get("Service", "db")).spec;
  expect((await stack.get("Deployment", "web")).spec.template.spec.containers[0].env[1].value).toBe(
    `db://${clusterIP}`,
  );
});

test.concurrent("a user who may only read gets a preview, marked as unverified", async () => {
  const stack = await testStack();
  const settings = { stateNamespace: stack.namespace };
  const program = (version: string) => () => {
    new Deployment("web", {
      spec: idle({ image: `web:${version}`, resources: { limits: { cpu: "1000m" } }, tty: false, args: [] }),
    });
    new ConfigMap("same", { data: { a: "1" } });
    new ConfigMap(`only-${version}`, {});
  };
  await ok(stack.with(program("1"), settings).up());
  const kubeconfig = await limitedUser(stack.namespace, [
    { apiGroups: ["", "apps"], resources: ["*"], verbs: ["get", "list"] },
  ]);
  const reader = (version: string) => stack.with(program(version), { ...settings, kubeconfig });
  expect(changes(await ok(reader("1").preview()))).toEqual([]);
  expect(changes(await ok(reader("1").preview({ verify: true })))).toEqual([]);

  const preview = await ok(reader("2").preview({ replace: ["ConfigMap/same"] }));
  expect(changes(preview)).toEqual([
    "create ConfigMap/only-2",
    "delete ConfigMap/only-1",
    "replace ConfigMap/same",
    "update Deployment/web",
  ]);
  expect(preview.steps.filter(({ op, verified }) => op !== "delete" && verified)).toEqual([]);
  expect(fieldChanges(preview)).toEqual([
    { path: "spec.template.spec.containers[web].image", before: "web:1", after: "web:2" },
  ]);
});

test.concurrent("an object that is deleted, or made anew, after the plan is not written to", async () => {
  const stack = await testStack();
  const program = (a: string) => () => ["deleted", "remade"].forEach((name) => new ConfigMap(name, { data: { a } }));
  await deploy(stack, program("1"));
  const confirm = async () => {
    for (const name of ["deleted", "remade"]) await other(stack).delete("ConfigMap", name);
    return other(stack)
      .create({ kind: "ConfigMap", metadata: { name: "remade" } })
      .then(() => true);
  };
  const errors = await failure(stack.with(program("2")).up({ confirm }));
  expect(errors.match(/It was deleted after the plan was made/g)).toHaveLength(2);
  expect(await stack.get("ConfigMap", "deleted")).toBeUndefined();
  expect((await stack.get("ConfigMap", "remade")).data).toBeUndefined();
  await expectSettled(stack, () => {});
});
