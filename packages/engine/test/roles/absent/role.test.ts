import { ConfigMap, Namespace } from "keelson";
import { roles } from "../../../src/roles";
import { keyOf, resolved } from "../support";

test.each<[string, () => unknown, string]>([
  ["has the key of its object", () => ConfigMap.absent("a"), "home//ConfigMap/shop/a"],
  [
    "clashes with that object",
    () => [new ConfigMap("a", {}), ConfigMap.absent("b", { name: "a" })],
    "both present and absent",
  ],
])("an absence %s", async (_, program, expected) => {
  expect(await keyOf(program)).toContain(expected);
});

test("two absences of one object are one, and don't wait for its namespace", async () => {
  const { program } = await resolved(() => [
    new Namespace("shop", {}),
    ConfigMap.absent("a"),
    ConfigMap.absent("b", { name: "a" }),
  ]);
  expect(program.withRole("absent").map(({ needs }) => needs)).toEqual([[]]);
});

test.each([
  [undefined, "ready"],
  [{}, "failed"],
])("with the deletion %j, an absence is %s", async (deletes, state) => {
  expect(await roles({ tag: "absent" }).health!({ deletes } as any, undefined as never)).toMatchObject({ state });
});
