import { withControllerEdits } from "../../../src/roles/object/fields/controller-edits";

const item = (name: string, more: object = {}) => ({ name, ...more });

test.each([
  ["an added key stays", { a: "1" }, { a: "1", x: "9" }, { b: "2" }, { b: "2", x: "9" }],
  ["a key that we drop is no addition", ["a", "b"], ["a", "b", "x"], ["a"], ["a", "x"]],
  ["an item that was put first stays first", ["a"], ["x", "a"], ["b"], ["x", "b"]],
  ["an item that we add too is there once", ["a"], ["a", "x"], ["a", "x"], ["a", "x"]],
  [
    "a respelling stays while the value does",
    [item("a", { cpu: "1000m", n: 1 })],
    [item("a", { cpu: "1", n: 1 })],
    [item("a", { cpu: "1000m", n: 2 })],
    [item("a", { cpu: "1", n: 2 })],
  ],
  ["our new value wins over a respelling", { cpu: "1000m" }, { cpu: "1" }, { cpu: "2" }, { cpu: "2" }],
  [
    "an addition follows its item",
    [item("a"), item("b")],
    [item("a", { x: 1 }), item("b")],
    [item("b"), item("a")],
    [item("b"), item("a", { x: 1 })],
  ],
  ["a changed value clashes", { a: "1" }, { a: "2" }, { a: "1" }, undefined],
  ["a removed item clashes", ["a", "b"], ["a"], ["a", "b"], undefined],
  ["another value for an added key clashes", { a: "1" }, { a: "1", x: "9" }, { a: "1", x: "8" }, undefined],
  [
    "another item of an added name clashes",
    [item("a")],
    [item("a"), item("x", { n: 1 })],
    [item("a"), item("x", { n: 2 })],
    undefined,
  ],
  [
    "an addition in one of several changed items clashes",
    [{ n: 1 }, { n: 2 }],
    [{ n: 1, x: 1 }, { n: 2 }],
    [{ n: 3 }, { n: 4 }],
    undefined,
  ],
  ["a manager that holds the very same value clashes", ["a"], ["a"], ["b"], undefined],
])("%s", (_, base, live, declared, expected) => {
  expect(withControllerEdits({ base, live, declared }, { respells: true })).toEqual(expected);
});

test("a text that means its letters is not respelt", () => {
  expect(withControllerEdits({ base: "1000m", live: "1", declared: "2" }, { respells: false })).toBeUndefined();
});
