import fc from "fast-check";
import { beyondReview } from "../src/consent";
import { findOrder } from "../src/dependencies";
import { type Move, findMoves } from "../src/moves";

const key = (name: string) => `home//ConfigMap/ns/${name}`;

/** A planned stack. It `has`, `requires` and `uses` ConfigMaps, by name. */
function stack(title: string, { has = [], shares = [], requires = [], uses = [], ...more }: any = {}): any {
  const object = (isShared: boolean) => (name: string) => ({
    key: key(name),
    identity: { kind: "ConfigMap", name },
    isShared,
  });
  const objects = [...has.map(object(false)), ...shares.map(object(true))];
  const footprint = {
    id: `state/${title}`,
    cluster: "one",
    objects,
    requires: requires.map(key),
    contract: { reads: [], uses: uses.map(key) },
    leaving: [],
    arriving: [],
  };
  return { title, footprint: { ...footprint, ...more } };
}

const order = (...stacks: any[]) =>
  findOrder(
    stacks,
    () => [],
    ({ title }) => title,
  );

test.each([
  ["what is required comes first", [stack("a", { requires: ["x"] }), stack("b", { has: ["x"] })], "ba"],
  ["what is named comes first", [stack("a", { uses: ["x"] }), stack("b", { has: ["x"] })], "ba"],
  ["the owner comes before those that share", [stack("a", { shares: ["x"] }), stack("b", { has: ["x"] })], "ba"],
  [
    "a name gives way in a cycle",
    [stack("a", { has: ["y"], uses: ["x"] }), stack("b", { has: ["x"], requires: ["y"] })],
    "ab",
  ],
  [
    "another cluster's object doesn't count",
    [stack("a", { has: ["y"], requires: ["x"] }), stack("b", { has: ["x", "y"], cluster: "two" })],
    "ab",
  ],
  [
    "a provider's cluster does",
    [
      { ...stack("a"), footprint: { ...stack("a").footprint, requires: ["two//ConfigMap/ns/x"] } },
      stack("b", { has: ["x"], cluster: "two" }),
    ],
    "ba",
  ],
])("%s", (_, stacks, expected) => {
  const found = order(...stacks);
  expect([found.stacks.map(({ title }) => title).join(""), found.errors]).toEqual([expected, []]);
});

test("each stack comes after all that it requires, or a cycle is reported", () => {
  const edges = fc.array(fc.nat(5), { maxLength: 2 });
  fc.assert(
    fc.property(fc.array(fc.tuple(edges, edges), { minLength: 6, maxLength: 6 }), (given) => {
      const stacks = given.map(([requires, uses], index) => stack(`${index}`, { has: [index], requires, uses }));
      const found = order(...stacks);
      const reach = (from: number, seen = new Set<number>()) => {
        for (const next of given[from][0]) if (next !== from && !seen.has(next)) reach(next, seen.add(next));
        return seen;
      };
      const hasCycle = given.some((_, index) => reach(index).has(index));
      expect(found.errors.length > 0).toBe(hasCycle);
      const at = (index: number) => found.stacks.indexOf(stacks[index]);
      if (!hasCycle)
        given.forEach(([requires], index) =>
          requires.forEach((other) => expect(at(other)).toBeLessThanOrEqual(at(index))),
        );
    }),
    { seed: 1 },
  );
});

describe("moves", () => {
  const object = { key: key("x"), tag: "object", urns: ["x"] };
  const value = (owner: string) => ({ key: `value:${owner}`, tag: "value", urns: ["password"] });
  test.each([
    [
      "an object, with the value of the same URN",
      { leaving: [object, value("a")] },
      { arriving: [object, value("b")] },
      [[key("x"), "value:a"]],
    ],
    [
      "an automatic name",
      { leaving: [{ ...object, key: key("x-1") }] },
      { arriving: [{ ...object, key: key("x-2"), keyStem: key("x-") }], id: "other/a" },
      [[key("x-1")]],
    ],
    [
      "no stated name by its URN",
      { leaving: [object] },
      { arriving: [{ ...object, key: key("y") }], id: "other/a" },
      [],
    ],
    ["no value alone", { leaving: [value("a")] }, { arriving: [value("b")] }, []],
    ["nothing between clusters", { leaving: [object] }, { arriving: [object], cluster: "two" }, []],
    ["one that has begun", {}, { transfer: { from: "state/a", to: "state/b", keys: ["k"] } }, [["k"]]],
  ])("are found for %s", (_, a, b, expected) => {
    const [stacks, moves] = [[stack("a", a), stack("b", b)], [] as Move<any>[]];
    expect([findMoves(stacks, moves), findMoves(stacks, moves)]).toEqual([expected.length > 0, false]);
    expect(moves.map(({ keys }) => [...keys])).toEqual(expected);
  });
});

const step = (op: string, ...paths: string[]): any => ({
  id: "x",
  op,
  verified: true,
  changes: paths.map((path) => ({ path })),
});

test.each([
  [step("update", "data.a"), step("update", "data"), true],
  [step("update", "data.b"), step("update", "data.a"), false],
  [step("update", "data.b"), { ...step("update"), verified: false }, true],
  [step("update", "data.a"), step("same"), false],
  [step("update", "data.a"), step("replace"), true],
  [step("replace"), step("update"), false],
  [step("delete"), { ...step("delete"), retained: true }, false],
  [step("create"), undefined, false],
])("whether %j is within the reviewed %j", (real, reviewed, isWithin) => {
  expect(beyondReview([real], { steps: reviewed ? [reviewed] : [], pending: [] }, { mayFillPending: true })).toEqual(
    isWithin ? [] : [real],
  );
});

test("under a saved plan, what was pending may be created and not deleted", () => {
  const review = { steps: [], pending: [{ urn: "u", waitsFor: [] }] };
  expect(beyondReview([step("create"), step("delete")], review, { mayFillPending: true })).toEqual([step("delete")]);
});
