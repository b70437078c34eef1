import type { ObjectChange } from "../../../src/features/effects/changes";
import { definitionEffects } from "../../../src/features/effects/definitions";
import { bindingEffects, roleEffects } from "../../../src/features/effects/grants";
import { inUseEffects } from "../../../src/features/effects/in-use";
import { describeLacking } from "../../../src/features/effects/permissions";
import { makesNewPods, refusalEffects, samplePod } from "../../../src/features/effects/pods";
import { quotaEffects } from "../../../src/features/effects/quota";
import { restartEffects } from "../../../src/features/effects/restarts";
import { addressEffects, backendEffects } from "../../../src/features/effects/services";
import { isRespelling } from "../../../src/roles/object/fields/respelling";

const GROUPS: Record<string, string> = { Deployment: "apps/", StatefulSet: "apps/", DaemonSet: "apps/", Job: "batch/" };
const object = (kind: string, name: string, rest: object = {}): any => ({
  apiVersion: `${GROUPS[kind] ?? (/Role/.test(kind) ? "rbac.authorization.k8s.io/" : "")}v1`,
  kind,
  metadata: { name, uid: `${kind}-${name}`, ...(!kind.startsWith("Cluster") && { namespace: "shop" }) },
  ...rest,
});
function change(op: ObjectChange["op"], before: any, after: any, more: object = {}): ObjectChange {
  const { apiVersion, kind, metadata } = after ?? before;
  const identity = { cluster: "", apiVersion, kind, name: metadata.name, namespace: metadata.namespace };
  return { op, id: `${kind}/${metadata.name}`, identity, connectionKey: "", before, after, ...more };
}
const said = (effects: { severity: string; message: string }[]) =>
  effects.map(({ severity, message }) => `${severity}: ${message}`);

const podSpec = (image: string, cpu = "100m", more: object = {}) => ({
  containers: [{ name: "c", image, resources: { requests: { cpu } } }],
  ...more,
});
const workload = (kind: string, image: string, replicas: number, spec: object = {}, pod = podSpec(image)) =>
  object(kind, "web", {
    spec: {
      replicas,
      selector: { matchLabels: { app: "web" } },
      template: { metadata: { labels: { app: "web" } }, spec: pod },
      ...spec,
    },
    status: { replicas, currentNumberScheduled: replicas, desiredNumberScheduled: replicas, active: replicas },
  });
const podOf = (spec: object = podSpec("1"), more: object = {}) => ({
  ...object("Pod", "web-1-a", { spec, ...more }),
  metadata: {
    name: "web-1-a",
    uid: "a",
    namespace: "shop",
    labels: { app: "web" },
    ownerReferences: [{ kind: "ReplicaSet", name: "web-1", uid: "rs" }],
  },
});

describe("restarts", () => {
  const down = (why: string) => `warning: no pod runs for a moment: ${why}`;
  test.each<[string, number, object, string[]]>([
    ["Deployment", 3, {}, ["info: restarts 3 pods"]],
    ["Deployment", 1, {}, ["info: restarts 1 pod"]],
    ["Deployment", 0, {}, []],
    ["Deployment", 3, { paused: true }, []],
    ["Deployment", 2, { strategy: { type: "Recreate" } }, ["info: restarts 2 pods", down("its strategy is Recreate")]],
    [
      "Deployment",
      2,
      { strategy: { rollingUpdate: { maxUnavailable: "100%" } } },
      ["info: restarts 2 pods", down("maxUnavailable covers them all")],
    ],
    [
      "Deployment",
      1,
      { strategy: { rollingUpdate: { maxSurge: 0 } } },
      ["info: restarts 1 pod", down("maxUnavailable covers them all")],
    ],
    ["StatefulSet", 1, {}, ["info: restarts 1 pod", down("its only pod stops first")]],
    ["StatefulSet", 3, {}, ["info: restarts 3 pods"]],
    ["StatefulSet", 3, { updateStrategy: { rollingUpdate: { partition: 2 } } }, ["info: restarts 1 pod"]],
    ["StatefulSet", 3, { updateStrategy: { type: "OnDelete" } }, []],
    ["DaemonSet", 5, {}, ["info: restarts 5 pods"]],
    [
      "DaemonSet",
      1,
      { updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } },
      ["info: restarts 1 pod"],
    ],
  ])("a new image in a %s of %i with %j", (kind, replicas, spec, expected) => {
    const [before, after] = ["1", "2"].map((image) => workload(kind, image, replicas, spec));
    expect(said(restartEffects(change("update", before, after)))).toEqual(expected);
  });

  const web = workload("Deployment", "1", 2);
  test.each<[string, ObjectChange, string[]]>([
    ["scaling up", change("update", web, workload("Deployment", "1", 5)), []],
    ["scaling to zero", change("update", web, workload("Deployment", "1", 0)), ["warning: stops all its 2 pods"]],
    ["a replacement", change("replace", web, web), ["info: restarts 2 pods", down("it is deleted first")]],
    ["one that orphans", change("replace", web, web, { orphans: true }), []],
    ["a deletion", change("delete", web, undefined), ["info: stops 2 pods"]],
    [
      "a running Job's replacement",
      change("replace", workload("Job", "1", 1), workload("Job", "2", 1)),
      ["warning: cuts 1 running pod short"],
    ],
  ])("%s", (_, given, expected) => expect(said(restartEffects(given))).toEqual(expected));
});

describe("new pods", () => {
  const web = workload("Deployment", "1", 2);
  const update = change("update", web, workload("Deployment", "2", 2));

  test("only a change that makes some is tried", () => {
    const others = [
      web,
      workload("Deployment", "1", 3),
      workload("Deployment", "1", 1),
      workload("Deployment", "2", 0),
    ];
    expect([update, ...others.map((after) => change("update", web, after))].map(makesNewPods)).toEqual([
      true,
      false,
      true,
      false,
      false,
    ]);
  });

  test("a StatefulSet's has the volumes of its claim templates", () => {
    const set = workload("StatefulSet", "1", 1, { volumeClaimTemplates: [{ metadata: { name: "data" } }] });
    expect(samplePod(set)).toMatchObject({ spec: { volumes: [{ name: "data", persistentVolumeClaim: {} }] } });
  });

  const namespace = { ...change("update", object("Namespace", "shop"), object("Namespace", "shop")) };
  test.each<[string, ObjectChange[], string | undefined]>([
    ['violates PodSecurity "baseline:latest": privileged', [], "error"],
    ['violates PodSecurity "baseline:latest": privileged', [namespace], undefined],
    ["maximum cpu usage per Container is 1, but limit is 2", [], "error"],
    ["failed quota: q: must specify limits.cpu", [], "error"],
    ['admission webhook "w" denied the request: no', [], "warning"],
    ['error looking up service account shop/x: serviceaccount "x" not found', [], "warning"],
    ['error looking up service account shop/default: serviceaccount "default" not found', [], undefined],
    ['User "u" cannot create resource "pods"', [], undefined],
  ])("%s", (words, others, severity) => {
    expect(refusalEffects(update, { message: `pods "web-x" is forbidden: ${words}` }, others)[0]?.severity).toBe(
      severity,
    );
  });

  test.each<[string, string, number, object, string | undefined]>([
    ["1", "100m", 2, {}, undefined],
    ["200m", "100m", 2, {}, "its rollout would be stuck"],
    ["200m", "100m", 2, { strategy: { type: "Recreate" } }, undefined],
    ["300m", "100m", 2, { strategy: { rollingUpdate: { maxSurge: 2 } } }, "its surge of 2 pods doesn't fit"],
    ["400m", "100m", 6, {}, "only 4 of its 6 new pods would fit"],
    ["300m", "400m", 2, { strategy: { type: "Recreate" } }, "its new pods would be refused"],
  ])("under a quota of %s, of which 200m is used: pods of %s × %i with %j", (hard, cpu, replicas, spec, expected) => {
    const after = workload("Deployment", "2", replicas, spec, podSpec("2", cpu));
    const quota = object("ResourceQuota", "q", {
      spec: { hard: { "requests.cpu": hard } },
      status: { used: { "requests.cpu": "200m" } },
    });
    const found = quotaEffects(
      [{ change: change("update", web, after), pod: samplePod(after), old: [podOf(), podOf()] }],
      [quota],
    );
    expect(said(found)).toEqual(expected ? [expect.stringContaining(`warning: ${expected}`)] : []);
  });
});

describe("Services", () => {
  const service = (spec: object = {}, status: object = {}) =>
    object("Service", "web", { spec: { selector: { app: "web" }, clusterIP: "10.0.0.1", ...spec }, status });
  const web = workload("Deployment", "1", 1);
  const successor = { ...web, metadata: { name: "next", namespace: "shop" } };
  test.each<[string, ObjectChange[], string[]]>([
    ["a mistyped selector", [change("update", service(), service({ selector: { app: "wbe" } }))], ["Service/web"]],
    ["its workload deleted", [change("delete", web, undefined)], ["Deployment/web"]],
    ["its workload scaled to zero", [change("update", web, workload("Deployment", "1", 0))], ["Deployment/web"]],
    ["its workload renamed", [change("delete", web, undefined), change("create", undefined, successor)], []],
    ["both deleted", [change("delete", web, undefined), change("delete", service(), undefined)], []],
    ["a new image", [change("update", web, workload("Deployment", "2", 1))], []],
  ])("backends, with %s", (_, changes, blamed) => {
    expect(backendEffects(changes, [service()], [podOf()]).map(({ id }) => id)).toEqual(blamed);
  });

  const balanced = service({ type: "LoadBalancer" }, { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } });
  const exposed = service({ type: "NodePort", ports: [{ nodePort: 30001 }] });
  test.each<[ObjectChange, string | undefined]>([
    [change("update", balanced, balanced), undefined],
    [change("update", balanced, service()), "192.0.2.1"],
    [change("delete", balanced, undefined), "192.0.2.1"],
    [change("delete", service(), undefined), undefined],
    [change("replace", service(), service({ clusterIP: "None" })), "10.0.0.1"],
    [change("update", exposed, service()), "node port 30001"],
  ])("addresses, case %#", (given, lost) => {
    expect(said(addressEffects(given))).toEqual(lost ? [`warning: it loses its address: ${lost}`] : []);
  });
});

describe("what goes while it is in use", () => {
  const mounting = (optional?: boolean) =>
    podSpec("1", "1", { volumes: [{ name: "v", configMap: { name: "flags", optional } }] });
  const gone = change("delete", object("ConfigMap", "flags"), undefined);
  const job = (status: object) => object("Job", "nightly", { spec: { template: { spec: mounting() } }, status });
  const rollout = change("update", workload("Deployment", "1", 1, {}, mounting()), workload("Deployment", "2", 1));
  test.each<[string, ObjectChange[], any[], any[], string | undefined]>([
    ["a pod", [], [podOf(mounting())], [], "Pod web-1-a"],
    ["a pod that does without", [], [podOf(mounting(true))], [], undefined],
    ["a pod that has ended", [], [podOf(mounting(), { status: { phase: "Succeeded" } })], [], undefined],
    ["a pod that the plan replaces", [rollout], [podOf(mounting())], [], undefined],
    ["a Job", [], [], [job({})], "Job nightly"],
    ["a finished Job", [], [], [job({ conditions: [{ type: "Complete", status: "True" }] })], undefined],
  ])("%s", (_, others, pods, jobs, user) => {
    expect(said(inUseEffects([gone, ...others], pods, jobs))).toEqual(
      user ? [`warning: it is still used by ${user}`] : [],
    );
  });
});

describe("grants", () => {
  const role = (verbs: string[], resources = ["pods"]) =>
    object("Role", "r", { rules: [{ apiGroups: [""], resources, verbs }] });
  const binding = (...names: string[]) =>
    object("RoleBinding", "b", {
      roleRef: { kind: "Role", name: "r" },
      subjects: names.map((name) => ({ kind: "User", name })),
    });
  test.each<[any, any, string[]]>([
    [role(["get"]), role(["get", "delete"]), ["info: grants User ann: delete on pods"]],
    [role(["*"]), role(["get"]), []],
    [role(["get"]), role(["get"], ["pods", "secrets"]), ["warning: grants User ann: get on secrets"]],
  ])("by a role, case %#", (before, after, expected) => {
    expect(said(roleEffects(change("update", before, after), [binding("ann")]))).toEqual(expected);
  });

  test("by a binding, to those that are new", () => {
    const effects = (...names: string[]) =>
      said(bindingEffects(change("update", binding("ann"), binding(...names)), role(["get"])));
    expect(effects("ann", "bob")).toEqual(["info: grants User bob the Role r in shop: get on pods"]);
    expect(effects()).toEqual([]);
  });

  test("what the user lacks is a line for each resource", () => {
    const lacking = ["create", "patch"].flatMap((verb) =>
      ["a", "b"].map((namespace) => ({ verb, group: "apps", resource: "deployments", namespace })),
    );
    expect(describeLacking(lacking)).toEqual(["create, patch deployments.apps in a, b"]);
  });
});

describe("a CRD", () => {
  const version = (name: string, fields: string[], more: object = {}, spec: object = {}) => ({
    ...{ name, served: true, storage: true, ...more },
    schema: {
      openAPIV3Schema: {
        properties: { spec: { ...spec, properties: Object.fromEntries(fields.map((field) => [field, {}])) } },
      },
    },
  });
  const crd = (...versions: object[]) =>
    object("CustomResourceDefinition", "c", { spec: { versions }, status: { storedVersions: ["v1"] } });
  test.each<[any, string[]]>([
    [crd(version("v1", ["a", "b", "c"])), []],
    [crd(version("v1", ["a"])), []],
    [crd(version("v1", ["b"])), ["warning: it drops the field spec.a, and its value in 1 instance: shop/one"]],
    [crd(version("v1", [], {}, { "x-kubernetes-preserve-unknown-fields": true })), []],
    [
      crd(version("v1", ["a"], { served: false, storage: false }), version("v2", ["a"])),
      ["warning: it stops serving v1, in which instances may be stored"],
    ],
  ])("case %#", (after, expected) => {
    const instances = [object("Thing", "one", { spec: { a: 1 } })];
    expect(said(definitionEffects(change("update", crd(version("v1", ["a", "b"])), after), instances))).toEqual(
      expected,
    );
  });
});

test.each<[unknown, unknown, boolean]>([
  ["1", "1000m", true],
  ["1Gi", "1024Mi", true],
  ["1m0s", "60s", true],
  [[{ cpu: "1", note: "" }], [{ cpu: 1 }], true],
  ["2", "1000m", false],
  ["1.1", "1.10", false],
  ["7", "007", false],
  [["a", "b"], ["b", "a"], false],
])("%j is a respelling of %j: %s", (live, declared, expected) => expect(isRespelling(live, declared)).toBe(expected));
