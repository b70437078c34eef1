import { checkTogether, kindFacts, listKeys, validateObject, type ValidateOptions } from "@keelson/schema";
import { readManifests } from "@keelson/sources";
import fc from "fast-check";
import { deployment, widgetCrd, widgetSpec } from "./support/objects";
import { describeWithShared } from "@test-support/shared-data";

const messages = (object: unknown, options?: ValidateOptions) =>
  validateObject(object, options).map(({ severity, message }) => `${severity}: ${message}`);
const container = "spec.template.spec.containers[0]";
const bare = (apiVersion: string, kind: string, fields = {}) => ({
  apiVersion,
  kind,
  metadata: { name: "a" },
  ...fields,
});

test.each([
  [
    deployment({ imagePullPolcy: "Always" }),
    `${container}.imagePullPolcy is not a field. Did you mean imagePullPolicy?`,
  ],
  [
    deployment({}, {}, { selector: { match_labels: {} } }),
    "spec.selector.match_labels is not a field. Did you mean matchLabels?",
  ],
  [
    deployment({}, {}, { containers: [] }),
    "spec.containers is not a field. Did you mean spec.template.spec.containers?",
  ],
  [deployment({ constructor: 1 }), `${container}.constructor is not a field.`],
  [deployment({}, {}, { replicas: "3" }), "spec.replicas must be an integer, not a string."],
  [deployment({}, {}, { replicas: 1.5 }), "spec.replicas must be an integer, with no fraction."],
  [deployment({ args: "run" }), `${container}.args must be a list, not a string.`],
  [deployment({ name: null }), `${container}.name is required.`],
  [
    deployment({ resources: { limits: { memory: "1GB" } } }),
    `${container}.resources.limits.memory must be a quantity such as 500m, 2 or 128Mi.`,
  ],
  [
    deployment({ env: [{ name: "A" }, { name: "B" }, { name: "A" }] }),
    `${container}.env[2] has the same name as ${container}.env[0]. Remove or change one of them.`,
  ],
  [
    bare("v1", "Service", { spec: { ports: [{ port: 1 }, { port: 1, protocol: "TCP" }] } }),
    "spec.ports[1] has the same port and protocol as spec.ports[0]. Remove or change one of them.",
  ],
  [
    bare("v1", "Secret", { stringData: { "a.pin": 123456789 } }),
    'stringData["a.pin"] must be a string, not a number. Put it in quotes.',
  ],
  [bare("v1", "Secret", { data: { a: "not base64!" } }), "data.a must be base64."],
  [bare("apps/v1", "Deployment"), "spec is required."],
  [bare("v1", "Deployment"), "apiVersion v1 has no Deployment. Use apps/v1."],
  [bare("apps/v1", "Deploymnet"), "kind Deploymnet is not a kind in apps/v1. Did you mean Deployment?"],
  [
    bare("extensions/v1beta1", "Ingress"),
    "apiVersion extensions/v1beta1 of Ingress was removed in 1.22. Use networking.k8s.io/v1.",
  ],
  [
    bare("policy/v1beta1", "PodSecurityPolicy"),
    "apiVersion policy/v1beta1 of PodSecurityPolicy was removed in 1.25, with no successor.",
  ],
])("a mistake is named with its path and remedy: %#", (object, message) => {
  expect(messages(object)).toEqual([`error: ${message}`]);
});

test.each([
  deployment({ resources: { limits: { cpu: 0.5, memory: "1e3" } }, securityContext: { runAsUser: 2n ** 60n } }),
  deployment({ ports: [{ containerPort: 53 }, { containerPort: 53, protocol: "UDP" }], env: null, typo: undefined }),
  bare("rbac.authorization.k8s.io/v1", "RoleBinding", { roleRef: { kind: "Role", name: "a" } }),
  bare("example.com/v1", "Unheard", { anything: 1 }),
])("what the server accepts passes in every release: %#", (object) => {
  for (const version of ["1.10", "1.22", "v1.34.3-gke.1", "1.36"]) expect(messages(object, { version })).toEqual([]);
});

describe("against a release", () => {
  const sleepy = deployment({ lifecycle: { preStop: { sleep: { seconds: 5 } } } });

  test("a newer field says which release it needs, also across a renamed type", () => {
    expect(messages(sleepy, { version: "1.29" })).toEqual([]);
    for (const version of ["1.28", "1.20"]) {
      expect(messages(sleepy, { version })).toEqual([
        `error: ${container}.lifecycle.preStop.sleep needs 1.29, and the target is ${version}.`,
      ]);
    }
  });

  test("a newer API version names the one to use", () => {
    expect(messages(bare("batch/v1", "CronJob"), { version: "1.20" })).toEqual([
      "error: apiVersion batch/v1 of CronJob needs 1.21, and the target is 1.20. Use batch/v1beta1.",
    ]);
  });

  test("what an upgrade will remove is a warning", () => {
    expect(messages(bare("policy/v1beta1", "PodDisruptionBudget"), { version: "1.24" })).toEqual([
      "warning: apiVersion policy/v1beta1 of PodDisruptionBudget will be removed in 1.25. Use policy/v1.",
    ]);
    const service = bare("v1", "Service", { spec: { topologyKeys: [] } });
    expect(messages(service, { version: "1.21" })).toEqual(["warning: spec.topologyKeys will be removed in 1.22."]);
    expect(messages(service, { version: "1.22" })).toEqual(["error: spec.topologyKeys was removed in 1.22."]);
  });

  test("a release newer than the catalogue gives no false errors", () => {
    expect(messages(deployment({ future: 1 }), { version: "1.99" })).toEqual([expect.stringMatching(/^warning/)]);
    expect(messages(bare("apps/v2", "Future"), { version: "1.99" })).toEqual([]);
  });

  test("a release that makes no sense is refused", () => {
    expect(() => messages(deployment(), { version: "latest" })).toThrow("Write it like 1.30");
  });
});

test("a patch may leave out required fields, and unknown values pass", () => {
  expect(messages(bare("apps/v1", "Deployment", { spec: { replicas: 1 } }), { partial: true })).toEqual([]);
  const unknown = Symbol("unknown");
  const object = deployment(
    { name: unknown, env: [{ name: unknown }, { name: unknown }, unknown] },
    { volumes: unknown },
  );
  expect(messages(object, { isUnknown: (value) => value === unknown })).toEqual([]);
});

test("a custom resource is checked against its CRD", () => {
  const crds = [widgetCrd(widgetSpec)];
  const check = (spec: object, apiVersion = "example.com/v1") =>
    messages(bare(apiVersion, "Widget", { spec }), { crds });
  expect(check({ size: 1, port: "http", extra: { any: [] }, "snake_and-dash": null })).toEqual([]);
  expect(check({ sise: 1, mode: "Slow", parts: [{ id: "a" }, { id: "a" }] })).toEqual([
    "error: spec.sise is not a field. Did you mean size?",
    "error: spec.mode must be one of: Fast, Safe.",
    "error: spec.parts[1] has the same id as spec.parts[0]. Remove or change one of them.",
    "error: spec.size is required.",
  ]);
  expect(check({}, "example.com/v1alpha1")).toEqual([
    "error: apiVersion example.com/v1alpha1 is not served by its CRD. Use example.com/v1.",
  ]);
});

test("no value in any place makes a check throw, or shows in a finding", () => {
  const secret = "s3cret value!";
  const value = fc.oneof(
    fc.jsonValue(),
    fc.constantFrom(secret, [secret, secret], [{ name: secret }, { name: secret }]),
  );
  const field = fc.constantFrom("name", "env", "ports", "resources", "volumes", "finalizers", "selector", "template");
  fc.assert(
    fc.property(field, value, (name, content) => {
      const part = { [name]: content };
      const objects = [
        deployment(part),
        deployment({}, part),
        deployment({}, {}, part),
        { ...deployment(), metadata: part },
      ];
      const findings = [
        ...objects.flatMap((object) => validateObject(object)),
        ...checkTogether([...objects, content]),
      ];
      expect(JSON.stringify(findings)).not.toContain(secret);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("scope and list keys are known for kinds of any release", () => {
  expect(kindFacts("v1", "Namespace")).toEqual({ namespaced: false });
  expect(kindFacts("extensions/v1beta1", "Ingress")).toEqual({ namespaced: true });
  expect(kindFacts("node.k8s.io/v1beta1", "RuntimeClass")).toEqual({ namespaced: false });
  expect(kindFacts("example.com/v1", "Widget")).toBeUndefined();
  expect(listKeys("v1", "Pod", ["spec", "containers", "ports"])).toEqual(["containerPort", "protocol"]);
  expect(listKeys("v1", "Pod", ["spec", "tolerations"])).toBeUndefined();
  expect(listKeys("v1", "Pod", ["metadata", "finalizers"])).toBeUndefined();
});

describeWithShared("manifests", "real release manifests", (folder) => {
  test("have no findings", async () => {
    const objects = (await readManifests([`${folder}/**/*.yaml`])).map(({ object }) => object);
    expect(objects).toHaveLength(66);
    expect(objects.flatMap((object) => validateObject(object, { version: "1.34" }))).toEqual([]);
    expect(checkTogether(objects)).toEqual([]);
  });
});
