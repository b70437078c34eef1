import { customKind, other, limitedUser } from "@test-support/objects";
import { api, proxy } from "@test-support/state";
import { deployable } from "@test-support/deployable";

const program = (body: string) => `
const pods = (app, pod = {}, container = {}) => ({ selector: { matchLabels: { app } },
  template: { metadata: { labels: { app } }, spec: { containers: [{ name: app, image: "localhost/busybox:1", ...container }], ...pod } } });
${body}
k.run({ name: NAME });`;

const BASE = `
const db = new k.Secret("db", { stringData: { password: "rehearsed-secret" } });
const service = new k.Service("web", { spec: { selector: { app: "web" }, ports: [{ port: 80 }] } });
new k.ConfigMap("where", { data: { ip: service.spec.clusterIP } });`;

const web = (version: string) =>
  `new k.Deployment("web", { spec: pods("web", {}, { args: ["${version}"], envFrom: [{ secretRef: { name: "db" } }] }) });`;

test("a reader gets a verified plan of every stage, and the cluster is only read", async () => {
  const stack = await deployable();
  expect(await stack.script(program(BASE + web("1")), ["up", "--yes"])).toMatchObject({ code: 0 });
  const reader = await limitedUser(stack.namespace, [
    { apiGroups: ["*"], resources: ["*"], verbs: ["get", "list", "watch"] },
  ]);
  const route = await proxy(undefined, reader);
  const later = `new k.Service("next", { spec: { ports: [{ port: 80 }] } }).spec.clusterIP.apply((ip) => new k.ConfigMap("late", { data: { ip } }));`;
  const { code, out } = await stack.script(program(BASE + web("2") + later), ["preview", "--rehearse", "--json"], {
    KUBECONFIG: route.kubeconfig,
  });
  expect([code, JSON.parse(out).errors]).toEqual([0, []]);
  const { steps, rehearsal } = JSON.parse(out);
  expect(
    steps
      .filter(({ op }: any) => op !== "same")
      .map(({ op, name, verified }: any) => `${op} ${name} ${verified}`)
      .sort(),
  ).toEqual(["create late true", "create next true", "update web true"]);
  expect(rehearsal.skipped).toContain("nodes, which this user may not list");
  expect(route.requests.filter(({ method }) => method !== "GET")).toEqual([]);
  expect((await stack.get("Deployment", "web")).metadata.generation).toBe(1);
});

test("it finds what no dry run can", async () => {
  const stack = await deployable();
  const fresh = `${stack.name}-new`;
  const rules = [
    {
      apiGroups: [""],
      apiVersions: ["v1"],
      operations: ["CREATE"],
      resources: ["configmaps"],
      resourceNames: ["banned"],
    },
  ];
  const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": fresh } };
  const metadata = { name: fresh };
  await other(stack).create({
    kind: "ValidatingAdmissionPolicy",
    metadata,
    spec: {
      matchConstraints: { resourceRules: rules, namespaceSelector },
      validations: [{ expression: "false", message: "not here" }],
    },
  });
  await other(stack).create({
    kind: "ValidatingAdmissionPolicyBinding",
    metadata,
    spec: { policyName: fresh, validationActions: ["Deny"] },
  });
  const { definition, instance } = customKind({
    properties: { size: { type: "integer" } },
    "x-kubernetes-validations": [{ rule: "self.size < 5", message: "too large" }],
  });
  const body = program(`
const metadata = { namespace: new k.Namespace("${fresh}").metadata.name };
new k.ConfigMap("banned", { metadata });
new k.CustomResource("things", ${JSON.stringify(definition)});
new k.CustomResource("one", ${JSON.stringify(instance("one", { size: 9 }))});
new k.Deployment("huge", { metadata, spec: pods("huge", {}, { resources: { requests: { cpu: "100000" } } }) });`);
  expect(await stack.script(body, ["preview"])).toMatchObject({ code: 0 });
  const { code, out, err } = await stack.script(body, ["preview", "--rehearse"]);
  for (const words of ["not here", "too large", "Insufficient cpu", "The rehearsal failed", "Not rehearsed: webhooks"])
    expect(out + err).toContain(words);
  expect(code).toBe(1);
  expect(await api("GET", `/api/v1/namespaces/${fresh}`)).toBeUndefined();
});
