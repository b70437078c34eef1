import { chartOf, release, yamlOf } from "@test-support/helm";
import {
  IMAGE,
  type TestStack,
  changes,
  claimSpec,
  customKind,
  declare,
  deploy,
  failure,
  jobSpec,
  kubectl,
  ok,
  other,
  testStack,
  uidOf,
  until,
  workload,
} from "@test-support/objects";
import { api } from "@test-support/state";
import { HOOKED, startWebhook } from "./webhook";

// Each test is a situation that a team has reported to another tool. Its name says where.

const object = (apiVersion: string, kind: string) => (name: string, rest: object) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});
const core = (kind: string, name: string, rest: object) => object("v1", kind)(name, rest);
const deployment = (container: object = {}, spec: object = {}) =>
  object("apps/v1", "Deployment")("web", { spec: workload("web", container, { replicas: 0, ...spec }) });
const statefulSet = (spec: object = {}) =>
  object("apps/v1", "StatefulSet")("db", { spec: workload("db", {}, { serviceName: "db", replicas: 0, ...spec }) });
const service = (spec: object = {}, name = "web") =>
  core("Service", name, { spec: { ports: [{ port: 80 }], ...spec } });
const onNodePort = (nodePort: number, name = "web", protocol = "TCP") =>
  service({ type: "NodePort", ports: [{ port: 80, nodePort, protocol }] }, name);
const claim = (more: object = {}) => core("PersistentVolumeClaim", "data", { spec: claimSpec("1Gi", more) });
const program =
  (...manifests: object[]) =>
  () =>
    manifests.forEach((one) => declare(one));
const podSpec = async (stack: TestStack) => (await stack.get("Deployment", "web")).spec.template.spec;

/** A stack that has deployed these. */
async function deployed(...manifests: object[]) {
  const stack = await testStack();
  await deploy(stack, program(...manifests));
  return stack;
}

/** The errors of a run that must be refused before its first write. */
async function refusal(stack: TestStack, ...manifests: object[]) {
  const run = stack.with(program(core("ConfigMap", "first", {}), ...manifests)).up({ skipAwait: true });
  const text = await failure(run);
  expect((await run).steps.filter(({ outcome }) => outcome === "done" || outcome === "failed")).toEqual([]);
  return text;
}

async function withKind(spec: object) {
  const [stack, custom] = [
    await testStack(),
    customKind({ "x-kubernetes-preserve-unknown-fields": undefined, ...spec }),
  ];
  await other(stack).create(custom.definition);
  await until(
    async () =>
      (await stack.get("CustomResourceDefinition", custom.definition.metadata.name)).status?.acceptedNames.kind,
  );
  return { stack, ...custom };
}
const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

test.concurrent("sematic#1080: a selector gains a label", async () => {
  const labels = { app: "web", part: "all" };
  const wider = deployment(
    {},
    { selector: { matchLabels: labels }, template: { ...workload("web").template, metadata: { labels } } },
  );
  await deploy(await deployed(deployment()), program(wider), ["replace Deployment/web"]);
});

test.concurrent("policy-agent#67: a claim's class is left blank, and the server has filled it in", async () => {
  const stack = await deployed(claim({ storageClassName: null }));
  await deploy(
    stack,
    program({ ...claim({ storageClassName: null }), metadata: { name: "data", labels: { chart: "2" } } }),
    ["update PersistentVolumeClaim/data"],
  );
});

test.concurrent("helm#7956: a Service has an empty clusterIP", async () => {
  await deploy(await deployed(service({ clusterIP: "" })), program(service({ clusterIP: "", ports: [{ port: 81 }] })), [
    "update Service/web",
  ]);
});

test.concurrent("helm#9245: a Service becomes headless", async () => {
  await deploy(await deployed(service()), program(service({ clusterIP: "None" })), ["replace Service/web"]);
});

test.concurrent("kustomize-controller#426: a Pod comes with its account", async () => {
  const pod = core("Pod", "probe", {
    spec: { serviceAccountName: "tester", containers: [{ name: "main", image: IMAGE }] },
  });
  await deploy(await testStack(), program(pod, core("ServiceAccount", "tester", {})), [
    "create Pod/probe",
    "create ServiceAccount/tester",
  ]);
});

test.concurrent("flux2#2404: a manifest has managedFields", async () => {
  const managedFields = [
    { manager: "kubectl", operation: "Apply", apiVersion: "v1", fieldsType: "FieldsV1", fieldsV1: {} },
  ];
  await deploy(
    await testStack(),
    program({ ...core("ConfigMap", "saved", {}), metadata: { name: "saved", managedFields } }),
    ["create ConfigMap/saved"],
  );
});

test.concurrent("kustomize-controller#699: a field is not in the CRD", async () => {
  const { stack, instance } = await withKind({ properties: { size: { type: "integer" } } });
  expect(await refusal(stack, instance("pool", { name: "a" }))).toContain("spec.name");
});

test.concurrent(
  "emqx-operator#306: a generator has left creationTimestamp: null where the CRD has no such field",
  async () => {
    const { stack, instance, kind } = await withKind({
      properties: { metadata: { type: "object", properties: { name: { type: "string" } } } },
    });
    await deploy(stack, program(instance("broker", { metadata: { name: "a", creationTimestamp: null } })), [
      `create ${kind}/broker`,
    ]);
  },
);

test.concurrent("pulumi-kubernetes#631: empty lists and 1000m", async () => {
  await deploy(
    await testStack(),
    program(
      deployment({ env: [], volumeMounts: [] }),
      core("ResourceQuota", "all", { spec: { hard: { cpu: "1000m" } } }),
    ),
    ["create Deployment/web", "create ResourceQuota/all"],
  );
});

test.concurrent("pulumi-kubernetes#2336: a sidecar that another tool has created is removed", async () => {
  const stack = await testStack();
  const two = deployment();
  two["spec"].template.spec.containers.push({ name: "proxy", image: IMAGE });
  await other(stack, "kubectl-client-side-apply").create(two);
  await deploy(stack, program(two), undefined, { adopt: true, skipAwait: true });
  await deploy(stack, program(deployment()), ["update Deployment/web"]);
  expect((await podSpec(stack)).containers).toHaveLength(1);
});

test.concurrent("pulumi-kubernetes#1654: a list has gaps from conditions", async () => {
  const stack = await deployed(deployment({ env: [undefined, { name: "A", value: "1" }] }));
  expect((await podSpec(stack)).containers[0].env).toEqual([{ name: "A", value: "1" }]);
});

test.concurrent("kubernaut#2460: a Secret leaves the program, and its workload goes on naming it", async () => {
  const reader = (optional: boolean) => deployment({ envFrom: [{ secretRef: { name: "db", optional } }] });
  const secret = core("Secret", "db", { stringData: { password: "kept" } });
  const stack = await deployed(reader(false), secret);
  expect(await refusal(stack, reader(false))).toMatch(/still needed by Deployment \S+web.*forget Secret\/\S+\/db/s);
  await ok(stack.with().forget(["Secret/db"]));
  await deploy(stack, program(reader(false)), []);
  expect(await stack.get("Secret", "db")).toBeDefined();

  const DELETED = ["delete Secret/db"];
  await deploy(await deployed(reader(true), secret), program(reader(true)), DELETED);
  await deploy(await deployed(reader(false), secret), program(reader(false)), DELETED, { allowDataLoss: true });
});

test.concurrent("helm#31067: a ConfigMap that a workload reads becomes a hook", async () => {
  const stack = await testStack();
  const annotated = (annotations: object) => {
    const settings = core("ConfigMap", "settings", { metadata: { name: "settings", annotations } });
    const reader = deployment({ envFrom: [{ configMapRef: { name: "settings" } }] });
    return release(chartOf({ "templates/all.yaml": yamlOf(settings, reader) }));
  };
  await deploy(stack, annotated({}));
  await deploy(stack, annotated({ "helm.sh/hook": "pre-install,pre-upgrade" }));
  expect(await stack.get("ConfigMap", "settings")).toBeDefined();
});

test.concurrent("terraform-provider-kubernetes#2281: an operator appends to a list", async () => {
  const { stack, instance, kind } = await withKind({ properties: { needs: { type: "array", items: open } } });
  await deploy(stack, program(instance("pool", { needs: [{ key: "zone", value: "a" }] })));
  await other(stack, "operator").patch(kind, "pool", { spec: { needs: [{ key: "zone", value: "a" }, { key: "os" }] } });
  await deploy(stack, program(instance("pool", { needs: [{ key: "zone", value: "b" }] })), [`update ${kind}/pool`]);
  expect((await stack.get(kind, "pool")).spec.needs).toEqual([{ key: "zone", value: "b" }, { key: "os" }]);
});

test.concurrent("terraform-provider-kubernetes#1376: an operator drops an empty list", async () => {
  const { stack, instance, kind } = await withKind({
    properties: { env: { type: "array", items: open }, size: { type: "integer" } },
  });
  await deploy(stack, program(instance("runner", { env: [], size: 1 })));
  await other(stack, "operator").patch(kind, "runner", { spec: { env: null } });
  expect(changes(await stack.with(program(instance("runner", { env: [], size: 1 }))).preview())).toEqual([]);
});

test.concurrent("kapp#472: an autoscaler moves replicas", async () => {
  const scaler = object("autoscaling/v2", "HorizontalPodAutoscaler")("web", {
    spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, maxReplicas: 3 },
  });
  const stack = await deployed(deployment({}, { replicas: 1 }), scaler);
  await other(stack, "kube-controller-manager").patch("Deployment", "web", { spec: { replicas: 2 } }, "scale");
  await deploy(stack, program(deployment({ args: ["x"] }, { replicas: 1 }), scaler), ["update Deployment/web"]);
  expect((await stack.get("Deployment", "web")).spec.replicas).toBe(2);
});

test.concurrent("coturn-chart#75: two Services ask for one node port", async () => {
  expect(await refusal(await testStack(), onNodePort(30011, "tcp"), onNodePort(30011, "udp", "UDP"))).toContain(
    "30011",
  );
});

test.concurrent("KubeCube#285: someone else has the node port", async () => {
  await deployed(onNodePort(30012));
  expect(await refusal(await testStack(), onNodePort(30012))).toContain("30012");
});

test.concurrent("kb8or#24: a Service with a node port is renamed", async () => {
  const stack = await deployed(onNodePort(30013, "old"));
  expect(await refusal(stack, onNodePort(30013, "new"))).toContain("deleteBeforeReplace");
  await deploy(stack, () => declare(onNodePort(30013, "new"), { deleteBeforeReplace: true }), [
    "create Service/new",
    "delete Service/old",
  ]);
});

test.concurrent("uptime-kuma-helm#12: a Deployment with a claim becomes a StatefulSet", async () => {
  const stack = await deployed(deployment(), claim());
  expect(
    await refusal(stack, statefulSet({ volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claimSpec() }] })),
  ).toContain("destroy its data");
});

const labelled = (manifest: any, chart = "2") => ({
  ...manifest,
  metadata: { ...manifest.metadata, labels: { ...manifest.metadata.labels, chart } },
});
const withVolume = (source: object) => {
  const web = deployment({ volumeMounts: [{ name: "data", mountPath: "/data" }] });
  web["spec"].template.spec.volumes = [{ name: "data", ...source }];
  return web;
};
const admission = (name: string, caBundle: string | null) =>
  object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration")(name, {
    webhooks: [
      {
        name: "none.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        clientConfig: { service: { namespace: name, name }, caBundle },
      },
    ],
  });

test.concurrent("helm#8524: a Secret gets a type", async () => {
  const secret = (more: object) => core("Secret", "pull", { stringData: { ".dockerconfigjson": "{}" }, ...more });
  await deploy(await deployed(secret({})), program(secret({ type: "kubernetes.io/dockerconfigjson" })), [
    "replace Secret/pull",
  ]);
});

test.concurrent("helm#7725: a Job gets another image", async () => {
  const job = (script: string) => object("batch/v1", "Job")("migrate", { spec: jobSpec(script) });
  await deploy(await deployed(job("true")), program(job("exit 0")), ["replace Job/migrate"]);
});

test.concurrent("sentry-kubernetes/charts#1922: a volume without a source gets a claim", async () => {
  const stack = await deployed(withVolume({}));
  await deploy(stack, program(withVolume({ persistentVolumeClaim: { claimName: "data" } })), ["update Deployment/web"]);
  expect((await podSpec(stack)).volumes).toEqual([{ name: "data", persistentVolumeClaim: { claimName: "data" } }]);
});

test.concurrent.each([
  ["kubernaut#332: a hook has patched a caBundle that is then declared", "kubectl-patch", "bmV3"],
  ["k8s-metadata-injection#733: a hook has patched a caBundle that stays empty", "kube-webhook-certgen", ""],
])("%s", async (_, manager, declared) => {
  const stack = await testStack();
  const kind = "ValidatingWebhookConfiguration";
  await deploy(stack, program(admission(stack.name, "")));
  await other(stack, manager).patch(kind, stack.name, [
    { op: "add", path: "/webhooks/0/clientConfig/caBundle", value: "b2xk" },
  ]);
  await deploy(stack, program(labelled(admission(stack.name, declared))), [`update ${kind}/${stack.name}`]);
  expect((await stack.get(kind, stack.name)).webhooks[0].clientConfig.caBundle).toBe(declared || "b2xk");
});

test.concurrent("aicr#934: an operator fills in its own certificate", async () => {
  const secret = core("Secret", "cert", { type: "kubernetes.io/tls", data: { "tls.crt": "", "tls.key": "" } });
  const stack = await deployed(secret);
  const data = { "tls.crt": "Y3J0", "tls.key": "a2V5" };
  await other(stack, "operator").patch("Secret", "cert", { data });
  await deploy(stack, program(labelled(secret)), ["update Secret/cert"]);
  expect((await stack.get("Secret", "cert")).data).toEqual(data);
});

test.concurrent("kubermatic#16138: an operator writes another value in a declared key", async () => {
  const secret = core("Secret", "pull", { stringData: { token: "declared" } });
  const stack = await deployed(secret);
  await other(stack, "operator").patch("Secret", "pull", { data: { token: "b3du" } });
  expect(await refusal(stack, labelled(secret))).toContain('ignoreChanges: ["data.token"]');
});

test.concurrent("k3s-io/helm-controller#343: someone has scaled by hand", async () => {
  const stack = await deployed(deployment());
  await other(stack, "kubectl").patch("Deployment", "web", { spec: { replicas: 2 } }, "scale");
  await deploy(stack, program(labelled(deployment())), ["update Deployment/web"]);
  expect((await stack.get("Deployment", "web")).spec.replicas).toBe(0);
});

test.concurrent("Docker-Provider#1667: someone has edited the image", async () => {
  const stack = await deployed(deployment());
  await other(stack, "kubectl-edit").patch("Deployment", "web", [
    { op: "add", path: "/spec/template/spec/containers/0/image", value: "web:fix" },
  ]);
  await deploy(stack, program(deployment({ image: "web:2" })), ["update Deployment/web"]);
});

/** A CRD with these versions, of which the last is stored. */
function inVersions({ definition }: ReturnType<typeof customKind>, ...names: string[]) {
  const versions = names.map((name) => ({ ...definition.spec.versions[0], name, storage: name === names.at(-1) }));
  return { ...definition, spec: { ...definition.spec, versions } };
}

test.concurrent("k3k#576: a CRD drops the version that it has stored", async () => {
  const custom = customKind();
  const stack = await deployed(inVersions(custom, "v1"), custom.instance("one"));
  const text = await refusal(stack, inVersions(custom, "v2"), {
    ...custom.instance("one"),
    apiVersion: `${custom.definition.spec.group}/v2`,
  });
  const uid = await uidOf(stack, custom.kind, "one");
  const moved = { ...custom.instance("one"), apiVersion: `${custom.definition.spec.group}/v2` };
  await deploy(stack, program(inVersions(custom, "v1", "v2"), moved));
  const [list, replace, patch] = [...text.matchAll(/kubectl ([^|\n]*)/g)].map(([, words]) =>
    words!.replaceAll("'", "").trim().split(" "),
  );
  await kubectl(replace!, { input: await kubectl(list!) });
  await kubectl(patch!);
  await deploy(stack, program(inVersions(custom, "v2"), moved));
  expect((await api("GET", `/apis/${moved.apiVersion}/namespaces/${stack.namespace}/things/one`)).metadata.uid).toBe(
    uid,
  );
});

test.concurrent("kyverno#1841: a CRD gains a version, and its instances move to it", async () => {
  const custom = customKind();
  const stack = await deployed(inVersions(custom, "v1"), custom.instance("one", { size: 1 }));
  const uid = await uidOf(stack, custom.kind, "one");
  await deploy(
    stack,
    program(inVersions(custom, "v1", "v2"), {
      ...custom.instance("one", { replicas: 1 }),
      apiVersion: `${custom.definition.spec.group}/v2`,
    }),
  );
  expect(await stack.get(custom.kind, "one")).toEqual(
    expect.objectContaining({ spec: { replicas: 1 }, metadata: expect.objectContaining({ uid }) }),
  );
});

test.concurrent("openmetadata-helm-charts#221: a disruption budget has both limits", async () => {
  const budget = (spec: object) => object("policy/v1", "PodDisruptionBudget")("web", { spec });
  const stack = await deployed(budget({ minAvailable: 1 }));
  expect(await refusal(stack, budget({ minAvailable: 1, maxUnavailable: 1 }))).toContain("cannot be both set");
  await deploy(stack, program(budget({ minAvailable: null, maxUnavailable: 1 })), ["update PodDisruptionBudget/web"]);
});

test.concurrent("kubernetes#89042: a node port is asked for again at once", async () => {
  const stack = await deployed(onNodePort(30014));
  await ok(stack.with().destroy());
  await deploy(stack, program(onNodePort(30014)), ["create Service/web"]);
});

test.concurrent.each([
  ["openobserve-helm-chart#68: a StatefulSet gets another Service", { serviceName: "headless" }, "spec.serviceName"],
  [
    "konk#634: a claim template is renamed",
    { volumeClaimTemplates: [{ metadata: { name: "data-2" }, spec: claimSpec() }] },
    "spec.volumeClaimTemplates",
  ],
])("%s", async (_, change, field) => {
  const before = { volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claimSpec() }] };
  const stack = await deployed(statefulSet(before));
  const after = statefulSet({ ...before, ...change });
  expect(await refusal(stack, after)).toMatch(new RegExp(`${field} cannot change.*--replace`));
  await deploy(stack, program(after), ["replace StatefulSet/db"], { replace: ["StatefulSet/db"] });
});

test.concurrent("porter-charts#17: a Service no longer has node ports", async () => {
  const stack = await deployed(service({ type: "NodePort" }));
  await deploy(stack, program(service({ type: "ClusterIP", ports: [{ port: 80, nodePort: null }] })), [
    "update Service/web",
  ]);
});

test.concurrent("terraform-provider-kubernetes#1829: an operator writes Go's zero values into a list", async () => {
  const { stack, instance, kind } = await withKind({ properties: { nodeSets: { type: "array", items: open } } });
  const nodes = (count: number, more: object = {}) => ({
    nodeSets: [
      {
        name: "rack",
        count,
        pod: {
          spec: { containers: [{ name: "db", ...more }] },
          ...(more["resources"] && { metadata: { creationTimestamp: null } }),
        },
      },
    ],
  });
  await deploy(stack, program(instance("search", nodes(1))));
  await other(stack, "operator").patch(kind, "search", [
    { op: "add", path: "/spec", value: nodes(1, { resources: {} }) },
  ]);
  await deploy(stack, program(instance("search", nodes(2))), [`update ${kind}/search`]);
});

test.concurrent("kapp#749: a controller gives an account a pull secret", async () => {
  const account = (name: string) => core("ServiceAccount", "web", { imagePullSecrets: [{ name }] });
  const stack = await deployed(account("own"));
  await other(stack, "openshift-controller-manager").patch("ServiceAccount", "web", {
    imagePullSecrets: [{ name: "own" }, { name: "web-dockercfg" }],
  });
  await deploy(stack, program(account("new")), ["update ServiceAccount/web"]);
  expect((await stack.get("ServiceAccount", "web")).imagePullSecrets).toEqual([
    { name: "new" },
    { name: "web-dockercfg" },
  ]);
});

test.concurrent("pulumi-kubernetes#3376: admission adds a limit", async () => {
  const stack = await testStack();
  const webhook = await startWebhook(() => ({
    patch: [{ op: "add", path: "/spec/template/spec/containers/0/resources/limits/ephemeral-storage", value: "1Gi" }],
  }));
  const web = (cpu: string) => ({
    ...deployment({ resources: { limits: { cpu } } }),
    metadata: { name: "web", ...HOOKED },
  });
  await other(stack).create(webhook.configuration("Mutating", stack.namespace, "deployments"));
  await until(async () =>
    JSON.stringify(
      await api("POST", `/apis/apps/v1/namespaces/${stack.namespace}/deployments?dryRun=All`, web("1")),
    ).includes("1Gi"),
  );
  for (const cpu of ["1", "2"]) await deploy(stack, program(web(cpu)));
  expect((await podSpec(stack)).containers[0].resources.limits).toEqual({ cpu: "2", "ephemeral-storage": "1Gi" });
  await other(stack).delete("MutatingWebhookConfiguration", stack.namespace);
  webhook.close();
});

test.concurrent("pulumi-kubernetes#1871: an object from kubectl outgrows its last-applied annotation", async () => {
  const stack = await testStack();
  const map = (size: number) => core("ConfigMap", "large", { data: { text: "x".repeat(size) } });
  await stack.kubectl(["apply", "--filename", "-"], JSON.stringify(map(200_000)));
  await deploy(stack, program(map(400_000)), ["update ConfigMap/large"], { adopt: true });
  expect((await stack.get("ConfigMap", "large")).data.text).toHaveLength(400_000);
});
