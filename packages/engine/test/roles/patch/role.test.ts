import { ConfigMap, ConfigMapPatch } from "keelson";
import { keyOf, resolved } from "../support";

const patch = (name = "p", opts?: object) => new ConfigMapPatch(name, { metadata: { name: "a" } }, opts);

test.each<[string, () => unknown, string | RegExp]>([
  [
    "has a key of its own beside its object",
    () => [new ConfigMap("a", {}), patch()],
    /^patch:home\/\/ConfigMap\/shop\/a:urn:.*::p$/,
  ],
  ["may share its object with another patch", () => [patch("p"), patch("q")], /::q$/],
  [
    "may not share its field manager",
    () => ["p", "q"].map((name) => patch(name, { fieldManager: "m" })),
    "each would remove the other's fields",
  ],
  ["can't be imported", () => patch("p", { import: "a" }), "only for an object that the stack is to own"],
])("a patch %s", async (_, program, expected) => {
  expect(await keyOf(program)).toMatch(expected);
});

test("a patch follows its object, whichever is declared first", async () => {
  const { program } = await resolved(() => [patch(), new ConfigMap("a", {})]);
  expect(program.nodes.map(({ body }) => body.role)).toEqual(["object", "patch"]);
});
