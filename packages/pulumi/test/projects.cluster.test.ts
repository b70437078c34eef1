import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { BIN, project } from "@test-support/project";
import { createNamespace, liveObject, scratchDirectory, testKubeconfig, uniqueName } from "@test-support/stacks";
import recorded from "./fixtures/shop.json";
import { PASSPHRASE } from "./shop";

const IMPORTS = 'import * as k8s from "@pulumi/kubernetes"; import * as pulumi from "@pulumi/pulumi";\n';

/** A project with a name and a namespace of its own, and none of Pulumi's packages. */
async function pulumiProject(files: Record<string, string>, more = "", env: Record<string, string> = {}) {
  const name = uniqueName("project");
  const namespace = await createNamespace(name);
  const manifest = `name: ${name}\nruntime: nodejs\n${more}`;
  const user = project({ "Pulumi.yaml": manifest, ...files }, { KUBECONFIG: testKubeconfig(), ...env });
  const attempt = async (...args: string[]) =>
    JSON.parse((await user.keelson("--stack", "prod", ...args, "--namespace", namespace, "--json")).out);
  const run = async (...args: string[]) => {
    const result = await attempt(...args);
    expect(result.errors).toEqual([]);
    return result;
  };
  return { ...user, name, namespace, attempt, run };
}

test.concurrent("names get a suffix that a rerun finds again, and an exported resource is whole", async () => {
  const user = await pulumiProject({
    "index.ts": `${IMPORTS}
      export const role = new k8s.rbac.v1.ClusterRole("admin", { rules: [] });
      export const maps = ["A", "B"].map((type) => {
        const parent = new pulumi.ComponentResource("my:index:" + type, "part");
        return new k8s.core.v1.ConfigMap("config", { data: { type } }, { parent }).metadata.name;
      });
      export const generated = new k8s.core.v1.ConfigMap("x", { metadata: { generateName: "made-" } }).metadata.name;`,
  });
  const { outputs } = await user.run("up", "--yes");
  expect(outputs.role).toMatchObject({
    kind: "ClusterRole",
    metadata: { name: expect.stringMatching(/^admin-\w{8}$/) },
  });
  expect(outputs.generated).toMatch(/^made-\w{5}$/);
  const maps = await Promise.all(outputs.maps.map((name) => liveObject("ConfigMap", name, user.namespace)));
  expect(maps.map(({ data }) => data.type)).toEqual(["A", "B"]);
  await user.run("preview", "--expect-no-changes");
  await user.run("destroy", "--yes");
  expect(await liveObject("ClusterRole", outputs.role.metadata.name)).toBeUndefined();
});

test.concurrent(
  "config comes from the stack's file, then from the project, and main says what runs where",
  async () => {
    const user = await pulumiProject(
      {
        "Pulumi.prod.yaml": "\ufeffconfig:\r\n  version: '1.10'\r\n  other:size: 3\r\n  limits: { cpu: [1, 2] }\r\n",
        "infra/note.txt": "beside",
        "infra/index.ts": `${IMPORTS} import { readFileSync } from "fs";
        const config = new pulumi.Config();
        export = async () => ({
          names: [pulumi.getProject(), pulumi.getStack()],
          values: [config.require("version"), config.require("region"), new pulumi.Config("other").getNumber("size")],
          limits: config.requireObject("limits"),
          note: readFileSync("note.txt", "utf8"),
          root: pulumi.getRootDirectory(),
        });`,
      },
      "main: infra/\nconfig:\n  version: { default: old }\n  region: { type: string, default: north }\n",
    );
    expect((await user.run("up", "--yes")).outputs).toEqual({
      names: [user.name, "prod"],
      values: ["1.10", "north", 3],
      limits: { cpu: [1, 2] },
      note: "beside",
      root: user.folder,
    });
  },
);

test.concurrent.each([
  [{ main: "index.ts" }, "index.ts"],
  [{ main: "src/app.ts" }, "src/app.ts"],
  [{ main: "src" }, "src/index.ts"],
  [{ main: "bin/not-built.js" }, "index.ts"],
  [{ main: "index.ts", exports: "./src/app.ts" }, "src/app.ts"],
  [{ type: "module", exports: { ".": { import: "./src/app.ts" } } }, "src/app.ts"],
])("with %j in package.json, %s runs", async (manifest, expected) => {
  const programs = ["index.ts", "src/index.ts", "src/app.ts"].map((file) => [file, `export const file = "${file}";`]);
  const user = await pulumiProject({ ...Object.fromEntries(programs), "package.json": JSON.stringify(manifest) });
  expect((await user.run("preview")).outputs).toEqual({ file: expected });
});

describe("a secure value", () => {
  const stackFile = recorded.stackFile.replace("shop:", "");
  const files = {
    "index.ts": `${IMPORTS} const token = new pulumi.Config().requireSecret("token");
      new k8s.core.v1.Secret("s", { metadata: { name: "s" }, stringData: { token } }); export const shown = token;`,
  };

  test.concurrent("that Pulumi has encrypted is read, and never shown", async () => {
    const user = await pulumiProject({ ...files, "Pulumi.prod.yaml": stackFile }, "", PASSPHRASE);
    expect(JSON.stringify(await user.run("up", "--yes"))).not.toContain("from the stack's file");
    expect(atob((await liveObject("Secret", "s", user.namespace)).data.token)).toBe("from the stack's file");
  });

  test.concurrent("that is read as plain text is refused", async () => {
    const plain = { "index.ts": files["index.ts"].replace("requireSecret", "require"), "Pulumi.prod.yaml": stackFile };
    const user = await pulumiProject(plain, "", PASSPHRASE);
    expect((await user.attempt("preview")).errors.join()).toMatch(/token is stored encrypted.*requireSecret/);
  });

  test.concurrent.each([
    ["a wrong passphrase", stackFile, { PULUMI_CONFIG_PASSPHRASE: "wrong" }, /passphrase/],
    ["no passphrase", stackFile, {}, /PULUMI_CONFIG_PASSPHRASE/],
    ["a KMS", stackFile.replace(/encryptionsalt:.*/, "secretsprovider: awskms://alias/x"), {}, /token.*awskms/],
  ])("under %s is an error", async (_, text, env, message) => {
    const user = await pulumiProject({ ...files, "Pulumi.prod.yaml": text }, "", env);
    expect((await user.attempt("up", "--yes")).errors.join()).toMatch(message);
    expect(await liveObject("Secret", "s", user.namespace)).toBeUndefined();
  });
});

test.concurrent("libraries get Keelson too: CommonJS, ES modules, subpaths and generated SDKs", async () => {
  const user = await pulumiProject({
    "index.ts": `${IMPORTS} import { Settings } from "generated"; import { account } from "modern";
      const made = new Settings("made", { data: { a: "b" } });
      const read = new Settings("read", undefined, { id: made.id });
      export const seen = [read.data, made instanceof pulumi.CustomResource && Settings.isInstance(made), account("robot").metadata.name];`,
  });
  user.write("node_modules/@pulumi/pulumi/index.js", 'throw new Error("the real one was loaded");');
  user.write(
    "node_modules/generated/index.js",
    `const pulumi = require("@pulumi/pulumi");
     exports.Settings = class extends pulumi.CustomResource {
       static isInstance = (value) => value.__pulumiType === "kubernetes:core/v1:ConfigMap";
       constructor(name, args, opts = {}) {
         const inputs = { apiVersion: undefined, kind: undefined, metadata: args?.metadata, data: args?.data };
         super("kubernetes:core/v1:ConfigMap", name, inputs, pulumi.mergeOptions({ version: "4.0.0" }, opts));
       }
     };
     pulumi.runtime.registerResourceModule("crds", "core/v1", { construct() {} });`,
  );
  user.write("node_modules/modern/package.json", '{ "type": "module", "exports": "./index.js" }');
  user.write(
    "node_modules/modern/index.js",
    `import { ServiceAccount } from "@pulumi/kubernetes/core/v1/serviceAccount.js";
     await null;
     export const account = (name) => new ServiceAccount(name);`,
  );
  const { outputs } = await user.run("up", "--yes");
  expect(outputs.seen).toEqual([{ a: "b" }, true, expect.stringMatching(/^robot-/)]);
});

test.concurrent.each([
  [
    "is not installed",
    'import * as aws from "@pulumi/aws"; new aws.s3.Bucket("b");',
    /@pulumi\/aws.*project of their own/s,
  ],
  [
    "is installed",
    'new pulumi.CustomResource("aws:s3/bucket:Bucket", "b", {});',
    /provider aws.*project of their own/s,
  ],
  [
    "is dynamic",
    'import * as dynamic from "@pulumi/pulumi/dynamic"; class R extends dynamic.Resource {}',
    /dynamic.Resource is not supported/,
  ],
  ["is asked a function", 'pulumi.runtime.invoke("gcp:x/y:z", {});', /provider gcp/],
])("another provider that %s is an error", async (_, code, message) => {
  const user = await pulumiProject({ "index.ts": IMPORTS + code });
  expect((await user.attempt("up", "--yes")).errors.join()).toMatch(message);
});

test.concurrent("a StackReference names a stack as Pulumi does", async () => {
  const user = await pulumiProject({
    "index.ts": `${IMPORTS} export = async () => {
      if (pulumi.getStack() === "base") return { size: 3 };
      const full = new pulumi.StackReference("acme/" + pulumi.getProject() + "/base");
      return { sizes: [await full.requireOutputValue("size"), new pulumi.StackReference("base").getOutput("size")] };
    };`,
  });
  await user.run("up", "--yes", "--stack", "base");
  expect((await user.run("up", "--yes")).outputs).toEqual({ sizes: [3, 3] });
});

test.concurrent("sources differ by resourcePrefix, and an object that they lack is undefined", async () => {
  const user = await pulumiProject({
    "chart/Chart.yaml": "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
    "chart/templates/map.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.name }}\n",
    "index.ts": `${IMPORTS}
      const charts = ["one", "two"].map((name) => new k8s.helm.v3.Chart("c", { path: "chart", resourcePrefix: name, values: { name } }));
      export const found = charts.map((chart) => chart.getResource("v1/ConfigMap", "two").apply((map) => map !== undefined));`,
  });
  const { outputs, warnings } = await user.run("up", "--yes");
  expect(outputs.found).toEqual([false, true]);
  expect(warnings.join()).toContain("the source has no v1/ConfigMap two");
});

test.concurrent("renderYamlToDirectory writes files in place of objects, and removes only its own", async () => {
  const program = (names: string[]) =>
    `${IMPORTS} for (const name of ${JSON.stringify(names)}) new k8s.core.v1.ConfigMap(name, { metadata: { name } });`;
  const user = await pulumiProject({
    "Pulumi.prod.yaml": "config:\n  kubernetes:renderYamlToDirectory: out\n",
    "out/1-manifest/mine.yaml": "mine",
    "index.ts": program(["a", "b"]),
  });
  const folder = path.join(user.folder, "out/1-manifest");
  await user.run("preview");
  expect(readdirSync(folder)).toEqual(["mine.yaml"]);
  await user.run("up", "--yes");
  expect(await liveObject("ConfigMap", "a", user.namespace)).toBeUndefined();
  user.write("index.ts", program(["a"]));
  await user.run("up", "--yes");
  expect(readdirSync(folder).sort()).toEqual(["mine.yaml", `v1-configmap-${user.namespace}-a.yaml`]);
  expect(readFileSync(path.join(folder, `v1-configmap-${user.namespace}-a.yaml`), "utf8")).toContain("kind: ConfigMap");
});

test.concurrent("renderYamlToDirectory writes secret values only under renderSecrets", async () => {
  const config = "config:\n  kubernetes:renderYamlToDirectory: out\n";
  const user = await pulumiProject({
    "Pulumi.prod.yaml": config,
    "index.ts": `${IMPORTS} new k8s.core.v1.Secret("s", { stringData: { a: "b" } });
      new k8s.core.v1.ConfigMap("c", { data: { a: pulumi.secret("b") } });`,
  });
  const { diagnostics } = await user.attempt("up", "--yes");
  expect(diagnostics.map(({ severity, code }) => `${severity} ${code}`)).toEqual(Array(2).fill("error plain-secret"));
  expect(readdirSync(user.folder)).not.toContain("out");
  user.write("Pulumi.prod.yaml", `${config}  kubernetes:renderSecrets: true\n`);
  await user.run("up", "--yes");
  expect(readdirSync(path.join(user.folder, "out/1-manifest"))).toHaveLength(2);
});

test.concurrent("a program that imports keelson keeps its meaning beside a Pulumi.yaml", async () => {
  const user = await pulumiProject({
    "stack.ts": `import { getProject } from "keelson"; import { ConfigMap } from "keelson/core/v1";
      export const names = [getProject(), ...[{}, { autoName: true }].map((opts, n) => new ConfigMap("map" + n, {}, opts).metadata.name)];`,
  });
  const { outputs } = await user.run("up", "stack.ts", "--yes");
  expect(outputs.names).toEqual([expect.stringMatching(/^demo/), "map0", expect.stringMatching(/^map1-\w{8}$/)]);
});

test.concurrent("a project with stacks must be told which", async () => {
  const user = await pulumiProject({ "index.ts": IMPORTS, "Pulumi.prod.yaml": "", "Pulumi.dev.yaml": "" });
  const { code, err } = await user.start(process.execPath, [BIN, "up", "--yes"]).ended;
  expect([code, err]).toEqual([1, expect.stringContaining("The project has: dev, prod")]);
});

test.concurrent.each([
  ['new k8s.helm.v2.Chart("c", {});', "Keelson has no kubernetes.helm.v2.Chart. Use helm.v3.Chart"],
  ['import { Chart } from "@pulumi/kubernetes/helm/v2"; new Chart("c", {});', "Use helm.v3.Chart"],
  ['class Old extends k8s.extensions.v1beta1.Ingress {} new Old("i", {});', "no longer serves"],
  ['new k8s.core.v1.ConfigMapList("l", {});', "Declare each item by itself"],
  ["pulumi.runtime.getMonitor();", "belongs to Pulumi's engine"],
  ['import * as tls from "@pulumi/tls"; tls.PrivateKey.get("k", "id");', "option import"],
  ["pulumi.runtime.setMocks({});", "is for unit tests"],
])("%s says what to do instead", async (code, message) => {
  const user = project({ "Pulumi.yaml": "name: shop", "index.ts": IMPORTS + code });
  expect((await user.keelson("render")).err).toContain(message);
});

test.concurrent("a Release that creates its namespace may read the name of a Secret there", async () => {
  const namespace = uniqueName("released");
  const user = await pulumiProject({
    "chart/Chart.yaml": "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
    "chart/templates/map.yaml":
      "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map}\ndata: {login: {{ .Values.login }}}\n",
    "index.ts": `${IMPORTS}
      export const login = new k8s.core.v1.Secret("login", { metadata: { namespace: "${namespace}" } }).metadata.name;
      new k8s.helm.v3.Release("app", { chart: "./chart", namespace: "${namespace}", createNamespace: true, values: { login } });
      export const same = pulumi.ProviderResource.register(undefined);`,
  });
  const { outputs } = await user.run("up", "--yes");
  expect((await liveObject("ConfigMap", "map", namespace)).data).toEqual({ login: outputs.login });
  await user.run("preview", "--expect-no-changes");
  await user.run("destroy", "--yes");
});

describe("with the pulumi program", () => {
  // These are answers of Pulumi 3.259, by the arguments that it was given.
  const PULUMI = `#!/bin/sh
case "$*" in
  "stack output --json --non-interactive --stack=acme/cloud/prod") echo '{"vpc": "vpc-1", "db": "[secret]"}' ;;
  "stack output --json --non-interactive --stack=acme/cloud/prod --show-secrets") echo '{"vpc": "vpc-1", "db": {"password": "hunter2hunter2"}}' ;;
  "config --json --show-secrets --non-interactive --stack=prod") echo '{"app:token": {"value": "opensesame", "secret": true}}' ;;
  *) echo "error: no stack named 'other' found" >&2; exit 255 ;;
esac`;
  const reading = (name: string, more = "") => `${IMPORTS}
    const cloud = new pulumi.StackReference("${name}");
    export const vpc = cloud.requireOutput("vpc"), early = cloud.getOutputValue("vpc");
    ${more}`;
  const WITH_SECRETS = `export const password = cloud.getOutput("db").password;
    new k8s.core.v1.ConfigMap("map", { metadata: { name: "map" }, data: { password } });`;
  function installed() {
    const folder = scratchDirectory();
    writeFileSync(path.join(folder, "pulumi"), PULUMI, { mode: 0o755 });
    return { KEELSON_ASSETS: folder };
  }

  test.concurrent("a stack that Keelson lacks is read from Pulumi, and config under any provider", async () => {
    const more = `${WITH_SECRETS} export const token = new pulumi.Config("app").requireSecret("token");`;
    const settings = "secretsprovider: awskms://key\nconfig: { app:token: { secure: AAAA } }";
    const user = await pulumiProject(
      { "index.ts": reading("acme/cloud/prod", more), "Pulumi.prod.yaml": settings },
      "",
      installed(),
    );
    const result = await user.run("up", "--yes");
    expect(result.outputs).toEqual({ vpc: "vpc-1", early: "vpc-1", password: "[secret]", token: "[secret]" });
    expect(JSON.stringify(result)).not.toMatch(/hunter2|opensesame/);
    expect((await liveObject("ConfigMap", "map", user.namespace)).data).toEqual({ password: "hunter2hunter2" });
    expect((await user.run("output", "--show-secrets")).outputs.token).toBe("opensesame");

    user.write("index.ts", reading("acme/cloud/other"));
    expect((await user.attempt("up", "--yes")).errors.join()).toMatch(/no stack cloud\/other.*no stack named 'other'/s);
  });

  test.concurrent("a file of outputs takes its place, and a mask is never deployed", async () => {
    const user = await pulumiProject({
      "index.ts": reading("acme/cloud/prod"),
      "Pulumi.prod.yaml": "config: { keelson:stackOutputs: { acme/cloud/prod: cloud.json } }",
    });
    user.write("cloud.json", Buffer.from('\ufeff{"vpc": "vpc-1", "db": "[secret]"}\r\n', "utf16le"));
    expect((await user.run("up", "--yes")).outputs).toEqual({ vpc: "vpc-1", early: "vpc-1" });
    user.write("index.ts", reading("acme/cloud/prod", WITH_SECRETS).replace(/, early = .*;/, ";"));
    expect((await user.attempt("up", "--yes")).errors.join()).toContain("has only a mask for db");
    user.write("cloud.json", '{"vpc": "vpc-1", "db": {"password": "hunter2hunter2"}}');
    expect((await user.run("up", "--yes")).outputs).toEqual({ vpc: "[secret]", password: "[secret]" });
  });
});
