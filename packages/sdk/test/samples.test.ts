import { execFile } from "node:child_process";
import { readFileSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import path from "node:path";
import pLimit from "p-limit";
import ts from "typescript";
import { ROOT, project } from "@test-support/project";

/** A project in which the packed package, ts-node and tsx are installed. `.ci/install-package` makes one. */
const INSTALLED = process.env.KEELSON_TEST_INSTALLED;

const samples = ["README.md", ...readdirSync(path.join(ROOT, "docs")).map((name) => `docs/${name}`)]
  .filter((page) => page.endsWith(".md"))
  .flatMap((page) =>
    [...readFileSync(path.join(ROOT, page), "utf8").matchAll(/^ *```ts\n([^]*?)^ *```/gm)].map(
      ([, code], index) => [`${page} ${index + 1}`, code!] as const,
    ),
  )
  // Without it, only the samples that import a subpath run, and only under the keelson command.
  .filter(([, code]) => INSTALLED || code.includes('"keelson/'));

const object = (kind: string, name: string, apiVersion = "v1") =>
  JSON.stringify({ apiVersion, kind, metadata: { name } });

/** What the samples read. */
const FILES = {
  "keelson.yaml": "config: { 'database:size': 1Gi, dbPassword: swordfish, token: swordfish }",
  "tsconfig.json": '{ "compilerOptions": { "target": "es2022", "module": "commonjs", "esModuleInterop": true } }',
  "web.yaml.j2": object("Deployment", "web", "apps/v1"),
  "jobs.yaml.j2": object("ConfigMap", "jobs"),
  "old-release.yaml": object("ConfigMap", "old"),
  "manifests/web.yaml": object("Service", "web"),
  "extras/more.yaml": object("ConfigMap", "more"),
  ...{ "site/index.html": "hello", "conf/a.conf": "a", "certs/key.pem": "key", ".env": "A=1" },
};

const WAYS: Record<string, (command: string[]) => string[]> = {
  keelson: (command) => ["node_modules/keelson/dist/bin.js", ...command, "stack.ts"],
  ...(INSTALLED && {
    "ts-node": (command) => ["node_modules/ts-node/dist/bin.js", "--transpile-only", "stack.ts", ...command],
    tsx: (command) => ["node_modules/tsx/dist/cli.mjs", "stack.ts", ...command],
    "an ES module": (command) => ["stack.mjs", ...command],
  }),
};

const limit = pLimit(2);

function start(way: string, code: string, command: string[], more: Record<string, string> = {}) {
  const options = { compilerOptions: { target: ts.ScriptTarget.ES2022 } };
  const { folder } = project({
    ...FILES,
    ...more,
    "stack.ts": code,
    "stack.mjs": ts.transpileModule(code, options).outputText,
  });
  if (INSTALLED) {
    rmSync(path.join(folder, "node_modules"), { recursive: true });
    symlinkSync(path.join(INSTALLED, "node_modules"), path.join(folder, "node_modules"));
  }
  return new Promise<{ failed: boolean; text: string }>((resolve) =>
    execFile(process.execPath, WAYS[way]!(command), { cwd: folder }, (error, out, err) =>
      resolve({ failed: error !== null, text: out + err }),
    ),
  );
}

const asProgram = (code: string): string =>
  code.includes("run({") ? code : `${code}\nimport { run } from "keelson";\nrun({ name: "sample" });`;

async function check(way: string, code: string): Promise<void> {
  const succeeds = { failed: false, text: expect.any(String) };
  if (code.includes("new PolicyPack")) {
    const program = asProgram('import { Deployment } from "keelson"; new Deployment("web");');
    const { text } = await start(way, program, ["check", "--policy", "./pack.ts"], { "pack.ts": code });
    expect(text).toContain("[acme/");
  } else if (code.includes("keelson/testing")) {
    expect(await start(way, code, [])).toEqual(succeeds);
  } else if (/new (helm|kustomize)\./.test(code)) {
    // This command runs the program and fetches no chart. It then stops at the kubeconfig.
    const { text } = await start(way, asProgram(code), ["revisions", "--kubeconfig", "missing.yaml"]);
    expect(text).toMatch(/^error: .*missing\.yaml/m);
  } else expect(await start(way, asProgram(code), ["graph"])).toEqual(succeeds);
}

describe.each(Object.keys(WAYS))("started as %s", (way) => {
  // A test is a script of its own, which the keelson command doesn't start.
  const runnable = samples.filter(([, code]) => way !== "keelson" || !code.includes("keelson/testing"));
  test.concurrent.each(runnable)("the sample %s runs", (_, code) => limit(() => check(way, code)), 600_000);
});
