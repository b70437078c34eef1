import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { isCrd, programFor, writeCrdClasses } from "@keelson/schema";
import { readManifests } from "@keelson/sources";
import fc from "fast-check";
import { compileErrors, objectsOf, scratchFolder } from "../../kinds/test/support/programs";
import { deployment, widgetCrd, widgetSpec } from "./support/objects";
import { describeWithShared } from "@test-support/shared-data";

const scratch = scratchFolder();
let folders = 0;
function newFolder() {
  const folder = path.join(scratch, String(folders++));
  mkdirSync(folder);
  return folder;
}
const hostile = [
  "*/ throw 1; /*",
  "**// throw 1",
  '"; throw 1; "',
  "`${(() => { throw 1; })()}`\nsecond line\\",
  "a\u2028throw 1\r\n// @ts-nocheck\n@deprecated \u001b[31m\u202e",
  "__proto__",
  "",
];

describe("import crd", () => {
  test("writes a class with enums, required fields, open objects and a typed status", () => {
    const folder = newFolder();
    const written = writeCrdClasses([widgetCrd(widgetSpec)], `${folder}/crds`);
    expect(written).toEqual([{ group: "example.com", version: "v1", kind: "Widget" }]);
    const right = `
      import type { Output } from "keelson";
      import { Widget } from "./crds/index";
      const widget = new Widget("w", { spec: { size: 1, port: "http", extra: { a: [] }, "snake_and-dash": null } });
      export const phase: Output<string> = widget.status.phase;
      export const read: Widget = Widget.get("theirs", "a/b");`;
    const wrong = ["spec: {}", 'spec: { size: 1, mode: "Slow" }', "spec: { size: 1, port: true }", "status: {}"];
    const refused = wrong.map((args) => `\n// @ts-expect-error\nnew Widget("w", { ${args} });`).join("");
    expect(compileErrors(folder, { "main.ts": right + refused })).toEqual([]);
    expect(objectsOf(right, folder)[0]).toMatchObject({
      apiVersion: "example.com/v1",
      kind: "Widget",
      spec: { size: 1 },
    });
  });

  test("keeps hostile text as text, and copes with names that JavaScript needs", () => {
    const folder = newFolder();
    const field = (text: string) => ({ type: "string", description: text, enum: hostile, default: text });
    const nested = (text: string) => ({ type: "object", description: text, properties: { [text]: field(text) } });
    const properties = Object.fromEntries(hostile.map((text) => [text, nested(text)]));
    const crds = ["Object", "Input", "Output", "class"].map((kind) => widgetCrd({ type: "object", properties }, kind));
    const root = crds[0].spec.versions[1].schema.openAPIV3Schema;
    root.description = hostile.join("\n");
    root.properties = { ...root.properties, ...properties, id: { type: "integer" } };
    writeCrdClasses(crds, `${folder}/crds`);

    const spec = Object.fromEntries(hostile.slice(0, 5).map((text) => [text, { [text]: text }]));
    const main = `import { ObjectResource } from "./crds/index"; new ObjectResource("o", { id: 1, spec: ${JSON.stringify(spec)} });`;
    expect(compileErrors(folder, { "main.ts": main })).toEqual([]);
    expect(objectsOf(main, folder)).toMatchObject([{ kind: "Object", id: 1, spec }]);
    const text = readFileSync(`${folder}/crds/example.com/v1/Object.ts`, "utf8");
    expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u2028\u202e]/u);
  });

  test("refuses names that would leave the folder, and files that are not its own", () => {
    const folder = newFolder();
    const escaping = widgetCrd(widgetSpec, "Widget", "../up");
    expect(() => writeCrdClasses([widgetCrd(widgetSpec), escaping], folder)).toThrow('"../up" as the name of a group');
    writeFileSync(`${folder}/index.ts`, "mine");
    expect(() => writeCrdClasses([widgetCrd(widgetSpec)], folder)).toThrow("index.ts was not written by keelson");
    expect(readFileSync(`${folder}/index.ts`, "utf8")).toBe("mine");
    expect(existsSync(`${folder}/example.com`)).toBe(false);
  });

  test("a second import adds to the first, and tells namesakes apart", () => {
    const folder = newFolder();
    writeFileSync(`${folder}/package.json`, '{ "type": "module" }');
    writeCrdClasses([widgetCrd(widgetSpec), widgetCrd(widgetSpec, "Gadget")], `${folder}/crds`);
    writeCrdClasses([widgetCrd(widgetSpec, "Widget", "acme.io")], `${folder}/crds`);
    const index = readFileSync(`${folder}/crds/index.ts`, "utf8");
    expect(index).toContain('export { Gadget, type GadgetArgs } from "./example.com/v1/Gadget.js";');
    expect(index).toContain("Widget as WidgetAcmeIo,");
    expect(index).toContain("Widget as WidgetExampleCom,");
  });
});

describe("import yaml", () => {
  test("prints a program as one would write it", () => {
    const flags = (namespace: string) => ({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "flags", namespace },
    });
    const objects = [{ apiVersion: "v1", kind: "Namespace", metadata: { name: "a" } }, flags("a"), flags("b")];
    expect(programFor(objects, "shop").text.split("\n\n")).toEqual([
      'import { ConfigMap, Namespace, run } from "keelson";',
      'new Namespace("a");',
      'new ConfigMap("flags", { metadata: { namespace: "a" } });',
      'new ConfigMap("b/flags", { metadata: { name: "flags", namespace: "b" } });',
      'run({ name: "shop" });',
    ]);
  });

  test("keeps odd objects exactly, in a program that compiles", () => {
    const metadata = { name: "a" };
    const objects = [
      { apiVersion: "v1", kind: "ConfigMap", metadata, data: Object.fromEntries(hostile.map((text) => [text, text])) },
      { apiVersion: "events.k8s.io/v1", kind: "Event", metadata, eventTime: "2030-01-01T00:00:00.000000Z" },
      { apiVersion: "example.com/v1", kind: "Widget", metadata, spec: { max: 2n ** 63n - 1n, none: null }, status: {} },
      deployment({ env: null }, { terminationGracePeriodSeconds: 2n ** 60n }),
      { ...deployment({ typo: 1 }), metadata },
    ];
    const { text, findings } = programFor(objects, hostile[2]);
    expect(objectsOf(text)).toEqual(objects);
    expect(Object.keys(objectsOf(text)[0].data)).toEqual(hostile);
    expect(findings).toMatchObject([{ index: 4 }]);
    expect(compileErrors(newFolder(), { "main.ts": text })).toEqual([]);
  });

  test("any JSON survives", () => {
    const text = fc.string({ unit: fc.constantFrom("\n", "\r", "\\", "`", "$", "{", "a", " ", "\ud800", "é") });
    fc.assert(
      fc.property(fc.json(), text, (json, note) => {
        const object = { apiVersion: "a.b/v1", kind: "A", metadata: { name: "a" }, spec: JSON.parse(json), note };
        expect(objectsOf(programFor([object], "a").text)).toEqual([object]);
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

describeWithShared("manifests", "real release manifests", (data) => {
  const read = async (location: string) => (await readManifests([`${data}/${location}`])).map(({ object }) => object);

  test("gateway-api compiles under strict, and a wrong field doesn't", async () => {
    const folder = newFolder();
    writeCrdClasses((await read("gateway-api")).filter(isCrd), `${folder}/crds`);
    const route = (match: string) => `import { HTTPRoute } from "./crds";
      new HTTPRoute("web", { spec: { rules: [{ matches: [{ ${match}: { type: "PathPrefix", value: "/" } }] }] } });`;
    expect(compileErrors(folder, { "right.ts": route("path"), "wrong.ts": route("paht") })).toEqual([
      expect.stringMatching(/^wrong\.ts:2: .*paht/s),
    ]);
  });

  test("each becomes a program that compiles and declares the same objects", async () => {
    const files: Record<string, string> = {};
    for (const location of ["online-boutique.yaml", "ingress-nginx.yaml", "gateway-api"]) {
      const objects = await read(location);
      const { text, findings } = programFor(objects, "real");
      expect(findings).toEqual([]);
      expect(objectsOf(text)).toEqual(objects);
      files[`${location}.ts`] = text;
    }
    expect(compileErrors(newFolder(), files)).toEqual([]);
  });
});
