import * as v from "valibot";
import { fitsItsRole, inventoryKind } from "../../src/state/inventory-format";
import { packEntries } from "../../src/state/packing";
import { entry, object } from "../support";

const formats = () => ({ entrySchema: v.object({ count: v.optional(v.number()) }) });

test.each([
  [{}, true],
  [{ count: 1 }, true],
  [{ count: "1" }, false],
])("an entry with %j is written exactly if the inventory can be read with it", (fields, fits) => {
  const written = entry(object("ConfigMap/ns/a"), fields);
  const stored = {
    digestKey: "key",
    entries: packEntries([written]),
    outputs: { value: {}, secrets: [] },
    installed: [],
    contexts: {},
    revisions: [],
  };
  expect(fitsItsRole(written, formats)).toBe(fits);
  expect(v.is(inventoryKind(formats).schema, stored)).toBe(fits);
});
