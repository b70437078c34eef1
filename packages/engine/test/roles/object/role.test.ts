import { ConfigMap, Namespace, Service } from "keelson";
import { isEntryOf, keyOf } from "../support";

test.each<[string, () => unknown, string]>([
  ["the logical name, in the run's namespace", () => new ConfigMap("a", {}), "home//ConfigMap/shop/a"],
  ["its metadata", () => new ConfigMap("a", { metadata: { name: "b", namespace: "n" } }), "home//ConfigMap/n/b"],
  ["no namespace, if its kind has none", () => new Namespace("a", {}), "home//Namespace//a"],
  ["the option import", () => new ConfigMap("a", {}, { import: "n/b" }), "home//ConfigMap/n/b"],
  [
    "nothing yet, if the server assigns the name",
    () => new ConfigMap("a", { metadata: { name: new Service("s", {}).spec.clusterIP } }),
    "pending",
  ],
  [
    "neither, if import and metadata disagree",
    () => new ConfigMap("a", { metadata: { name: "c" } }, { import: "b" }),
    "metadata names another object",
  ],
  [
    "nothing, if another resource has the name",
    () => ["a", "b"].map((one) => new ConfigMap(one, { metadata: { name: "c" } })),
    "The same thing is declared by",
  ],
])("an object is named by %s", async (_, program, expected) => {
  expect(await keyOf(program)).toContain(expected);
});

test.each([
  [{}, true],
  [
    {
      manager: "m",
      live: "d",
      borrowed: true,
      rollout: { digest: "d" },
      data: { crdsOf: { name: "c", version: "1" } },
    },
    true,
  ],
  [{ fromANewerVersion: 1 }, true],
  [{ borrowed: "yes" }, false],
  [{ rollout: {} }, false],
  [{ recreating: [] }, false],
])("an object's entry with %j is whole: %s", (fields, expected) => {
  expect(isEntryOf("object", fields)).toBe(expected);
});
