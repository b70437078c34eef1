import { ConfigMap, Namespace, Service, output } from "keelson";
import { keyOf, resolved } from "../support";

test.each<[string, () => unknown, object]>([
  ["a name", () => ConfigMap.get("x", "a"), { namespace: "shop", name: "a" }],
  ["a namespace and a name", () => ConfigMap.get("x", "n/a"), { namespace: "n", name: "a" }],
  ["the name of a cluster-scoped object", () => Namespace.get("x", "a"), { namespace: undefined, name: "a" }],
])("get() takes %s, and has no entry", async (_, program, identity) => {
  const { node } = await resolved(program);
  expect([node.identity, node.key]).toEqual([expect.objectContaining(identity), undefined]);
});

test.each<[string, () => unknown, string]>([
  ["an empty id", () => ConfigMap.get("x", output("")), "get() needs the object's id"],
  ["an id that the server assigns", () => ConfigMap.get("x", new Service("s", {}).spec.clusterIP), "pending"],
])("get() with %s names no object", async (_, program, expected) => {
  expect(await keyOf(program)).toContain(expected);
});
