import { Config, configVariable, isSecret } from "@keelson/core";
import { inProgram, valueOf } from "./support";

const configOf = (values: Record<string, unknown>, name?: string) => inProgram(() => new Config(name), values);

test("a setting reads the same from text as from the file's own types", () => {
  for (const config of [configOf({ n: "3", b: "false", o: '{"a":1}' }), configOf({ n: 3, b: false, o: { a: 1 } })]) {
    expect([config.requireNumber("n"), config.requireBoolean("b"), config.requireObject("o")]).toEqual([
      3,
      false,
      { a: 1 },
    ]);
    expect([config.get("n"), config.get("o"), config.get("other")]).toEqual(["3", '{"a":1}', undefined]);
  }
});

test("a key that is read as a secret can't also be read plainly, in either order, unless the program says so", () => {
  const [first, second, third] = [1, 2, 3].map(() => configOf({ pw: "hunter2" }));
  expect(() => [first.requireSecret("pw"), first.require("pw")]).toThrow(/pw is read both as a secret and as a plain/);
  expect(() => [second.get("pw"), second.getSecret("pw")]).toThrow(/pw is read both as a secret and as a plain/);
  third.requireSecret("pw");
  expect(third.require("pw", { unsecret: true })).toBe("hunter2");
});

test("zero and the empty string count as set", () => {
  const config = configOf({ n: 0, s: "" });
  expect([config.requireNumber("n"), config.require("s")]).toEqual([0, ""]);
});

test("the project's keys may have its prefix, and other keys must have theirs", () => {
  const values = { "shop:a": "1", b: "2", "db:b": "3" };
  expect([configOf(values).get("a"), configOf(values, "db").get("b"), configOf(values, "web").get("b")]).toEqual([
    "1",
    "3",
    undefined,
  ]);
});

test("a missing setting names the three ways to set it", () => {
  expect(() => configOf({}).require("dbHost")).toThrow(/--config dbHost=.*KEELSON_CONFIG_DB_HOST.*keelson.dev.yaml/);
  expect(configVariable("db:max-size")).toBe("KEELSON_CONFIG_DB_MAX_SIZE");
});

test.each([
  ["getNumber", "3x", undefined, "a number"],
  ["getNumber", " ", undefined, "a number"],
  ["getNumber", "9", { max: 5 }, "at most 5"],
  ["getBoolean", "yes", undefined, "true or false"],
  ["getObject", "{", undefined, "JSON"],
  ["get", "c", { allowedValues: ["a", "b"] }, "one of a, b"],
  ["getSecret", "hunter2", { minLength: 8 }, "at least 8 characters long"],
  ["get", "A", { pattern: /^[a-z]+$/ }, "a match for /^[a-z]+$/"],
])("%s refuses %j without quoting it", (method, value, limits, expected) => {
  expect(() => configOf({ key: value })[method]("key", limits)).toThrow(`The config value key must be ${expected}.`);
});

test("a secret setting is a secret Output, with one warning if the plain file holds it", async () => {
  const messages: string[] = [];
  const read = (graph) => {
    graph.listen(({ message }) => messages.push(message));
    return [new Config().requireSecret("pin"), new Config().requireSecretNumber("pin")];
  };
  const pins = inProgram(read, { pin: "1234" });
  expect([await valueOf(pins), await isSecret(pins[0]), messages]).toEqual([["1234", 1234], true, []]);
  inProgram(read, { pin: "1234" }, "keelson.dev.yaml");
  expect(messages).toEqual([
    "The secret pin is kept in plain text in keelson.dev.yaml. Instead, set KEELSON_CONFIG_PIN, or store it encrypted with `keelson config set pin --secret --stack dev`.",
  ]);
});

test("a value that Pulumi encrypted is refused, at any depth, and an ordinary key named secure is not", () => {
  const config = configOf({ pin: { secure: "v1:abc:def" }, db: { pin: { secure: "v1:a" } }, cookie: { secure: true } });
  expect(() => config.requireSecret("pin")).toThrow("encrypted by Pulumi");
  expect(() => config.requireObject("db")).toThrow("encrypted by Pulumi");
  expect(config.requireObject("cookie")).toEqual({ secure: true });
});
