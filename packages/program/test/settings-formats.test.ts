import { writeFileSync } from "node:fs";
import path from "node:path";
import { scratchDirectory } from "@test-support/sandbox";
import { readLockFile } from "../src/remote/lock-file";
import { readSections } from "../src/stack-file/sections";

const sections = (text: string) =>
  readSections("keelson.yaml", { shared: true }, Buffer.from(text)).map((one) => ({ ...one, ...one.readPolicies() }));

describe("keelson.yaml", () => {
  test.each([
    ["namespace: 007\ncontext: true", { pins: { namespace: "007", context: "true" } }],
    ['maxDeletes: 0\nkeepRevisions: "1000"', { pins: { maxDeletes: 0, keepRevisions: 1000 } }],
    ["config: { constructor: a, version: 1.10 }", { config: { constructor: "a", version: "1.10" } }],
    ["recipients: age1a", { recipients: ["age1a"] }],
    ["policies: baseline", { listings: [{ name: "baseline", base: "." }] }],
    ["policies: [{ name: a, config: { all: advisory } }]", { listings: [{ name: "a", config: { all: "advisory" } }] }],
    ["exemptions: { policy: a, object: Pod/b/c*, reason: d }", { exemptions: [{ object: "Pod/b/c*", reason: "d" }] }],
  ])("%j is read", (text, expected) => {
    expect(sections(text)).toMatchObject([expected]);
  });

  test.each([
    ["- hunter2", ": it must be a map, with the keys config, context,"],
    ["replicas: hunter2", ': "replicas" is not a key'],
    ["context: [hunter2]", ": context must be a name."],
    ["stateNamespace:", ": stateNamespace must be a name."],
    ["maxDeletes: hunter2", ": maxDeletes must be a whole number, 0 or more."],
    ["maxDeletes: 1.0", ": maxDeletes must be a whole number, 0 or more."],
    ["maxDeletes:", ": maxDeletes must be a whole number, 0 or more."],
    ["keepRevisions: 0", ": keepRevisions must be a whole number, from 1 to 1000."],
    ["keepRevisions: 1001", ": keepRevisions must be a whole number, from 1 to 1000."],
    ["config: [hunter2]", ": config must be a map"],
    ["recipients: [{ a: hunter2 }]", ": recipients must be a list of age public keys."],
    ["policies: [{ name: a, level: hunter2 }]", ": policies must be a list of names"],
    ["policies: [{ name: a, config: [hunter2] }]", ": policies must be a list of names"],
    [
      'exemptions: [{ policy: a, object: Pod/b, reason: c }, { policy: a, object: Pod/b, reason: " " }]',
      ": exemption 2 needs",
    ],
    ["exemptions: [{ policy: a, object: hunter2, reason: c }]", ": exemption 1 needs"],
    ["stacks: [hunter2]", ": stacks must be a map"],
    ["stacks: { a/b: {} }", ": stacks must be a map"],
    ["stacks: { pr-*: { namespace: {} } }", " (pr-*): namespace must be a name."],
    ["stacks: { prod: { stacks: {} } }", " (prod): stacks belongs at the top level"],
  ])("%j is refused, and no value is quoted", (text, message) => {
    expect(() => sections(text)).toThrow(`keelson.yaml${message}`);
    expect(() => sections(text)).not.toThrow("hunter2");
  });
});

describe("keelson.lock", () => {
  const source = { source: "oci://example.com/a", digest: `sha256:${"0".repeat(64)}`, usedBy: ["stack.ts#prod"] };
  const read = (document: unknown) => {
    const file = path.join(scratchDirectory(), "keelson.lock");
    writeFileSync(file, JSON.stringify(document));
    return readLockFile(file);
  };

  test("a field of a later version is kept", () => {
    expect(read({ format: 1, sources: [{ ...source, note: "a" }] })).toEqual([{ ...source, note: "a" }]);
  });

  test.each([
    [null, "it lacks its format or its sources"],
    [{ format: 1, sources: {} }, "it lacks its format or its sources"],
    [{ format: 2 }, "has format 2"],
    [{ format: 1, sources: [null] }, 'the "source" of its source 1'],
    [{ format: 1, sources: [source, { ...source, digest: "sha256:0" }] }, 'the "digest" of its source 2'],
    [{ format: 1, sources: [{ ...source, usedBy: [1] }] }, 'the "usedBy" of its source 1'],
    [{ format: 1, sources: [{ ...source, version: 1 }] }, 'the "version" of its source 1'],
    [{ format: 1, sources: [source, source] }, "lists oci://example.com/a twice"],
  ])("a damaged file is refused (%#)", (document, message) => {
    expect(() => read(document)).toThrow(message);
  });
});
