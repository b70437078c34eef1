import { makesRoom } from "../../../src/roles/hooks/hook-objects";
import { object, owner } from "../../support";
import { declaring, digest, isEntryOf, keyOf, planned } from "../support";

const hook = { manifest: object("Pod/shop/migrate"), deletePolicies: [] };
const phase = (fields: object = {}) =>
  declaring(
    { role: "hooks" },
    { id: "shop/db/pre", when: "pre", namespace: "shop", install: [hook], upgrade: [hook], trigger: "1", ...fields },
  );
const ranFor = (trigger: string) => ({
  tag: "hooks",
  key: "hooks:home:shop/db/pre",
  urn: "old",
  deletion: {},
  declared: digest(trigger),
});

test("a phase is known by its id, whatever its resource is called", async () => {
  expect(await keyOf(phase())).toBe("hooks:home:shop/db/pre");
});

test.each<[string, object, object[]]>([
  ["it has run for this trigger", {}, [ranFor("1")]],
  ["it has no hook for an upgrade", { upgrade: [] }, [ranFor("0")]],
  ["it has no hook for an installation", { install: [] }, []],
  ["Helm has run it for this trigger", { adopted: { hooksHaveRun: true } }, []],
])("a phase runs nothing, and records its trigger, if %s", async (_, fields, entries) => {
  const { ops, apply } = await planned(phase(fields), entries);
  expect([ops, (await apply()).declared]).toEqual([[], digest("1")]);
});

const leftByHelm = { metadata: { annotations: { "helm.sh/hook": "pre-install" } } };

test.each<[string, any, object, boolean | string]>([
  ["the stack's own Pod", owner.label(object("Pod/shop/a")), {}, true],
  ["a Pod that the program also declares", owner.label(object("Pod/shop/a")), { reserved: true }, false],
  ["a claim", owner.label(object("PersistentVolumeClaim/shop/a")), {}, false],
  [
    "a claim whose policy says so",
    owner.label(object("PersistentVolumeClaim/shop/a")),
    { policies: ["before-hook-creation"] },
    true,
  ],
  ["a Namespace", object("Namespace/a"), {}, false],
  ["Helm's Pod, in an adoption", object("Pod/shop/a", leftByHelm), { adopts: true }, true],
  ["Helm's Pod", object("Pod/shop/a", leftByHelm), {}, "If Helm left it"],
  ["someone else's Pod", object("Pod/shop/a"), { adopts: true }, "Delete or rename it"],
])("whether a hook deletes %s of its name", (_, live, fields, expected) => {
  const ask = () => makesRoom({ desired: { node: { identity: live } }, policies: [], ...fields } as any, live, owner);
  if (typeof expected === "string") expect(ask).toThrow(expected);
  else expect(ask()).toBe(expected);
});

test.each([
  [{ data: { left: [{ cluster: "home", apiVersion: "v1", kind: "Pod", name: "a" }], startedFor: "d" } }, true],
  [{ data: { left: [{ name: "a" }] } }, false],
])("a phase's entry with %j is whole: %s", (fields, expected) => {
  expect(isEntryOf("hooks", fields)).toBe(expected);
});
