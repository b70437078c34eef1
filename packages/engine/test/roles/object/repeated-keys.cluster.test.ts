import { chartOf, managers, release, yamlOf } from "@test-support/helm";
import {
  NO_WAIT,
  changes,
  declare,
  deploy,
  failure,
  fieldChanges,
  jobSpec,
  limitedUser,
  ok,
  other,
  testKubeconfig,
  testStack,
  uniqueName,
  idleDeployment,
} from "@test-support/objects";
import { startProxy } from "@test-support/proxy";

// Helm 3 and client-side `kubectl apply` deploy a list that has one key twice. Server-side apply refuses it.

const variables = (text: string) =>
  text.split(" ").map((pair) => ({ name: pair.split("=")[0], value: pair.split("=")[1] }));
const withEnv = (text: string, container: object = {}) => idleDeployment({ env: variables(text), ...container });
const program = (manifest: object) => () => void declare(manifest);
const livePod = async (stack) => (await stack.get("Deployment", "web")).spec.template.spec;
const liveEnv = async (stack) => (await livePod(stack)).containers[0].env;
const UPDATE = ["update Deployment/web"];

test.concurrent("repeated variables come, change and go as declared, each time in one rollout", async () => {
  const stack = await testStack();
  const steps = ["A=1 B=2 A=$(A):3", "A=1 B=2 A=4", "B=2 A=1 A=4 C=1 B=5", "A=4 B=2 B=5", "C=1", "C=1 C=2", "C=2"];
  for (const [index, text] of steps.entries()) {
    await deploy(stack, program(withEnv(text)));
    const live = await stack.get("Deployment", "web");
    expect([live.spec.template.spec.containers[0].env, live.metadata.generation]).toEqual([variables(text), index + 1]);
    expect(live.metadata.managedFields.filter(({ manager }) => manager.startsWith("keelson/"))).toMatchObject([
      { operation: "Apply" },
    ]);
  }
  await ok(stack.with().rollback(undefined, NO_WAIT));
  expect(await liveEnv(stack)).toEqual(variables("C=1 C=2"));
});

test.concurrent(
  "a chart's ports, host aliases and pull secrets may repeat, in a new namespace and in a hook",
  async () => {
    const stack = await testStack();
    const ports = ["http", "metrics"].map((name) => ({ name, containerPort: 8080 }));
    const pod = {
      hostAliases: ["a", "b"].map((name) => ({ ip: "192.0.2.1", hostnames: [name] })),
      imagePullSecrets: [{ name: "registry" }, { name: "registry" }],
    };
    const migrate = jobSpec();
    migrate.template.spec.containers[0].env = variables("A=1 A=2");
    const namespace = uniqueName("new");
    const objects = yamlOf(
      idleDeployment({ ports }, pod),
      { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
      idleDeployment({ ports }, pod, { namespace }),
      {
        apiVersion: "batch/v1",
        kind: "Job",
        metadata: { name: "migrate", annotations: { "helm.sh/hook": "pre-install" } },
        spec: migrate,
      },
    );
    await deploy(stack, release(chartOf({ "templates/all.yaml": objects })));
    expect(await livePod(stack)).toMatchObject({ ...pod, containers: [{ ports }] });
    expect((await stack.get("Job", "migrate")).spec.template.spec.containers[0].env).toEqual(variables("A=1 A=2"));
  },
);

test.concurrent(
  "beside repetitions, removed fields go, additions stay, drift is repaired and conflicts are refused",
  async () => {
    const stack = await testStack();
    await deploy(stack, program(withEnv("A=1 A=2", { args: ["x"] })));
    const container = "/spec/template/spec/containers/0";
    await other(stack, "kubectl-edit").patch("Deployment", "web", [
      { op: "add", path: `${container}/env/-`, value: { name: "DEBUG", value: "1" } },
    ]);
    const plain = program(withEnv("A=1 A=2"));
    expect(fieldChanges(await deploy(stack, plain, UPDATE))).toEqual([
      { path: "spec.template.spec.containers[web].args", before: ["x"] },
    ]);
    expect(await liveEnv(stack)).toEqual(variables("A=1 A=2 DEBUG=1"));

    await other(stack, "kubectl-edit").patch("Deployment", "web", [
      { op: "replace", path: `${container}/env/1/value`, value: "9" },
    ]);
    expect(fieldChanges(await deploy(stack, plain, UPDATE))).toMatchObject([
      { before: "9", after: "2", drift: "kubectl-edit" },
    ]);

    await other(stack, "operator").patch("Deployment", "web", [
      { op: "replace", path: `${container}/image`, value: "theirs" },
    ]);
    expect(await failure(stack.with(plain).up(NO_WAIT))).toContain("is managed by operator");
    await other(stack, "operator").patch("Deployment", "web", [
      { op: "replace", path: `${container}/env/1/value`, value: "9" },
    ]);
    expect(await failure(stack.with(plain).up(NO_WAIT))).toMatch(/env.* is managed by operator/);
    await deploy(stack, plain, UPDATE, { ...NO_WAIT, forceConflicts: true });
    expect(await liveEnv(stack)).toEqual(variables("A=1 A=2 DEBUG=1"));
  },
);

test.concurrent("a reader's estimate finds no drift in repetitions, a default protocol or an empty list", async () => {
  const stack = await testStack();
  const ports = [
    { name: "http", containerPort: 80 },
    { containerPort: 80 },
    { containerPort: 53, protocol: "SCTP" },
    { containerPort: 53 },
  ];
  const manifest = program(idleDeployment({ env: variables("A= A=1"), volumeMounts: [], ports }));
  const settings = { stateNamespace: stack.namespace };
  await ok(stack.with(manifest, settings).up(NO_WAIT));
  const kubeconfig = await limitedUser(stack.namespace, [
    { apiGroups: ["*"], resources: ["*"], verbs: ["get", "list"] },
  ]);
  expect(changes(await ok(stack.with(manifest, { ...settings, kubeconfig }).preview({ verify: true })))).toEqual([]);
});

test.concurrent("an adoption from kubectl changes no pod template", async () => {
  const stack = await testStack();
  const manifest = withEnv("A=1 B=2 A=3");
  await stack.kubectl(["apply", "--filename", "-"], JSON.stringify(manifest));
  const before = await livePod(stack);
  await deploy(stack, program(manifest), UPDATE, { ...NO_WAIT, adopt: true });
  expect(await livePod(stack)).toEqual(before);
  expect(managers(await stack.get("Deployment", "web"))).not.toContain("kubectl-client-side-apply");
  await deploy(stack, program(withEnv("B=2")), UPDATE);
  expect(await liveEnv(stack)).toEqual(variables("B=2"));
});

test.concurrent(
  "a Job with repetitions is adopted, takes and loses a label in place, and is replaced for another value",
  async () => {
    const stack = await testStack();
    const job = (text: string, labels: object) => {
      const spec = jobSpec("true", {}, { suspend: true });
      spec.template.spec.containers[0].env = variables(text);
      return { apiVersion: "batch/v1", kind: "Job", metadata: { name: "once", labels }, spec };
    };
    const { uid } = (await other(stack, "helm").create(job("A=1 A=2", {}))).metadata;
    await deploy(stack, program(job("A=1 A=2", {})), ["update Job/once"], { ...NO_WAIT, adopt: true });
    await deploy(stack, program(job("A=1 A=2", { chart: "2" })), ["update Job/once"]);
    await deploy(stack, program(job("A=1 A=2", {})), ["update Job/once"]);
    const { metadata } = await stack.get("Job", "once");
    expect([metadata.uid, metadata.labels.chart]).toEqual([uid, undefined]);
    await deploy(stack, program(job("A=1 A=3", {})), ["replace Job/once"]);
  },
);

test.concurrent(
  "what Kubernetes itself refuses twice is refused, and so is a mistake beside a repetition",
  async () => {
    const stack = await testStack();
    const errors = (manifest: object) => failure(stack.with(program(manifest)).preview());
    const volumes = [{ emptyDir: {} }, { emptyDir: { medium: "Memory" } }].map((one) => ({ name: "data", ...one }));
    expect(await errors(idleDeployment({ env: variables("A=1 A=2") }, { volumes }))).toContain(
      "volumes[1] has the same name",
    );
    expect(await errors(withEnv("A=1 A=2", { imagePullPolcy: "Always" }))).toContain("imagePullPolcy is not a field");
    expect(await errors(idleDeployment({ env: [...variables("A=1"), { name: "A", valu: "2" }] }))).toContain(
      "valu is not a field",
    );
  },
);

test.concurrent("a run that fails before it has put its fields on record is finished by the next", async () => {
  const stack = await testStack();
  const proxy = await startProxy(testKubeconfig(), ({ method, url, headers }) => {
    if (method === "PATCH" && url.includes("/deployments/") && headers["content-type"]?.includes("json-patch"))
      return { status: 403, reason: "Forbidden" };
  });
  const first = program(withEnv("A=1 A=2", { args: ["x"] }));
  await failure(stack.with(first, { kubeconfig: proxy.kubeconfig }).up(NO_WAIT).finally(proxy.close));
  expect(changes(await deploy(stack, first))).toEqual([]);
  await deploy(stack, program(withEnv("B=1")), UPDATE);
  expect((await livePod(stack)).containers[0]).toEqual(expect.not.objectContaining({ args: ["x"] }));
  expect(await liveEnv(stack)).toEqual(variables("B=1"));
});
