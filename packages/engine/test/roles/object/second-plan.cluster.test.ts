import {
  ClusterRole,
  ConfigMap,
  Deployment,
  Job,
  Lease,
  NetworkPolicy,
  PersistentVolumeClaim,
  Pod,
  ResourceQuota,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
  StatefulSet,
} from "keelson";
import {
  NO_WAIT,
  claimSpec,
  customKind,
  declare,
  deploy,
  expectSettled,
  jobSpec,
  liveObject,
  ok,
  other,
  template,
  testStack,
  uniqueName,
  until,
  workload,
} from "@test-support/objects";
import { HOOKED, startWebhook } from "./webhook";

test.concurrent("quantities that the server respells are no difference", async () => {
  const stack = await testStack();
  const program = (cpu: any, memory: string) => () => {
    const resources = { requests: { cpu: 0.5 as any, memory }, limits: { cpu } };
    new Deployment("web", { spec: workload("web", { resources }, { replicas: 0 }) });
    new ResourceQuota("quota", { spec: { hard: { "limits.cpu": cpu, "requests.memory": memory } } });
    new PersistentVolumeClaim("data", { spec: claimSpec(memory) });
  };
  await deploy(stack, program("1000m", "1024Mi"));
  await deploy(stack, program(1, "1Gi"), []);
});

test.concurrent("a key that leaves stringData leaves the Secret", async () => {
  const stack = await testStack();
  await deploy(stack, () => void new Secret("s", { stringData: { a: "first-value" } }));
  await deploy(stack, () => void new Secret("s", { stringData: { b: "other-value" } }), ["update Secret/s"]);
  expect((await stack.get("Secret", "s")).data).toEqual({ b: btoa("other-value") });
});

test.concurrent("empty lists and maps arrive intact and are no difference", async () => {
  const stack = await testStack();
  const { kind, definition, instance } = customKind();
  const program = () => {
    new RoleBinding("b", { subjects: [], roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "r" } });
    new NetworkPolicy("n", { spec: { podSelector: {}, ingress: [{}], egress: [] } });
    new ConfigMap("c", { metadata: { labels: {}, finalizers: [] }, data: {} });
    declare(definition);
    declare(instance("t", { tls: {}, hosts: [] }));
  };
  await deploy(stack, program);
  expect((await stack.get(kind, "t")).spec).toEqual({ tls: {}, hosts: [] });
  expect((await stack.get("NetworkPolicy", "n")).spec.ingress).toEqual([{}]);
  await other(stack).patch(kind, "t", { metadata: { annotations: { seen: "yes" } }, spec: { tls: { by: "them" } } });
  await deploy(stack, program, []);
});

test.concurrent("what the server defaults or allocates is no difference", async () => {
  const stack = await testStack();
  const program = () => {
    const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: claimSpec("1024Mi") }];
    new StatefulSet("db", { spec: workload("db", {}, { replicas: 0, serviceName: "db", volumeClaimTemplates }) });
    const ports = [
      { name: "tcp", port: 53 },
      { name: "udp", port: 53, protocol: "UDP" },
    ];
    new Service("dns", { spec: { type: "LoadBalancer", externalTrafficPolicy: "Local", ports } });
    new Service("blank", { spec: { clusterIP: "", ports: [{ port: 80, targetPort: 0, nodePort: 0 }] } });
    new Job("job", { spec: jobSpec("true", {}, { suspend: true }) });
    const account = new ServiceAccount("runner");
    const tolerations = [{ key: "spot", operator: "Exists" }];
    new Pod(
      "pod",
      template({ env: [{ name: "A", value: "" }] }, {}, { serviceAccountName: account.metadata.name, tolerations }),
    );
    new PersistentVolumeClaim("claim", { spec: claimSpec() });
  };
  await deploy(stack, program, undefined, {});
  await deploy(stack, program, [], { verify: true });
});

test.concurrent("a webhook that rewrites images and injects a sidecar causes no difference", async () => {
  const stack = await testStack();
  const at = "/spec/template/spec/containers";
  const hook = await startWebhook(({ spec }) => {
    const containers = spec.template.spec.containers;
    const patch: object[] = containers.map(({ image }: any, index: number) => ({
      op: "replace",
      path: `${at}/${index}/image`,
      value: image.replace(/^(mirror\.test\/)?/, "mirror.test/"),
    }));
    if (containers.length === 1)
      patch.push({ op: "add", path: `${at}/-`, value: { name: "proxy", image: "mirror.test/proxy" } });
    return { patch };
  });
  const configuration = await other(stack).create(hook.configuration("Mutating", stack.namespace, "deployments"));
  await until(async () => {
    const probe = {
      kind: "Deployment",
      metadata: { name: uniqueName("probe"), ...HOOKED },
      spec: workload("p", {}, { replicas: 0 }),
    };
    return (await other(stack).create(probe)).spec.template.spec.containers.length === 2;
  });
  const program = (image: string) => () => {
    new Deployment("web", { metadata: HOOKED, spec: workload("web", { image }, { replicas: 0 }) });
  };
  await deploy(stack, program("web:1"));
  const { steps } = await deploy(stack, program("web:2"));
  expect(steps[0].changes).toEqual([
    { path: "spec.template.spec.containers[web].image", before: "mirror.test/web:1", after: "mirror.test/web:2" },
  ]);
  await other(stack).delete(configuration.kind, stack.namespace);
  hook.close();
});

test.concurrent.each([
  ["left out", {}, "cainjector"],
  ["an empty placeholder", { caBundle: "" }, "cainjector"],
  ["a newline placeholder, filled in with kubectl", { caBundle: "Cg==" }, "kubectl-patch"],
])("a caBundle that is %s survives our writes, even forced ones", async (_, client, manager) => {
  const stack = await testStack();
  const hook = await startWebhook(() => ({}));
  const program = (version: string) => () => {
    const configuration = hook.configuration("Validating", stack.namespace, "configmaps", client);
    declare({ ...configuration, metadata: { ...configuration.metadata, labels: { version } } });
  };
  const kind = "ValidatingWebhookConfiguration";
  await deploy(stack, program("1"));
  await other(stack, manager).patch(kind, stack.namespace, [
    { op: "add", path: "/webhooks/0/clientConfig/caBundle", value: hook.caBundle },
  ]);
  await expectSettled(stack, program("1"));
  await deploy(stack, program("2"), [`update ${kind}/${stack.namespace}`], { forceConflicts: true });
  expect((await liveObject(kind, stack.namespace)).webhooks[0].clientConfig.caBundle).toBe(hook.caBundle);
  await ok(stack.with().destroy());
  hook.close();
});

test.concurrent("the rules of an aggregated role and a token's data are left to their controllers", async () => {
  const stack = await testStack();
  const matchLabels = { [stack.name]: "yes" };
  const program = (version: string) => () => {
    const labels = { version };
    new ClusterRole(stack.name, {
      metadata: { labels },
      aggregationRule: { clusterRoleSelectors: [{ matchLabels }] },
      rules: [],
    });
    new ClusterRole(`${stack.name}-part`, {
      metadata: { labels: matchLabels },
      rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }],
    });
    const annotations = { "kubernetes.io/service-account.name": new ServiceAccount("robot").metadata.name };
    new Secret("token", { metadata: { labels, annotations }, type: "kubernetes.io/service-account-token" });
  };
  await ok(stack.with(program("1")).up());
  await until(async () => (await liveObject("ClusterRole", stack.name)).rules?.length);
  const { data } = await stack.get("Secret", "token");
  await expectSettled(stack, program("1"));
  await deploy(stack, program("2"));
  expect((await liveObject("ClusterRole", stack.name)).rules).toHaveLength(1);
  expect((await stack.get("Secret", "token")).data).toEqual(data);
});

test.concurrent("a Date is sent as the server wants it", async () => {
  const stack = await testStack();
  const date = new Date("2026-05-16T12:30:00.120Z") as any;
  await deploy(stack, () => void new Lease("lease", { spec: { renewTime: date } }), undefined, NO_WAIT);
  expect((await stack.get("Lease", "lease")).spec.renewTime).toBe("2026-05-16T12:30:00.120000Z");
});
