import { NodeCordon, NodeLabel, NodeTaint } from "keelson";
import { isEntryOf, keyOf } from "../support";

const label = (name: string, value: string) => new NodeLabel(name, { node: "n", key: "zone", value });

test.each<[() => unknown, string]>([
  [() => label("a", "x"), "node-state:home/n/label zone"],
  [
    () => new NodeLabel("a", { node: "n", prefix: "example.com", absent: true }),
    "node-state:home/n/label example.com/*",
  ],
  [() => new NodeTaint("a", { node: "n", key: "gpu", effect: "NoSchedule" }), "node-state:home/n/taint gpu:NoSchedule"],
  [() => new NodeCordon("a", { node: "n" }), "node-state:home/n/cordon"],
  [() => [label("a", "x"), label("b", "y")], "The same thing is declared by"],
])("a node state is known by its slot, whatever it is called (%#)", async (program, expected) => {
  expect(await keyOf(program)).toContain(expected);
});

const history = { slot: { aspect: "cordon" }, earlier: null, written: ["true"], settled: true };

test.each([
  [{}, true],
  [{ data: history }, true],
  [{ data: { ...history, earlier: undefined } }, false],
  [{ data: { ...history, written: "true" } }, false],
])("a node state's entry with %j is whole: %s", (fields, expected) => {
  expect(isEntryOf("node-state", fields)).toBe(expected);
});
