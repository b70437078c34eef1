import { roles } from "../../../src/roles";
import { declaring, isEntryOf, keyOf, planned } from "../support";

const records = declaring({ role: "helm-records" }, { namespace: "shop", release: "db" });
const data = { namespace: "shop", release: "db", copies: ["head"], secrets: ["head", "shard"] };

test("records that have been retired are not looked for again, and their copies stay", async () => {
  const entry = { tag: "helm-records", key: await keyOf(records), deletion: {}, declared: "retired", data };
  const { action } = await planned(records, [entry]);
  expect([action.type, roles(entry).documents!(action.entry)]).toEqual(["none", ["head", "shard"]]);
});

test.each([
  [{}, true],
  [{ data }, true],
  [{ data: { ...data, secrets: undefined } }, false],
])("an entry with %j is whole: %s", (fields, expected) => {
  expect(isEntryOf("helm-records", fields)).toBe(expected);
});
