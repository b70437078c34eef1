import { ConfigMap, Provider, StackReference, random } from "keelson";
import { keyOf, resolved } from "../support";

const under = (args: object) => ({ provider: new Provider("p", args) });

test.each<[string, () => unknown, string | RegExp]>([
  [
    "a namespace keeps the stack's cluster",
    () => new ConfigMap("a", {}, under({ namespace: "n" })),
    /^home\/\/ConfigMap\/n\/a$/,
  ],
  [
    "a context leads to another cluster",
    () => new ConfigMap("a", {}, under({ context: "c" })),
    /^[\da-f]{16}\/\/ConfigMap\/shop\/a$/,
  ],
  [
    "a value stays with the state",
    () => new random.RandomId("a", { byteLength: 4 }, under({ context: "c" })),
    /^value:urn:/,
  ],
  [
    "only a Provider is one",
    () => new ConfigMap("a", {}, { provider: new StackReference("s") as any }),
    "must be a Provider",
  ],
])("%s", async (_, program, expected) => {
  expect(await keyOf(program)).toMatch(expected);
});

test("offline, two providers with one context lead to one cluster", async () => {
  const { program } = await resolved(() =>
    ["p", "q"].map((name) => new ConfigMap(name, {}, { provider: new Provider(name, { context: "c" }) })),
  );
  expect(new Set(program.withRole("object").map(({ identity }) => identity.cluster)).size).toBe(1);
});
