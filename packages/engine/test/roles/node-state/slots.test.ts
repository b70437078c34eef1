import fc from "fast-check";
import { applyPatch } from "fast-json-patch";
import { slotContent, guardedPatch, withContent } from "../../../src/roles/node-state/slots";

describe("the things on a Node", () => {
  const key = fc.constantFrom("a", "example.com/a", "a~b");
  const slot = fc.oneof(
    fc.record({ aspect: fc.constantFrom("label", "annotation"), key }),
    fc.record({ aspect: fc.constant("taint"), key, effect: fc.constantFrom("NoSchedule", "NoExecute") }),
    fc.constant({ aspect: "cordon" }),
  ) as fc.Arbitrary<any>;
  const write = fc
    .tuple(slot, fc.constantFrom(null, "", "x", "true"))
    .filter(([{ aspect }, content]) => aspect !== "cordon" || content === null || content === "true");
  const bare = { apiVersion: "v1", kind: "Node", metadata: { name: "n", uid: "u" }, spec: {} };
  const node = fc
    .array(write)
    .map((writes) => writes.reduce((result, [at, content]) => withContent(result, at, content), bare as any));

  test("writing one changes it and no other", () => {
    const property = fc.property(node, write, slot, (before, [at, content], other) => {
      const after = withContent(before, at, content);
      const same = ["aspect", "key", "effect"].every((field) => at[field] === other[field]);
      expect(slotContent(after, other)).toBe(same ? content : slotContent(before, other));
    });
    fc.assert(property, { seed: 1 });
  });

  test("the patch leads to the wanted Node, and tests each path that it writes", () => {
    const property = fc.property(node, write, (before, [at, content]) => {
      const after = withContent(before, at, content);
      const patch = guardedPatch(before, after) as any[];
      const writes = patch.filter(({ op }) => op !== "test");
      expect(applyPatch(before, writes, true, false).newDocument).toEqual(after);
      for (const one of writes) expect(patch[patch.indexOf(one) - 1]).toMatchObject({ op: "test", path: one.path });
    });
    fc.assert(property, { seed: 1 });
  });
});
