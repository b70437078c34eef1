import { roles } from "../../../src/roles";
import { object } from "../../support";
import { declaring, isEntryOf, keyOf } from "../support";

test.each([
  [{ id: "shop/db/pre-delete" }, /^on-delete:home:shop\/db\/pre-delete$/],
  [{}, /^on-delete:home:urn:.*::thing$/],
])("an action with %j has the key %s", async (fields, key) => {
  expect(await keyOf(declaring({ role: "on-delete" }, { namespace: "shop", ...fields }))).toMatch(key);
});

test("policies and masking find the manifests and the hooks of an action", () => {
  const manifest = object("Pod/shop/a");
  expect(roles({ tag: "on-delete" }).embeddedManifests!({ manifests: [manifest], hooks: [{ manifest }] })).toEqual([
    ["manifests", 0],
    ["hooks", 0, "manifest"],
  ]);
});

test.each([
  [{}, true],
  [{ data: { action: { value: { namespace: "shop" }, secrets: [] }, owner: "urn", begun: ["key"] } }, true],
  [{ data: { action: { namespace: "shop" } } }, false],
])("an action's entry with %j is whole: %s", (fields, expected) => {
  expect(isEntryOf("on-delete", fields)).toBe(expected);
});
