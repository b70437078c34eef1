import { roles } from "../../../src/roles";
import { declaring, isEntryOf, planned } from "../support";

const release = (version: number, more: object = {}) =>
  declaring(
    { role: "release", rendering: { record: { version }, shownNotes: "", ...more } },
    { namespace: "shop", release: "db", chart: "chart" },
  );

/** The entry of a release that has been deployed in full at revision 3. */
async function deployed() {
  const entry = await (await planned(release(3))).apply();
  return { ...entry, data: { ...entry.data, unfinished: undefined } };
}

test.each<[string, () => unknown, boolean, object]>([
  ["the same rendering is not stored again", release(3), false, { revision: 3, unfinished: undefined, secrets: ["s"] }],
  ["a new revision is unfinished until its run succeeds", release(4), true, { lastRevision: 4, unfinished: true }],
  ["an earlier revision keeps the highest number", release(2), true, { revision: 2, lastRevision: 3 }],
  [
    "new random values remember the finished ones",
    release(3, { rotation: 1 }),
    true,
    { rotation: 1, finishedRotation: undefined, unfinished: true },
  ],
])("%s", async (_, program, isStored, data) => {
  const { action, ops } = await planned(program, [await deployed()]);
  expect([action.rendering !== undefined, action.data, ops]).toMatchObject([isStored, data, []]);
});

test("a takeover that gives other objects than Helm's needs forceConflicts", async () => {
  const program = release(1, { adopted: { differences: ["ConfigMap a"] } });
  await expect(planned(program)).rejects.toThrow("ConfigMap a");
  const { action } = await planned(program, [], { forceConflicts: true });
  expect(roles(action.node).isNew!(action, false)).toBe(false);
});

test("an entry names its Secrets and its chart", async () => {
  const entry = await deployed();
  const { documents, componentNames } = roles(entry);
  expect([documents!(entry), componentNames!(entry)]).toEqual([["s"], { urn: "chart", names: ["db", "shop/db"] }]);
  expect([entry, { data: { ...entry.data, secrets: undefined } }].map((one) => isEntryOf("release", one))).toEqual([
    true,
    false,
  ]);
});
