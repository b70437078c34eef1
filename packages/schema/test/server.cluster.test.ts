import type { Cluster } from "@keelson/cluster";
import { explain, validateObject } from "@keelson/schema";
import { objectsOf } from "../../kinds/test/support/programs";
import { testCluster, uniqueName, until } from "@test-support/stacks";
import { typedKinds } from "../src/catalogue/kinds";
import { deployment, widgetCrd } from "./support/objects";

let cluster: Cluster;
let version: string;
beforeAll(async () => {
  cluster = await testCluster();
  version = (await cluster.discovery.version()).split(".").slice(0, 2).join(".");
});

/** The server's reason for refusing an object, if it does. Nothing is stored. */
async function refusal(object: any): Promise<string | undefined> {
  const resource = (await cluster.discovery.find(object.apiVersion, object.kind))!;
  const address = { resource, namespace: resource.namespaced ? "default" : undefined, name: object.metadata.name };
  const options = { dryRun: true, fieldManager: "test" };
  const answer = resource.verbs.includes("patch")
    ? cluster.apply(address, object, options)
    : cluster.create(address, { ...object, metadata: {} }, options);
  return answer.then(
    () => undefined,
    (error) => `${object.apiVersion} ${object.kind}: ${error.message}`,
  );
}

test("the server accepts the example of every kind that it serves", async () => {
  // The one needs a pod to bind, the other a real signing request.
  const needMore = ["Binding", "CertificateSigningRequest"];
  const refusals = [];
  for (const { apiVersion, kind } of typedKinds()) {
    if (needMore.includes(kind) || !(await cluster.discovery.find(apiVersion, kind))) continue;
    refusals.push(await refusal(objectsOf(explain(`${apiVersion}/${kind}`, { version }).example)[0]));
  }
  expect(refusals.length).toBeGreaterThan(50);
  expect(refusals.filter(Boolean)).toEqual([]);
});

const object = (apiVersion: string, kind: string, fields = {}) => ({
  apiVersion,
  kind,
  metadata: { name: "a" },
  ...fields,
});
const volume = (source: object) => deployment({}, { volumes: [{ name: "a", ...source }] });
const crd = (change: (spec: any) => void) => {
  const definition = widgetCrd({ type: "object" });
  change(definition.spec);
  return definition;
};

test.each([
  deployment({ readinessProbe: { httpGet: { port: 80, httpHeaders: [{ name: "A" }] } } }),
  deployment({}, { securityContext: { sysctls: [{ name: "kernel.shm_rmid_forced" }] } }),
  deployment({}, { affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1 }] } } }),
  deployment({ ports: [{ containerPort: 53 }, { containerPort: 53, protocol: "UDP" }] }),
  deployment({ ports: [{ containerPort: 53 }, { containerPort: 53, protocol: "TCP" }] }),
  deployment({ env: [{ name: "A" }, { name: "A" }] }),
  deployment({ env: [{ value: "A" }] }),
  deployment({ env: [{ name: "A", value: 1 }] }),
  deployment({ env: null, resources: { limits: { cpu: 0.5, memory: "1e9" } } }),
  deployment({ resources: { limits: { memory: "1GB" } } }),
  deployment({ resources: { limits: { memory: "1K" } } }),
  deployment({ resources: { limits: { memory: "" } } }),
  deployment({ lifecycle: { preStop: { sleep: {} } } }),
  deployment({}, {}, { replicas: 2 ** 31 }),
  volume({ iscsi: { targetPortal: "a:1", iqn: "iqn.2001-04.com.example:a" } }),
  volume({ scaleIO: { gateway: "a", system: "a", volumeName: "a" } }),
  volume({ projected: {} }),
  volume({ hostPath: {} }),
  crd((spec) => (spec.conversion = {})),
  crd((spec) => delete spec.versions[0].served && delete spec.versions[0].storage),
  object("v1", "Secret", { data: { a: "YQ" } }),
  object("v1", "Secret", { data: { a: "YW\nJj\n" } }),
  object("v1", "LimitRange", { spec: {} }),
  object("v1", "Event"),
  object("coordination.k8s.io/v1", "Lease", { spec: { renewTime: "yesterday" } }),
  object("batch/v1", "Job"),
  object("apps/v1", "ReplicaSet"),
  object("apps/v1", "ControllerRevision", { data: {} }),
  object("discovery.k8s.io/v1", "EndpointSlice", { addressType: "IPv4" }),
  object("networking.k8s.io/v1", "NetworkPolicy", { spec: {} }),
  object("rbac.authorization.k8s.io/v1", "RoleBinding", { roleRef: { kind: "Role", name: "a" } }),
  object("scheduling.k8s.io/v1", "PriorityClass"),
  object("storage.k8s.io/v1", "CSIDriver"),
  object("storage.k8s.io/v1", "CSIDriver", { spec: { tokenRequests: [{}] } }),
  object("storage.k8s.io/v1", "CSINode"),
  object("resource.k8s.io/v1", "DeviceClass"),
  object("resource.k8s.io/v1", "ResourceClaim"),
  object("resource.k8s.io/v1", "ResourceClaimTemplate"),
])("the offline verdict is the server's: %#", async (candidate) => {
  const errors = validateObject(candidate, { version }).filter(({ severity }) => severity === "error");
  const reason = await refusal(candidate);
  expect({ errors, reason, refused: errors.length > 0 }).toEqual({ errors, reason, refused: reason !== undefined });
});

test("the offline verdict on a CRD's bounds and patterns is the server's", async () => {
  const cases: [schema: object, values: unknown[]][] = [
    [{ type: "integer", minimum: 1, maximum: 3 }, [0, 1, 3, 4]],
    [{ type: "number", minimum: 0, exclusiveMinimum: true, maximum: 1, exclusiveMaximum: true }, [0, 0.5, 1]],
    [{ type: "string", minLength: 1, maxLength: 2 }, ["", "😀😀", "abc"]],
    [{ type: "string", pattern: "^[a-z]+$" }, ["abc", "aBc"]],
    [{ type: "string", pattern: "b" }, ["abc", "ac"]],
    [{ type: "string", pattern: "^(?i)[[:alpha:]]\\pL\\z" }, ["Ab"]],
    [{ "x-kubernetes-int-or-string": true, pattern: "^\\d+%$" }, [5, "5%", "5"]],
    [{ type: "array", items: { type: "integer", minimum: 0 }, minItems: 1, maxItems: 2 }, [[], [1], [-1], [1, 2, 3]]],
    [{ type: "object", additionalProperties: { type: "string" }, maxProperties: 1 }, [{ a: "1" }, { a: "1", b: "2" }]],
  ];
  const group = `${uniqueName("bounds")}.example.com`;
  const definition = widgetCrd(
    { type: "object", properties: Object.fromEntries(cases.map(([schema], index) => [`f${index}`, schema])) },
    "Bound",
    group,
  );
  await cluster.create(
    { resource: (await cluster.discovery.find(definition.apiVersion, definition.kind))! },
    definition,
  );
  await until(() => (cluster.discovery.invalidate(), cluster.discovery.find(`${group}/v1`, "Bound")));
  for (const [index, [schema, values]] of cases.entries()) {
    for (const value of values) {
      const candidate = object(`${group}/v1`, "Bound", { spec: { [`f${index}`]: value } });
      const isRefused = validateObject(candidate, { version, crds: [definition] }).length > 0;
      expect([schema, value, isRefused]).toEqual([schema, value, (await refusal(candidate)) !== undefined]);
    }
  }
});
