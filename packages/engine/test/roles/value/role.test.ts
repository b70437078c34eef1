import { random } from "keelson";
import { isEntryOf, planned } from "../support";

const password =
  (args: object = {}, opts?: object, name = "db") =>
  () =>
    new random.RandomPassword(name, { length: 16, ...args }, opts);
const made = async (program = password()) => (await planned(program)).apply();

test.each<[string, () => unknown, object, string, boolean]>([
  ["nothing has changed", password(), {}, "same", true],
  ["it has an alias for its old name", password({}, { aliases: [{ name: "db" }] }, "main"), {}, "same", true],
  ["the change is ignored", password({ length: 20 }, { ignoreChanges: ["length"] }), {}, "same", true],
  ["an argument has changed", password({ length: 20 }), {}, "replace: length changed", false],
  ["a keeper has changed", password({ keepers: { v: "2" } }), {}, "replace: keepers changed", false],
  ["the user asks for a new one", password(), { replace: ["db"] }, "replace: asked for by", false],
])("a password that exists, when %s", async (_, program, options, op, isKept) => {
  const earlier = await made();
  const { ops, apply } = await planned(program, [earlier], options);
  const entry = await apply();
  expect(ops).toEqual([expect.stringContaining(op)]);
  expect(entry.data.state.value.result === earlier.data.state.value.result).toBe(isKept);
  expect([entry.key, isEntryOf("value", entry)]).toEqual([earlier.key, true]);
});

test("a protected password is not made anew", async () => {
  const earlier = await made(password({}, { protect: true }));
  await expect(planned(password({ length: 20 }), [earlier])).rejects.toThrow("it is protected");
});

test.each([
  ["an up deletes a value", false, true, { steps: [{ op: "delete" }] }],
  ["a rollback keeps a value", true, true, undefined],
  ["an entry whose value was never made goes without a step", true, false, { steps: [], isHarmless: true }],
])("%s", async (_, isRollback, wasMade, expected) => {
  const { action, apply, planRemoval } = await planned(password(), [], { isRollback });
  const removal = await planRemoval(wasMade ? await apply() : action.entry);
  expect([removal]).toMatchObject([expected]);
});
