import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigMap, Deployment, Secret, dataFromFiles, kustomize, secret, yaml } from "keelson";
import { folderOf } from "@test-support/expand";
import {
  changes,
  createNamespace,
  failure,
  liveObject,
  ok,
  testStack,
  uniqueName,
  workload,
} from "@test-support/stacks";

const configMap = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  k: é\n`;

test.concurrent("odd scalars land as kubectl lands them, and a 64-bit bound arrives exact", async () => {
  const [stack, namespace] = await Promise.all([testStack(), createNamespace()]);
  const group = `${uniqueName("g")}.example.com`;
  const kind = uniqueName("Oddity").replace("-", "");
  const folder = folderOf({
    "crd.yaml": `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: oddities.${group}}
spec:
  group: ${group}
  scope: Namespaced
  names: {kind: ${kind}, plural: oddities}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties: {bounded: {type: integer, format: int64, maximum: 9223372036854775807}}
`,
    "odd.yaml": `apiVersion: ${group}/v1
kind: ${kind}
metadata: {name: odd}
big: 9007199254740993
spec:
  values: [0644, 0o644, on, y, 1e3, 1_000, =, 2026-05-16, "12:30"]
  time: 12:30
  twice: first
  twice: last
`,
  });
  const program = () => void new yaml.ConfigGroup("all", { files: [folder] });
  expect((await ok(stack.with(program).up())).warnings.join()).toContain("twice");
  expect(changes(await ok(stack.with(program).preview()))).toEqual([]);
  expect(changes(await ok(stack.with(program).preview({ verify: true })))).toEqual([]);

  await stack.kubectl(["apply", "--server-side", "--validate=false", "-n", namespace, "-f", join(folder, "odd.yaml")]);
  const [ours, theirs] = await Promise.all([stack.namespace, namespace].map((where) => liveObject(kind, "odd", where)));
  expect(ours.spec).toEqual({
    values: [420, 420, true, true, 1000, 1000, "=", "2026-05-16", "12:30"],
    time: "12:30",
    twice: "last",
  });
  expect([ours.spec, String(ours.big)]).toEqual([theirs.spec, "9007199254740993"]);
  // The server keeps a schema's bound as a float, so kubectl's own result is the measure.
  const bound = (json) => /"maximum": (\S+?),?\n/.exec(json)![1];
  expect(bound(await stack.kubectl(["get", "crd", `oddities.${group}`, "-o", "json"]))).toBe(
    bound(
      await stack.kubectl([
        "apply",
        "--server-side",
        "--force-conflicts",
        "--dry-run=server",
        "-o",
        "json",
        "-f",
        join(folder, "crd.yaml"),
      ]),
    ),
  );
  await ok(stack.with().destroy({ allowDataLoss: true }));
});

test.concurrent("a transformation of one copy of an anchor leaves the others alone", async () => {
  const stack = await testStack();
  const text = `apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: &data {k: v}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: *data}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {<<: *data, more: w}}
`;
  const transformations = [(object) => void (object.metadata.name === "a" && (object.data.k = "changed"))];
  await ok(stack.with(() => void new yaml.v2.ConfigGroup("all", { yaml: text, transformations })).up());
  const data = await Promise.all(["a", "b", "c"].map(async (name) => (await stack.get("ConfigMap", name)).data));
  expect(data).toEqual([{ k: "changed" }, { k: "v" }, { k: "v", more: "w" }]);
});

test.concurrent("every spelling of a file is the same as the clean one, and a broken one never prunes", async () => {
  const stack = await testStack();
  const clean = configMap("a");
  const file = join(folderOf({ "app.yaml": clean }), "app.yaml");
  const deployed = stack.with(() => void new yaml.ConfigFile("app", { file }));
  await ok(deployed.up());
  const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { k: "é" } };
  for (const content of [
    JSON.stringify(object),
    JSON.stringify({ apiVersion: "v1", kind: "List", items: [object] }),
    JSON.stringify({ apiVersion: "v1", kind: "ConfigMapList", items: [object] }),
    `---\n# only a comment\n---\n${clean}---\n`,
    `\ufeff${clean.replaceAll("\n", "\r\n")}`,
    Buffer.from(`\ufeff${clean}`, "utf16le"),
    await stack.kubectl(["get", "configmap", "a", "-o", "yaml", "--show-managed-fields"]),
  ]) {
    writeFileSync(file, content);
    expect((await ok(deployed.preview())).steps).toMatchObject([{ op: "same", name: "a" }]);
  }

  writeFileSync(file, clean.replace("apiVersion", "apiversion"));
  expect(await failure(deployed.up())).toMatch(/app\.yaml:1.*apiVersion/);
  writeFileSync(file, `${clean}dta: {}\n`);
  expect(await failure(deployed.up())).toMatch(/app\.yaml:7.*dta/);
  writeFileSync(file, "");
  expect(await failure(deployed.up())).toContain("app.yaml");
  expect(await failure(stack.with(() => void new yaml.ConfigFile("app", { file: `${file}*.nothing` })).up())).toContain(
    "*.nothing",
  );
  expect(await stack.get("ConfigMap", "a")).toBeDefined();
});

test.concurrent("a template gets Outputs and secrets from its context, and the secrets stay masked", async () => {
  const stack = await testStack();
  const file = join(
    folderOf({
      "t.j2": `${configMap("rendered")}  from: {{ from }}\n  token: {{ token | upper | json }}\n  coded: {{ token | base64 }}\n`,
    }),
    "t.j2",
  );
  const program = (token?) => () => {
    const templateContext = { from: new ConfigMap("source").metadata.name, ...(token && { token: secret(token) }) };
    new yaml.ConfigFile("t", { file, template: "jinja", templateContext });
  };
  const results = [
    await ok(stack.with(program("hunter2hunter2")).up()),
    await ok(stack.with(program("hunter3hunter3")).up()),
  ];
  expect((await stack.get("ConfigMap", "rendered")).data).toMatchObject({ from: "source", token: "HUNTER3HUNTER3" });
  expect(JSON.stringify([results, stack.events])).not.toMatch(/hunter|aHVudGVy/i);
  expect(await failure(stack.with(program()).up())).toMatch(/t\.j2.*token/);
});

test.concurrent("typed objects load from files, with arguments that override them", async () => {
  const stack = await testStack();
  const folder = folderOf({
    "web.j2": JSON.stringify({ spec: workload("web", {}, { replicas: "COUNT" }) }, null, 1).replace(
      '"COUNT"',
      "{{ count }}",
    ),
    "secret.yaml": "type: Opaque\nstringData: {username: admin}\n",
    "app.env": "MODE=fast\n",
    "logo.bin": Buffer.from([0xff, 0x00]),
  });
  const program = () => {
    const metadata = { labels: { team: "a" } };
    const web = yaml.load(Deployment, "web", {
      source: join(folder, "web.j2"),
      template: "jinja",
      templateContext: { count: 2 },
      metadata,
    });
    yaml.load(Secret, "login", { source: join(folder, "secret.yaml"), type: "kubernetes.io/basic-auth" });
    new ConfigMap("files", dataFromFiles({ files: [join(folder, "logo.bin")], envFiles: join(folder, "app.env") }));
    return { ready: web.status.readyReplicas, team: web.metadata.labels.team };
  };
  expect((await ok(stack.with(program).up())).outputs).toEqual({ ready: 2, team: "a" });
  expect((await stack.get("Secret", "login")).type).toBe("kubernetes.io/basic-auth");
  expect(await stack.get("ConfigMap", "files")).toMatchObject({
    data: { MODE: "fast" },
    binaryData: { "logo.bin": "/wA=" },
  });
  expect(changes(await ok(stack.with(program).preview({ verify: true })))).toEqual([]);
});

test.concurrent("a kustomization deploys, and a generated ConfigMap gives way to its successor", async () => {
  const stack = await testStack();
  const directory = (value) =>
    folderOf({
      "a.yaml": configMap("a"),
      "kustomization.yaml": `namePrefix: x-\nresources: [a.yaml]\nconfigMapGenerator: [{name: made, literals: [k=${value}]}]\n`,
    });
  await ok(stack.with(() => void new kustomize.Directory("k", { directory: directory(1) })).up());
  expect(await stack.get("ConfigMap", "x-a")).toBeDefined();
  const { summary } = await ok(
    stack.with(() => void new kustomize.v2.Directory("k", { directory: directory(2) })).up(),
  );
  expect(summary).toMatchObject({ create: 1, delete: 1, same: 1, update: 0 });
});
