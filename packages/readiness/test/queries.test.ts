import { compileJsonPath, compileWait, selectorMatches } from "../src";

const object = {
  apiVersion: "example.com/v1",
  kind: "Widget",
  metadata: { name: "x", generation: 2, labels: { "app.kubernetes.io/part-of": "shop" } },
  status: {
    phase: "Running",
    count: 0,
    query: "a=b",
    sizes: [1.25, 2.5],
    big: 9223372036854775807n,
    conditions: [
      { type: "Ready", status: "True" },
      { type: "a.b/c", status: "False", reason: "Slow" },
      { type: "Old", status: "True", observedGeneration: 1 },
    ],
  },
};

test.each([
  ["$.status.phase", ["Running"]],
  ["{.status.phase}", ["Running"]],
  ["{ $.status.phase }", ["Running"]],
  [".status.phase", ["Running"]],
  ["status.phase", ["Running"]],
  ["$..phase", ["Running"]],
  ['{.status.conditions[?(@.type=="a.b/c")].status}', ["False"]],
  ["$.status.conditions.[?(@.type=='Ready')].status", ["True"]],
  ["{.metadata.labels.app\\.kubernetes\\.io/part-of}", ["shop"]],
  ["{.metadata.labels['app\\.kubernetes\\.io/part-of']}", ["shop"]],
  ["$.metadata.labels.*", ["shop"]],
  ["$.status.sizes[?@ > 1.5]", [2.5]],
  ["$.status.sizes[-1:]", [2.5]],
  ["$.status.missing", []],
  ["$.status.constructor", []],
])("%s finds %j", (path, expected) => {
  expect(compileJsonPath(path)(object)).toEqual(expected);
});

test.each(["", "{}", "$.a[", "{.a", "$[?(process.exit())]", "{range .items[*]}"])("%j is refused as a path", (path) => {
  expect(() => compileJsonPath(path)).toThrow(`${JSON.stringify(path)} is not a JSONPath`);
});

test.each([
  ["condition=Ready", undefined],
  ["condition=ready=true", undefined],
  ["condition=a.b/c=False", undefined],
  ["condition=a.b/c", "a.b/c is False: Slow"],
  ["condition=Old", "its controller has not yet seen generation 2"],
  ["condition=Gone=False", "no Gone condition yet"],
  ["jsonpath={.status.phase}=Running", undefined],
  ["jsonpath='{.status.phase}'=Running", undefined],
  ["jsonpath={.status.query}=a=b", undefined],
  ["jsonpath={.status.big}=9223372036854775807", undefined],
  ['jsonpath={.status.conditions[?(@.type=="Ready")].status}=True', undefined],
  ["jsonpath={.status.count}", undefined],
  ["jsonpath={.status.x}", "{.status.x} has no value yet"],
  ["jsonpath={.status.phase}=Done", "{.status.phase} is Running, not Done"],
])("waiting for %s says %s", (text, message) => {
  expect(compileWait(text)(object)).toMatchObject(message ? { state: "waiting", message } : { state: "ready" });
});

test("a wait never shows what a Secret holds", () => {
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "x" }, data: { a: "aHVudGVy" } };
  expect(JSON.stringify(compileWait("jsonpath={.data.a}=b")(secret))).not.toContain("aHVudGVy");
});

test.each(["Ready", "condition=", "jsonpath=", "delete"])("%j is refused as a wait", (text) => {
  expect(() => compileWait(text)).toThrow("is not something to wait for");
});

const expression = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
test.each([
  [{ app: "web" }, true],
  [{ app: "db" }, false],
  [{ matchLabels: { app: "web" } }, true],
  [{}, true],
  [undefined, false],
  [expression("app", "In", "db", "web"), true],
  [expression("app", "NotIn", "web"), false],
  [expression("tier", "NotIn", "a"), true],
  [expression("constructor", "Exists"), false],
  [expression("tier", "DoesNotExist"), true],
])("the selector %j matches app=web: %s", (selector, expected) => {
  expect(selectorMatches(selector, { app: "web" })).toBe(expected);
});
