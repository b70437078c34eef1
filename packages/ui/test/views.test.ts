import fc from "fast-check";
import { toPageJson } from "../src/json";
import { sideBySide, toStepViews } from "../src/plan-view";
import { NODE, layOut } from "../web/stack/layout";
import { noDrift } from "../web/text";

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index}`);

test.each([
  ["a scalar", 2, 3, [{ before: "2", after: "3" }]],
  ["a change of type", "2", 2, [{ before: '"2"', after: "2" }]],
  ["a new field", undefined, { a: 1 }, [{ after: "a: 1" }]],
  ["an integer beyond 2^53", 9007199254740993n, undefined, [{ before: "9007199254740993" }]],
  ["two secrets", "[secret]", "[secret]", [{ before: "[secret]", after: "[secret]" }]],
  [
    "a last line break",
    "a\nb",
    "a\nb\n",
    [{ before: "a", after: "a", same: true }, { before: "b", after: "b", same: true }, { after: "" }],
  ],
  [
    "one line of a long text",
    numbered(20).join("\n"),
    numbered(20).with(19, "new").join("\n"),
    [
      { skipped: 16 },
      ...[16, 17, 18].map((at) => ({ before: `line ${at}`, after: `line ${at}`, same: true })),
      { before: "line 19", after: "new" },
    ],
  ],
])("side by side: %s", (_, before, after, rows) => expect(sideBySide(before, after)).toEqual(rows));

test("steps come by danger, and an unchanged one only if it has additions", () => {
  const step = (name: string, op: string, more = {}): any => ({ name, op, patch: [], ...more });
  const steps = [
    step("new", "create"),
    step("same", "same"),
    step("added to", "same", { additions: [{ path: "a", value: 1, manager: "kubectl" }] }),
    step("replaced", "replace"),
    step("deleted", "delete"),
    step("refused", "update", { effects: [{ severity: "error" }] }),
  ];
  expect(toStepViews(steps).map(({ name }) => name)).toEqual(["refused", "deleted", "replaced", "added to", "new"]);
});

test("a character that hides or reverses text is spelt out, but not in an id", () => {
  expect(JSON.parse(toPageJson({ id: "a\u202eb", name: "a\u202eb" }))).toEqual({ id: "a\u202eb", name: "a\\u202eb" });
});

describe("the graph's layout", () => {
  test("places each object once, inside its group and over no other, with edges from left to right", () => {
    const item = fc.record({
      component: fc.constantFrom([], ["a"], ["a", "b"]),
      needs: fc.array(fc.nat(), { maxLength: 2 }),
    });
    const property = fc.property(
      fc.array(item, { maxLength: 14 }),
      fc.integer({ min: 300, max: 1500 }),
      (items, room) => {
        const objects = items.map(({ component, needs }, index) => ({
          ...{ id: `${index}`, kind: "ConfigMap", component: [...component] },
          needs: index === 0 ? [] : [...new Set(needs.map((at) => `${at % index}`))],
        }));
        const { nodes, groups, edges, width } = layOut(objects, room);
        expect(nodes.map(({ id }) => id).sort()).toEqual(objects.map(({ id }) => id).sort());
        for (const node of nodes) {
          const group = groups.find(({ ids }) => ids.includes(node.id))!;
          expect(node.y > group.y && node.y + NODE.height < group.y + group.height && node.x + NODE.width < width).toBe(
            true,
          );
          expect(
            nodes.filter(({ x, y }) => Math.abs(x - node.x) < NODE.width && Math.abs(y - node.y) < NODE.height),
          ).toEqual([node]);
        }
        for (const { points } of edges) expect(points[0]!.x).toBeLessThan(points.at(-1)!.x);
      },
    );
    fc.assert(property, { seed: 18, numRuns: 30 });
  });

  test.each([
    ["a chain", (index: number) => `${index - 1}`],
    ["a star", () => "0"],
  ])("of %s of 5,000 has them all, and says that it leaves edges out", (_, need) => {
    const objects = numbered(5000).map((_, index) => ({
      id: `${index}`,
      kind: "ConfigMap",
      component: [],
      needs: index ? [need(index)] : [],
    }));
    const { nodes, groups, edges } = layOut(objects, 1200);
    expect([nodes.length, edges.length, groups[0]!.isSimplified]).toEqual([5000, 0, true]);
  });
});

test("a stack is called free of drift only if all its objects could be read", () => {
  expect([noDrift(undefined), noDrift(0), noDrift(2)]).toEqual([
    "No drift",
    "No drift",
    "No drift found; 2 objects not checked",
  ]);
});
