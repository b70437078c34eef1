import { type PolicySubject, UNKNOWN } from "@keelson/core";
import { openPolicies } from "../src";
import { enforce } from "../src/enforcement";
import { PolicyPack } from "../src/pack";

const SOUND = { name: "web", image: "web:1", resources: { limits: { cpu: 1, memory: "1Gi" } }, readinessProbe: {} };

function pod(container: object, spec: object = {}): PolicySubject {
  const metadata = { name: "web-1", namespace: "shop" };
  return {
    type: "kubernetes:core/v1:Pod",
    name: "web",
    urn: "web",
    props: { apiVersion: "v1", kind: "Pod", metadata, spec: { containers: [{ ...SOUND, ...container }], ...spec } },
    object: { kind: "Pod", ...metadata },
    isSecret: () => false,
    options: {},
    dependencies: [],
  };
}

const check = async (subject: PolicySubject, exemptions: any[] = []) =>
  (await openPolicies([{ name: "production", base: "." }], exemptions)).checkResource(subject);

test.each([
  [{}, {}, []],
  [{ image: "web" }, {}, ["pinned-images"]],
  [{ image: "web:latest" }, {}, ["pinned-images"]],
  [{ image: "registry.example:5000/web" }, {}, ["pinned-images"]],
  [{ image: "web@sha256:00" }, {}, []],
  [{ resources: { requests: { cpu: 1 } } }, {}, ["requests"]],
  [{ resources: undefined }, { resources: SOUND.resources }, []],
  [{ resources: UNKNOWN }, {}, []],
  [{ readinessProbe: undefined }, {}, ["probes"]],
  [{ readinessProbe: undefined }, { restartPolicy: "Never" }, []],
  [{ env: [{ name: "DB_PASSWORD", value: "hunter2" }] }, {}, ["no-secret-in-env"]],
  [{ env: [{ name: "DB", value: "postgres://web:hunter2@db" }] }, {}, ["no-secret-in-env"]],
  [{ env: [{ name: "DB", value: "postgres://web:$(PASS)@db" }] }, {}, []],
  [{ env: [{ name: "TOKEN", value: "/run/token" }] }, {}, []],
])("production finds in the container %j of the pod %j: %j", async (container, spec, expected) => {
  const violations = (await check(pod(container, spec))).filter(({ code }) => code === "policy");
  expect(violations.map(({ policy }) => policy)).toEqual(expected.map((name) => `production/${name}`));
  expect(violations.map(({ message }) => message).join()).not.toContain("hunter2");
});

test.each([
  ["production/pinned-images", "Pod/web-1", "policy-exempt"],
  ["pinned-images", "Pod/shop/web-1", "policy-exempt"],
  ["production", "Pod/shop/web*", "policy-exempt"],
  ["production", "Pod/web", "policy"],
  ["production", "Pod/web.1*", "policy"],
  ["production", "Pod/other/web-1", "policy"],
  ["production", "Job/web-1", "policy"],
  ["probes", "Pod/web-1", "policy"],
])("an exemption from %s for %s leaves a finding with the code %s", async (policy, object, code) => {
  expect(await check(pod({ image: "web" }), [{ policy, object, reason: "It is old." }])).toMatchObject([{ code }]);
});

describe("a pack", () => {
  const rule = { name: "rule", description: "", validateResource() {} };
  const enforced = (policies: any[], own?: any, listed?: any) =>
    enforce(new PolicyPack("pack", { policies }, own), listed);

  test.each([
    [{}, {}, ["advisory"]],
    [{ all: "mandatory" }, {}, ["mandatory"]],
    [{ all: "mandatory", rule: "advisory" }, {}, ["advisory"]],
    [{ rule: "advisory" }, { all: "mandatory" }, ["mandatory"]],
    [{}, { rule: { enforcementLevel: "disabled" } }, []],
  ])("with the config %j, listed with %j, has the levels %j", (own, listed, expected) => {
    expect(enforced([rule], own, listed).map(({ level }) => level)).toEqual(expected);
  });

  test.each([
    [[rule], { rul: "advisory" }, "has no policy rul to configure"],
    [[rule], { rule: "strict" }, 'the level "strict"'],
    [[rule, rule], {}, "a name of its own"],
    [[{ name: "rule" }], {}, "needs validateResource"],
    [[{ ...rule, configSchema: { required: ["team"] } }], {}, "needs the config team"],
  ])("is refused (%#)", (policies, listed, message) => {
    expect(() => enforced(policies, {}, listed)).toThrow(message);
  });
});
