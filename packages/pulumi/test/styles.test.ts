import { readdirSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { ConfigMap, Deployment, Service } from "keelson";
import { render } from "keelson/testing";

// All but mistakes.ts also compile against Pulumi's packages, once their import lines name those.
const programs = join(__dirname, "programs");
const load = (name: string) => jest.requireActual(join(programs, name));

test("programs in Pulumi's styles compile under strict, and the mistakes among them don't", () => {
  const files = readdirSync(programs).map((name) => join(programs, name));
  const source = (path: string) => [join(__dirname, "../..", path)];
  const program = ts.createProgram(files, {
    strict: true,
    skipLibCheck: true,
    esModuleInterop: true,
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.CommonJS,
    types: ["node"],
    paths: {
      "@keelson/*": source("*/src/index.ts"),
      keelson: source("sdk/src/index.ts"),
      "keelson/testing": source("sdk/src/testing.ts"),
      "keelson/types/input": source("kinds/src/types/input.ts"),
    },
  });
  const faults = files.flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file)));
  const host = { getCanonicalFileName: String, getCurrentDirectory: () => programs, getNewLine: () => "\n" };
  expect(ts.formatDiagnostics(faults, host)).toBe("");
});

test("a guestbook of components runs", async () => {
  const { get, outputs } = await render(() => load("guestbook"), { config: { replicas: "2" } });
  const { spec } = get(Deployment, "frontend");
  expect(spec.replicas).toBe(2);
  expect(spec.template.spec.containers[0].env).toEqual([
    { name: "REDIS", value: "redis:6379" },
    { name: "TIER", value: "frontend" },
  ]);
  expect(get(Service, "frontend").spec).toMatchObject({ type: "LoadBalancer", selector: { app: "frontend" } });
  expect(outputs).toEqual({ config: { name: "project" }, address: "[unknown]", name: "frontend", containers: 1 });
  await expect(render(() => load("guestbook"))).rejects.toThrow("has happened already in this process");
});

test("every way to combine Outputs runs", async () => {
  const { outputs } = await render(() => load("outputs"));
  expect(outputs).toMatchObject({
    ...{ tuple: "aatrue", named: "aa", list: ["xa", "ya"], record: "ab", pair: "aa", nested: 2, held: 3 },
    ...{ gathered: ["a", "a"], byKey: { p: 2, q: 2 }, recovered: "fallback", generic: [3, [1, "b"], "d"], flag: "a" },
  });
});

test("options, transformations and an exported async function run", async () => {
  const { get, outputs } = await render(() => load("options")(), { stack: "dev" });
  expect(get(ConfigMap, "late-map").metadata.labels).toEqual({ size: "small", stack: "dev" });
  expect(outputs).toEqual({
    ...{ mapName: "late-map", certificate: "apps/tls", kind: "Certificate", secrets: ["credentials"], isSecret: true },
    ...{ port: "[unknown]", domain: "[unknown]" },
  });
});

test("chains through getResource run", async () => {
  const { get, outputs } = await render(() => load("sources"));
  expect(get(ConfigMap, "flags").data).toEqual({ type: "NodePort" });
  expect(outputs).toEqual({ port: 80, type: "NodePort", spec: "NodePort", names: ["flags"] });
});
