/** What runs a new project's TypeScript. */
export interface Toolchain {
  runner: string;
  /** ts-node 10.9 crashes on TypeScript 7, which a bare install would bring, so the versions are exact. */
  tools: Record<string, string>;
  testScript: string;
  modules: { module: string; moduleResolution: string };
}

const COMPILER = { typescript: "5.9.3", "@types/node": "20.19.43" };

export const TS_NODE: Toolchain = {
  runner: "ts-node",
  tools: { ...COMPILER, "ts-node": "10.9.2" },
  testScript: "node --require ts-node/register --test stack.test.ts",
  modules: { module: "commonjs", moduleResolution: "node10" },
};

/** For a package of "type": "module", in which ts-node can't start a file, whatever its settings. */
export const TSX: Toolchain = {
  runner: "tsx",
  tools: { ...COMPILER, tsx: "4.23.16" },
  testScript: "tsc --noEmit && tsx --test stack.test.ts",
  modules: { module: "preserve", moduleResolution: "bundler" },
};

const CHECKS = { strict: true, esModuleInterop: true, skipLibCheck: true, types: ["node"] };

/** The files that any project needs, by name. */
export function toolFiles({ modules }: Toolchain): Record<string, string> {
  const tsconfig = { compilerOptions: { target: "es2022", ...modules, ...CHECKS } };
  return { "tsconfig.json": `${JSON.stringify(tsconfig, undefined, 2)}\n`, ".gitignore": "node_modules/\n" };
}

/**
 * The files of a first program, by name.
 * @param module the name of the file that declares the resources, without its ending
 */
export function sampleFiles(name: string, module: string, { runner }: Toolchain): Record<string, string> {
  return {
    "keelson.default.yaml": `# A plan that deletes or replaces more objects than this is refused. For one run, pass --max-deletes.
maxDeletes: 2
`,
    [`${module}.ts`]: `import { Config, Deployment, Namespace, Service } from "keelson";

/** Declares the resources, and returns the stack's outputs. */
export function app() {
  const replicas = new Config().getNumber("replicas") ?? 2;
  const labels = { app: "web" };

  const namespace = new Namespace(${JSON.stringify(name)});
  const metadata = { namespace: namespace.metadata.name };
  new Deployment("web", {
    metadata,
    spec: {
      replicas,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: { containers: [{ name: "web", image: "nginx:1.28", ports: [{ containerPort: 80 }] }] },
      },
    },
  });
  const service = new Service("web", { metadata, spec: { selector: labels, ports: [{ port: 80 }] } });

  return { ip: service.spec.clusterIP };
}
`,
    "stack.ts": `// npx ${runner} stack.ts preview | up | destroy     (add --sandbox for a local cluster)
import { run } from "keelson";
import { app } from "./${module}";

run({ name: ${JSON.stringify(name)}, outputs: app() });
`,
    "stack.test.ts": `import assert from "node:assert/strict";
import { test } from "node:test";
import { Deployment } from "keelson";
import { render } from "keelson/testing";
import { app } from "./${module}";

test("the number of replicas comes from the config", async () => {
  const rendered = await render(app, { config: { replicas: 3 } });
  assert.equal(rendered.get(Deployment, "web").spec?.replicas, 3);
});
`,
  };
}
