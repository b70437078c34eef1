import { Service } from "keelson";
import { declaring, keyOf } from "../support";

const condition = { kind: "Pod", name: "p", jsonPath: "$.status.phase", operator: "NotEmpty" };
const wait = (fields: object, more: object = {}) =>
  declaring({ role: "wait" }, { conditions: [{ ...condition, ...fields }], ...more });

test.each<[string, () => unknown, string]>([
  ["has no entry", wait({}), "no key"],
  ["is refused for a wrong path", wait({ jsonPath: "$[" }), "waitUntil for Pod p"],
  ["may have a wrong path if it is unchecked", wait({ jsonPath: "$[" }, { unchecked: true }), "no key"],
  ["is pending while a value is unknown", () => wait({ value: new Service("s", {}).spec.clusterIP })(), "pending"],
])("a wait %s", async (_, program, expected) => {
  expect(await keyOf(program)).toContain(expected);
});
