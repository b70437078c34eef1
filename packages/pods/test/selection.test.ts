import { parsePorts } from "../src/port-forward";
import { isPodOf } from "../src/selection";

function object(title: string, fields: any = {}): any {
  const [kind, name] = title.split("/");
  return { apiVersion: "v1", kind, ...fields, metadata: { name, namespace: "shop", ...fields.metadata } };
}

function podOwnedBy(owner: string) {
  const [kind, name] = owner.split("/");
  return object("Pod/a", { metadata: { labels: { app: "web" }, ownerReferences: [{ kind, name }] } });
}

test.each([
  ["ReplicaSet/web-5d9c", "Deployment/web", {}, true],
  ["ReplicaSet/web-admin-5d9c", "Deployment/web", {}, false],
  ["ReplicaSet/web-5d9c", "Deployment/web", { metadata: { namespace: "other" } }, false],
  ["ReplicaSet/web-5d9c", "Rollout/web", {}, true],
  ["Job/report-29000000", "CronJob/report", {}, true],
  ["StatefulSet/web", "Deployment/web", {}, false],
  ["StatefulSet/web", "Pod/a", {}, true],
  ["StatefulSet/web", "Pod/b", {}, false],
  ["StatefulSet/web", "Service/any", { spec: { selector: { app: "web" } } }, true],
  ["StatefulSet/web", "Service/web", { spec: { selector: { app: "db" } } }, false],
  ["StatefulSet/web", "Service/web", { spec: {} }, false],
])("a pod of %s belongs to %s with %j: %s", (owner, title, fields, expected) => {
  expect(isPodOf(object(title, fields), podOwnedBy(owner))).toBe(expected);
});

test.each([
  [undefined, {}],
  ["8080", { local: 8080 }],
  ["8080:80", { local: 8080, remote: "80" }],
  [":http", { local: 0, remote: "http" }],
])("the ports %s are %j", (text, expected) => {
  expect(parsePorts(text)).toEqual(expected);
});

test.each(["http", "65536", "80:65536", "80:0", "80:", "1:2:3", "-1"])("the ports %s are refused", (text) => {
  expect(() => parsePorts(text)).toThrow("is not LOCAL[:REMOTE]");
});
