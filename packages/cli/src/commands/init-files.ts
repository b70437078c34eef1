/** ts-node 10.9 crashes on TypeScript 7, which a bare install would bring, so the versions are exact. */
export const TOOLS = { typescript: "5.9.3", "ts-node": "10.9.2", "@types/node": "20.19.43" };

export const TEST_SCRIPT = "node --require ts-node/register --test stack.test.ts";

const tsconfig = {
  compilerOptions: {
    target: "es2022",
    module: "commonjs",
    moduleResolution: "node10",
    strict: true,
    esModuleInterop: true,
    skipLibCheck: true,
    types: ["node"],
  },
  // ts-node loads CommonJS, also in a package of "type": "module".
  "ts-node": { moduleTypes: { "**/*.ts": "cjs" } },
};

/** The files of a new project, by name. */
export function projectFiles(name: string): Record<string, string> {
  return {
    "tsconfig.json": `${JSON.stringify(tsconfig, undefined, 2)}\n`,
    ".gitignore": "node_modules/\n",
    "app.ts": `import { Config, Deployment, Namespace, Service } from "keelson";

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
    "stack.ts": `// npx ts-node stack.ts preview | up | destroy     (add --sandbox for a local cluster)
import { run } from "keelson";
import { app } from "./app";

run({ name: ${JSON.stringify(name)}, outputs: app() });
`,
    "stack.test.ts": `import assert from "node:assert/strict";
import { test } from "node:test";
import { Deployment } from "keelson";
import { render } from "keelson/testing";
import { app } from "./app";

test("the number of replicas comes from the config", async () => {
  const rendered = await render(app, { config: { replicas: 3 } });
  assert.equal(rendered.get(Deployment, "web").spec?.replicas, 3);
});
`,
  };
}
