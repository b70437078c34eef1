import { chmodSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { asset, secret } from "@keelson/core";
import { programPath } from "@test-support/programs";
import { helm } from "../src";
import { chartOf, crd } from "@test-support/charts";
import { configMap, expand, folderOf } from "@test-support/expand";

const hook = (name, events, more = "") =>
  `---\n${configMap(name, `  annotations: {helm.sh/hook: "${events}", ${more}}\n`)}`;
const chart = chartOf({
  "values.yaml": "a: chart\nb: chart\nc: chart\n",
  "templates/main.yaml": configMap(
    "{{ .Release.Name }}",
    `values: {{ toJson .Values }}
facts: [{{ .Release.Namespace }}, {{ .Release.IsUpgrade }}, {{ .Capabilities.KubeVersion }}, {{ .Capabilities.APIVersions.Has "a.io/v1/W" }}]
{{ with .Values.pw }}derived: {{ printf "u:%s" . | b64enc }}{{ end }}
{{ if .Values.fail }}{{ fail .Values.pw }}{{ end }}`,
  ),
});
const hooked = () =>
  chartOf({
    "crds/w.yaml": `# first\n---\n${crd("a.io")}`,
    "templates/main.yaml": `${configMap("kept", "  annotations: {helm.sh/resource-policy: keep}\n")}---\n${configMap("random", "data: {k: {{ randAlpha 20 }}}")}`,
    "templates/hooks.yaml":
      hook("a", "pre-install, pre-upgrade", 'helm.sh/hook-weight: "10"') +
      hook("c", "pre-install", "helm.sh/hook-delete-policy: hook-succeeded") +
      hook("b", "pre-install") +
      hook("bye", "pre-delete") +
      hook("gone", "post-delete") +
      hook("check", "test") +
      `{{ if .Release.IsUpgrade }}\n${hook("migrate", "post-upgrade")}{{ end }}`,
  });
const v4 = (args, facts?) => expand(() => new helm.v4.Chart("rel", { chart, ...args }), facts);
const named = ({ children }, name) => children.find((child) => child.name.endsWith(name));

test("values override value files, which override the chart", async () => {
  const files = folderOf({ "a,b.yaml": Buffer.from("\ufeffa: file\r\nb: file\r\n", "utf16le") });
  const valueYamlFiles = [new asset.FileAsset(`${files}/a,b.yaml`), new asset.StringAsset("d: text")];
  const { children } = await v4({ valueYamlFiles, values: { a: "on", c: null, e: "--set=x" } });
  expect(children[0].props.values).toEqual({ a: "on", b: "file", d: "text", e: "--set=x" });
  expect(children[0].location).toMatchObject({ file: "demo/templates/main.yaml" });
});

test("offline, a chart sees the release that is asked for", async () => {
  expect((await v4({}, { kubeVersion: "1.30" })).objects[0].facts).toEqual([
    "ambient",
    false,
    expect.stringMatching(/^v1\.30/),
    false,
  ]);
});

test("hooks run in Helm's order, around the objects", async () => {
  const result = await v4({ chart: hooked() });
  expect(result.children.map(({ name, after }) => [name, after.length])).toEqual([
    ["rel:ambient/widgets.a.io", 0],
    ["rel:pre-hooks", 1],
    ["rel:post-delete-hooks", 2],
    ["rel:ambient/kept", 2],
    ["rel:ambient/random", 2],
    ["rel:post-hooks", 5],
    ["rel:pre-delete-hooks", 6],
  ]);
  expect(
    named(result, "pre-hooks").props.install.map(
      ({ manifest, deletePolicies }) => `${manifest.metadata.name} ${deletePolicies}`,
    ),
  ).toEqual(["b before-hook-creation", "c hook-succeeded", "a before-hook-creation"]);
  expect(
    result.children.filter(({ options }) => options.retainOnDelete).map(({ props }) => props.metadata.name),
  ).toEqual(["widgets.a.io", "kept"]);
  expect((await v4({ chart: hooked(), includeHooks: false, skipCrds: true })).children).toHaveLength(2);
});

test("hooks are triggered by a change of chart or values, and by nothing else", async () => {
  const folder = hooked();
  const trigger = async (values, installed = true) =>
    named(await v4({ chart: folder, values }, { installed }), "post-hooks").props.trigger;
  const first = await trigger({ a: 1, b: 2 }, false);
  expect(await trigger({ b: 2, a: 1 })).toBe(first);
  expect(await trigger({ a: 2, b: 2 })).not.toBe(first);
  writeFileSync(`${folder}/templates/new.yaml`, configMap("new"));
  expect(await trigger({ a: 1, b: 2 })).not.toBe(first);
});

test("a local chart of another version than the program names is refused", async () => {
  await expect(v4({ version: "9.9.9" })).rejects.toThrow("version is 9.9.9, but");
});

test("a secret value is on no command line, in no error, and masked in what is derived from it", async () => {
  const bin = folderOf({
    helm: `#!/bin/sh\necho "$@" >> "$0.log"\nexec "${programPath("helm")}" "$@"\n`,
  });
  chmodSync(`${bin}/helm`, 0o755);
  const scratch = folderOf({});
  const environment = jest.replaceProperty(process, "env", { ...process.env, KEELSON_ASSETS: bin });
  const temporary = jest.spyOn(jest.requireActual<any>("node:os"), "tmpdir").mockReturnValue(scratch);
  try {
    const values = { pw: secret("hunter2") };
    expect((await v4({ values })).children[0].shown).toMatchObject({
      derived: "[secret]",
      values: { pw: "[secret]", a: "chart" },
    });
    await expect(v4({ values: { ...values, fail: true } })).rejects.toThrow(/helm failed: .*: \[secret\]/);
  } finally {
    environment.restore();
    temporary.mockRestore();
  }
  const log = readFileSync(`${bin}/helm.log`, "utf8");
  expect(log).toContain("--values=-");
  expect(log).not.toContain("hunter2");
  expect(readdirSync(scratch)).toEqual([]);
});

test("hooks that have a random name, or exist only for the real secret, are still hooks", async () => {
  const hooks = `${hook("job-{{ randAlpha 9 | lower }}", "pre-install")}data: {k: v}\n{{ if eq .Values.pw "hunter2" }}\n${hook("only", "pre-install")}{{ end }}`;
  const { children } = await v4({
    chart: chartOf({ "templates/hooks.yaml": hooks }),
    values: { pw: secret("hunter2") },
  });
  expect(children[0].shown.install).toMatchObject([
    { manifest: { data: { k: "v" } } },
    { manifest: { metadata: { name: "only" } } },
  ]);
});

test("a chart that is not signed fails verification", async () => {
  await expect(v4({ verify: true })).rejects.toThrow("cannot be verified");
});

test("a post-renderer changes the objects", async () => {
  expect(
    (await v4({ postRenderer: { command: "sed", args: ["s/name: rel/name: changed/"] } })).objects[0].metadata.name,
  ).toBe("changed");
});

test("v3.Chart maps onto the same rendering", async () => {
  const transformations = [(object) => void (object.metadata.labels = { a: "b" })];
  const { result, valueOf } = await expand(
    () => new helm.v3.Chart("rel", { path: chart, resourcePrefix: "p", transformations }),
  );
  expect(await valueOf(result.getResourceProperty("v1/ConfigMap", "p-rel", "metadata"))).toEqual({
    name: "p-rel",
    labels: { a: "b" },
  });
});

test("v3.Release creates its namespace, and its status waits for its objects", async () => {
  const args = { chart, namespace: "shop", createNamespace: true, timeout: 30, values: { c: null } };
  const { children, result, valueOf, reads } = await expand(() => new helm.v3.Release("rel", args));
  expect(children).toMatchObject([
    { body: { kind: "Namespace", ifExists: "leave" }, options: { retainOnDelete: true } },
    { props: { values: { c: "chart" } }, options: { customTimeouts: { create: "30s" } } },
  ]);
  expect(await valueOf(result.status)).toEqual({
    name: "rel",
    revision: 1,
    namespace: "shop",
    chart: "demo",
    version: "1.2.3",
    appVersion: "4",
    status: "deployed",
  });
  expect(reads).toEqual(["rel:shop/rel status"]);
});

test.each<[any, string | RegExp]>([
  [{ repositoryOpts: { url: "x" } }, "repositoryOpts.url is not an argument"],
  [{ chart: "./nope" }, "There is no chart at ./nope"],
  [{ chart: "--help" }, "There is no chart at --help"],
  [{ chart: folderOf({}) }, "it has no Chart.yaml"],
  [{ name: "--help" }, /release name .*--help/],
  [{ valueYamlFiles: [new asset.StringAsset("- a")] }, "valueYamlFiles[0]:1: a chart's values must be a mapping"],
])("bad arguments %# are refused", async (args, message) => {
  await expect(expand(() => new helm.v3.Release("rel", { chart, ...args }))).rejects.toThrow(message);
});

test("a missing helm says how to install it", async () => {
  const environment = jest.replaceProperty(process, "env", { PATH: chart });
  await expect(v4({}).finally(() => environment.restore())).rejects.toThrow("brew install helm");
});
