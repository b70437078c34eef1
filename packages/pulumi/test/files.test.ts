import path from "node:path";
import { project } from "@test-support/project";
import { findProject, projectEntry, readExport } from "../src";
import { readPulumiConfig } from "../src/config";

const open = (files: Record<string, string>, from = ".") => findProject(path.join(project(files).folder, from))!;

describe("a project's entry", () => {
  test.each([
    ["index.ts", { "Pulumi.yaml": "name: a" }],
    ["index.js", { "Pulumi.json": '{ "name": "a", "runtime": { "name": "nodejs" } }' }],
    ["infra/index.ts", { "Pulumi.yml": "main: infra/" }],
    ["src/app.ts", { "Pulumi.yaml": "main: src/app" }],
    ["lib/main.js", { "Pulumi.yaml": "name: a", "package.json": '\ufeff{ "main": "lib/main.js" }', "index.js": "" }],
  ])("is %s, from any folder of the project", (entry, files) => {
    const found = open({ ...files, [entry]: "" }, "deep/below");
    expect(projectEntry(found).file).toBe(path.join(found.root, entry));
  });

  test.each([
    ["runtime: python", "has the runtime python"],
    ["main: nowhere", "which has no index.ts or index.js"],
  ])("is refused under %s", (text, message) => {
    expect(() => projectEntry(open({ "Pulumi.yaml": text }))).toThrow(message);
  });
});

describe("a stack's config", () => {
  const config = (shared: string, own: string) =>
    readPulumiConfig(open({ "Pulumi.yaml": `name: shop\nconfig: ${shared}`, "Pulumi.dev.yaml": own }), "dev");

  test.each([
    ["{}", '{ shop:tag: "1.10" }', "1.10"],
    // These values are what Pulumi 3.259 has given a program.
    ["{}", "{ tag: 1.10 }", "1.1"],
    ["{}", "{ tag: 017 }", "15"],
    ["{}", "{ tag: True }", "true"],
    ["{}", "{ tag: yes }", "yes"],
    ["{}", "{ tag: 2024-01-02 }", "2024-01-02 00:00:00 +0000 UTC"],
    ["{}", "{ tag: [1_000, 9223372036854775807, on] }", '[1000,9223372036854775807,"on"]'],
    ["{}", '{ tag: { b: "<é>", a: 0x1F } }', '{"a":31,"b":"\\u003cé\\u003e"}'],
    ["{ tag: { default: 1.50 } }", "{}", "1.5"],
    ["{}", "{ shop:config:tag: old }", "old"],
    ["{}", "{ tag: [1, true] }", "[1,true]"],
    ["{ tag: shared }", "{}", "shared"],
    ["{ tag: { default: usual } }", "{}", "usual"],
    ["{ tag: { value: shared } }", "{ tag: own }", "own"],
    ["{}", "{ other:tag: a }", undefined],
  ])("with %s in the project and %s in the stack is %j", (shared, own, expected) => {
    expect(config(shared, `config: ${own}`).get("shop:tag")?.value).toEqual(expected);
  });

  test("lacks a key that is declared without a default", () => {
    expect(config("{ a: { type: string }, b: { type: string } }", "config: { b: set }").unset).toEqual(["shop:a"]);
  });

  test.each([
    ["config: [a]", "config must be a map"],
    ["environment: [shared]", "imports a Pulumi ESC environment"],
    ["config: { tag: { secure: AAAA } }", "is encrypted by Pulumi Cloud"],
    ["secretsprovider: awskms://key\nconfig: { tag: { secure: AAAA } }", "is encrypted by awskms,"],
  ])("is refused for %j", (own, message) => {
    expect(() => config("{}", own).get("shop:tag")).toThrow(message);
  });
});

describe("an export", () => {
  const SECRET = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270" };
  const resource = (type: string, fields: object = {}) => ({
    urn: `urn:pulumi:dev::shop::${type}::a`,
    type,
    custom: true,
    ...fields,
  });
  const map = (fields?: object) => resource("kubernetes:core/v1:ConfigMap", fields);
  const of = (resources: unknown[], more = {}) => ({ version: 3, deployment: { resources, ...more } });
  const read = (document: unknown) =>
    readExport(path.join(project({ "export.json": JSON.stringify(document) }).folder, "export.json"));

  test("gives what Pulumi manages, with its secrets and every key", () => {
    const inputs = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, constructor: "kept" };
    const data = { ...SECRET, plaintext: '{ "key": "hunter2" }' };
    const resources = [
      resource("pulumi:pulumi:Stack"),
      map({ inputs: { ...inputs, data }, protect: true }),
      map({ external: true }),
      resource("aws:s3:Bucket"),
    ];
    expect(read(of(resources))).toMatchObject({
      stack: "dev",
      project: "shop",
      resources: [{ name: "a", protect: true, object: { manifest: { ...inputs, data: { key: "hunter2" } } } }],
      others: ["aws:s3:Bucket a"],
    });
  });

  test.each([
    [[], "it has no deployment"],
    [{ ...of([map()]), version: 5 }, "it has version 5"],
    [of([]), "it lists no resources"],
    [of([map(), { type: "a" }]), "resources[1].urn is missing or wrong"],
    [of([map({ inputs: "hunter2" })]), "resources[0].inputs is missing or wrong"],
    [of([map({ delete: true })]), "has pending operations"],
    [of([map()], { pending_operations: [{ resource: map() }] }), "has pending operations"],
    [of([map({ inputs: { data: { ...SECRET, ciphertext: "AAAA" } } })]), "has encrypted secrets"],
    [of([map({ inputs: { data: { ...SECRET, plaintext: "hunter2" } } })]), "has a secret that is not JSON"],
  ])("is refused, and no value is quoted (%#)", (document, message) => {
    expect(() => read(document)).toThrow(message);
    expect(() => read(document)).not.toThrow("hunter2");
  });
});
