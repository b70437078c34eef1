import { compileCondition } from "../../../src/roles/wait/conditions";

describe("a condition", () => {
  const object: any = {
    status: {
      count: 3,
      zero: 0,
      off: false,
      none: [],
      map: { a: 1, b: 2 },
      phases: ["Up", "Up"],
      mixed: ["Up", "Down"],
    },
  };
  test.each([
    ["count", "Equals", { value: "3" }, true],
    ["count", "Equals", { value: 3 }, true],
    ["count", "Equals", { value: '"3"', valueType: "Json" }, false],
    ["map", "Equals", { value: '{"b": 2, "a": 1}', valueType: "Json" }, true],
    ["map", "NotEquals", { value: { b: 2, a: 1 }, valueType: "Json" }, false],
    ["mixed[*]", "Equals", { value: "Up" }, true],
    ["mixed[*]", "Equals", { value: "Up", firstMatch: false }, false],
    ["phases[*]", "Equals", { value: "Up", firstMatch: false }, true],
    ["missing", "Equals", { value: "", firstMatch: false }, false],
    ["missing", "NotEquals", { value: "x" }, true],
    ["missing", "Empty", {}, true],
    ["none", "Empty", {}, true],
    ["zero", "NotEmpty", {}, true],
    ["off", "Empty", {}, false],
  ])("that %s %s %j holds: %s", (field, operator, more, holds) => {
    const condition: any = { kind: "Thing", name: "a", jsonPath: `$.status.${field}`, operator, ...more };
    expect(compileCondition(condition)(object).holds).toBe(holds);
  });
});
