import fc from "fast-check";
import { all, concat, interpolate, isSecret, jsonParse, jsonStringify, output } from "@keelson/core";
import {
  Redactor,
  computedTokens,
  deferredOutput,
  iterable,
  recover,
  replaceSecrets,
  secret,
  unsecret,
} from "@keelson/core";
import { evaluated, inProgram, object } from "./support";

const DERIVATIONS: ((value: any) => any)[] = [
  (value) => value.apply((text) => text),
  (value) => value.apply(async (text) => ({ text })).text,
  (value) => value.apply((text) => output(text)),
  (value) => output(1).apply(() => value),
  (value) => output(1).apply(() => [value])[0],
  (value) =>
    output(1)
      .apply(() => ({ value }))
      .apply((held) => held.value),
  (value) => output(Promise.resolve({ list: [{ name: "n", value }] })).list[0].value,
  (value) => all([1, value])[1],
  (value) => all({ value }).apply((record) => record.value),
  (value) => interpolate`${value}`,
  (value) => concat("", value),
  (value) => jsonParse(jsonStringify({ value })).apply((record) => record.value),
  (value) => iterable.toObject([value], (text) => ["key", text]).key,
  (value) => recover(value, () => ""),
  (value) => {
    const [deferred, resolve] = deferredOutput();
    resolve(value);
    return deferred;
  },
];

test("secrecy follows any chain of derivations, and none makes a secret of a plain value", async () => {
  const chains = fc.array(fc.constantFrom(...DERIVATIONS), { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(chains, fc.boolean(), async (chain, hidden) => {
    const derived = chain.reduce((value, derivation) => derivation(value), hidden ? secret("pin") : output("pin"));
    expect(await isSecret(derived)).toBe(hidden);
    expect(await evaluated(derived)).toMatchObject({ value: "pin", secrets: hidden ? [[]] : [] });
    expect(await isSecret(unsecret(derived))).toBe(false);
  });
  await fc.assert(property, { seed: 4, numRuns: 300 });
});

test("a secret in a list is found by its item's name, in whatever order the server returns the list", async () => {
  const { secrets } = await evaluated({
    env: [
      { name: "A", value: "a" },
      { name: "B", value: secret("b") },
    ],
  });
  const live = {
    env: [
      { name: "B", value: "b" },
      { name: "A", value: "a" },
    ],
  };
  expect(replaceSecrets(live, secrets, () => "*")).toEqual({
    env: [
      { name: "B", value: "*" },
      { name: "A", value: "a" },
    ],
  });
});

test("isSecret knows a Secret's data, secret arguments and additionalSecretOutputs while the program runs", async () => {
  const fields = inProgram(() => {
    const credentials = object("a", { data: {} }, {}, "Secret");
    const mixed = object("b", { data: { pin: secret("1"), host: "h" } });
    const marked = object("c", { data: {} }, { additionalSecretOutputs: ["data"] });
    return [credentials.data.key, mixed.data.pin, marked.data.key, credentials.metadata.name, mixed.data.host];
  });
  expect(await Promise.all(fields.map(isSecret))).toEqual([true, true, true, false, false]);
});

test("jsonParse doesn't quote the text that it fails on", async () => {
  await expect(evaluated(jsonParse(secret("hunter2")))).rejects.toThrow(/^jsonParse was given text that is not JSON.$/);
});

test.each([
  ["postgres-backup", []],
  ["url must be https, see imagePullPolicy in apps/v1beta1 (stack.ts:14) or DB_PASSWORD", []],
  ["no login with swordfish", ["swordfish"]],
  ["job-SWORDF", ["job-SWORDF"]],
  ["pin 4711", ["4711"]],
  ["cfg-3fa9c1d2e8 or c2hvcDpzd29yZGZpc2g= or p%40ss", ["cfg-3fa9c1d2e8", "c2hvcDpzd29yZGZpc2g=", "p%40ss"]],
])("of %j, a callback may have computed %j from its secret", (text, expected) => {
  expect(computedTokens(text, ["postgres://shop:swordfish@db:4711"])).toEqual(expected);
});

test("a secret from before a rotation is recognised under URL encoding", () => {
  const redactor = new Redactor();
  redactor.recognize = (text) => (text.includes("p@ss/word") ? ["p@ss/word"] : []);
  expect(redactor.scrub("100% db://me:p%40ss%2Fword@db")).toBe("100% db://me:[secret]@db");
});
