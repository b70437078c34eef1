import { checkTogether } from "@keelson/schema";
import { deployment, labels } from "./support/objects";

const unknown = Symbol("unknown");
const check = (...objects: object[]) =>
  checkTogether(objects, { isUnknown: (value) => value === unknown }).map(
    ({ index, message }) => `${index}: ${message}`,
  );
const named = (apiVersion: string, kind: string, fields: object) => ({
  apiVersion,
  kind,
  metadata: { name: "web" },
  ...fields,
});
const service = (spec: object) => named("v1", "Service", { spec });

test("a selector must match all labels of one pod in its namespace", () => {
  expect(check(deployment(), service({ selector: labels }), service({}))).toEqual([]);
  expect(check(deployment(), service({ selector: { ...labels, tier: "a" } }))).toEqual([
    "1: spec.selector (app=web,tier=a) matches no pod that is declared here in its namespace.",
  ]);
  expect(check({ ...deployment(), metadata: { namespace: "other" } }, service({ selector: labels }))).toHaveLength(1);
  expect(check(deployment({}, {}, { template: unknown }), service({ selector: { any: "thing" } }))).toEqual([]);
});

test("a workload must select its own pods", () => {
  expect(check(deployment({}, {}, { selector: { matchLabels: { app: "api" } } }))).toEqual([
    expect.stringContaining("0: spec.selector.matchLabels.app matches nothing in spec.template.metadata.labels"),
  ]);
});

test("a key must be in the ConfigMap, unless it is optional or can't be known", () => {
  const user = (ref: object) =>
    deployment({ env: [{ name: "A", valueFrom: { configMapKeyRef: { name: "web", ...ref } } }] });
  const flags = named("v1", "ConfigMap", { data: { level: "1" } });
  expect(check(flags, user({ key: "levl" }))).toEqual([
    "1: spec.template.spec.containers[0].env[0].valueFrom.configMapKeyRef.key names the key levl, which ConfigMap web lacks. Did you mean level?",
  ]);
  expect(
    check(flags, user({ key: "level" }), user({ key: "x", optional: true }), user({ key: "x", name: "theirs" })),
  ).toEqual([]);
  expect(check({ ...flags, data: unknown }, user({ key: "x" }))).toEqual([]);
  expect(
    check(flags, deployment({}, { volumes: [{ configMap: { name: "web", items: [{ key: "x" }] } }] })),
  ).toHaveLength(1);
});

test("an Ingress must name a port of its Service", () => {
  const web = service({ ports: [{ name: "http", port: 80, targetPort: 8080 }] });
  const ingress = (port: object) =>
    named("networking.k8s.io/v1", "Ingress", {
      spec: { rules: [{ http: { paths: [{ backend: { service: { name: "web", port } } }] } }] },
    });
  expect(check(web, ingress({ number: 80 }), ingress({ name: "http" }), ingress({ number: unknown }))).toEqual([]);
  expect(check(web, ingress({ number: 8080 }))).toEqual([
    "1: spec.rules[0].http.paths[0].backend.service.port.number names the port 8080, which Service web lacks. It has 80.",
  ]);
});

test("replicas are left to an autoscaler", () => {
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
  const autoscaler = named("autoscaling/v2", "HorizontalPodAutoscaler", { spec: { scaleTargetRef } });
  expect(check(deployment(), autoscaler)).toEqual([]);
  expect(check(deployment({}, {}, { replicas: 2 }), autoscaler)).toEqual([
    expect.stringContaining("0: spec.replicas is also set by HorizontalPodAutoscaler web"),
  ]);
});

test("an autoscaler's utilization needs a request", () => {
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
  const metrics = [{ type: "Resource", resource: { name: "cpu", target: { type: "Utilization" } } }];
  const autoscaler = named("autoscaling/v2", "HorizontalPodAutoscaler", { spec: { scaleTargetRef, metrics } });
  const requesting = (resources: unknown) =>
    named("apps/v1", "Deployment", { spec: { template: { spec: { containers: [{ name: "main", resources }] } } } });
  expect(check(requesting({ requests: { memory: "1Gi" } }), autoscaler)).toEqual([
    expect.stringContaining("1: spec.metrics[0].resource needs a request for cpu, which the container main lacks"),
  ]);
  expect(check(requesting({}), autoscaler, named("v1", "LimitRange", {}))).toEqual([]);
  for (const resources of [{ limits: { cpu: 1 } }, unknown])
    expect(check(requesting(resources), autoscaler)).toEqual([]);
});
