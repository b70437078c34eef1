import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import pLimit from "p-limit";
import { chartOf } from "@test-support/charts";
import { startUi } from "@test-support/web-view";
import { eventually } from "@test-support/project";
import { IMAGE, deployable, testKubeconfig } from "@test-support/deployable";

const SEED = Number(process.env.KEELSON_CANARY_SEED ?? 1);

/** What a program may compute from the URL `db://shop:PASSWORD@db/main`. Each runs in the program and in the test. */
const TRANSFORMS: Record<string, string> = {
  escaped: "new URL(url).password",
  decoded: "decodeURIComponent(new URL(url).password)",
  reversed: '[...decodeURIComponent(new URL(url).password)].reverse().join("")',
  hashed: 'require("node:crypto").createHash("sha1").update(url).digest("hex")',
  encoded: 'btoa("me:" + new URL(url).password.toUpperCase())',
  shifted: "new URL(url).password.replace(/[a-y]/g, (c) => String.fromCharCode(c.charCodeAt(0) + 1))",
};
const transformed = (code: string, url: string): string =>
  new Function("url", "require", `return ${code}`)(url, require);

const chart = chartOf({
  "templates/a.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: charted}, data: {a: {{ .Values.x | quote }} }}`,
  "templates/hook.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}, data: {a: {{ .Values.x | quote }} }}`,
  "templates/NOTES.txt": "Log in with {{ .Values.x }}",
});

/** Where a callback may put what it has computed, as `x`. `hash` is the same for a name or a key. */
const SINKS = [
  'new k.ConfigMap("direct", { metadata: { annotations: { x } }, data: { x } });',
  'new k.CronJob("cron", { spec: { schedule: "@yearly", jobTemplate: { spec: { template: pod(x, version) } } } });',
  'new k.ConfigMap("keyed", { data: { [hash]: "admin" } });',
  'new k.ConfigMap("named-" + hash, {});',
  'new k.ConfigMap("part", { data: { x } }, { parent: new k.ComponentResource("test:App", "app-" + hash) });',
  'k.output("plain").apply(() => new k.ConfigMap("nested", { data: { x } }));',
  'await sleep(1); new k.ConfigMap("later", { data: { x } });',
  'new Worker("worker", { image, env: { X: x }, args: [x], files: { "/etc/x": x } });',
  `new k.helm.v3.Release("chart", { chart: ${JSON.stringify(chart)}, values: { x } });`,
  'new k.yaml.ConfigGroup("text", { yaml: JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "text" }, data: { x } }) });',
  "k.log.warn(`logging in with ${x}`);",
  "return x;",
];

const PRELUDE = `
  const { Worker } = require("keelson/patterns"), image = "${IMAGE}", version = process.env.VERSION;
  const secretUrl = new k.Config().requireSecret("url"), pin = new k.Config().requireSecret("pin");
  const pod = (x, version) => ({
    metadata: { annotations: { "sandbox.keelson/logs": k.interpolate\`login \${x} done\`, ["pin" + version]: pin } },
    spec: { restartPolicy: "Never", containers: [{ name: "main" + version, image, args: [x], env: [{ name: "X" + version, value: x }] }] },
  });`;

/** Each seed pairs the sinks with other transforms. The second version renames all that held a secret in a pod. */
function program(): string {
  const codes = Object.values(TRANSFORMS);
  const given = (index: number) => `const x = ${codes[(index + SEED) % codes.length]}, hash = ${TRANSFORMS.hashed};`;
  const callbacks = SINKS.map((sink, index) => `secretUrl.apply(async (url) => { ${given(index)} ${sink} })`);
  return `${PRELUDE}
    const escaped = secretUrl.apply((url) => ${TRANSFORMS.escaped});
    new k.CronJob("outside", { spec: { schedule: "@yearly", jobTemplate: { spec: { template: pod(escaped, version) } } } });
    new Worker("reader", { image, env: { URL: new k.StackReference(NAME + "-other").getOutput("url") } });
    const outputs = { results: [${callbacks.join(",\n")}] };`;
}

const password = fc.stringMatching(/^[a-z][0-9][a-z]{3}[0-9][@/ ][a-z]{2}[0-9][a-z]{3}[&$][0-9][a-z]{2}[0-9]$/);
const urls = fc
  .sample(password, { seed: SEED, numRuns: 3 })
  .map((one) => `db://shop:${encodeURIComponent(one)}@db/main`);
const pins = ["q7z", "w8y"];

/** The lines that hold eight characters in a row of a planted value, also under base64, or a whole short secret. */
function leaks(text: string): string[] {
  const values = urls.flatMap((url) => Object.values(TRANSFORMS).map((code) => transformed(code, url)));
  const pieces = [...values, ...values.map(btoa)].flatMap((value) =>
    Array.from({ length: value.length - 7 }, (_, start) => value.slice(start, start + 8)),
  );
  const short = new RegExp(`\\b(${pins.join("|")})\\b`);
  return text.split(/\n|\\n/).filter((line) => short.test(line) || pieces.some((piece) => line.includes(piece)));
}

test("nothing that is computed from a planted secret is in any output, or in any answer of the web view", async () => {
  const stack = await deployable();
  const { name, namespace } = stack;
  const settings = (version: number) => ({
    VERSION: String(version),
    KEELSON_CONFIG_URL: urls[version - 1]!,
    KEELSON_CONFIG_PIN: pins[version - 1]!,
  });
  const other = `k.run({ name: NAME + "-other", outputs: { url: k.secret(process.env.URL) } });`;
  expect(await stack.script(other, ["up"], { URL: urls[2]! })).toMatchObject({ code: 0 });

  const outputs = new Map<string, string>();
  const source = `${program()} k.run({ name: NAME, outputs });`;
  const run = async (version: number, command: string, { code = 0 } = {}) => {
    const ended = await stack.start(process.execPath, ["stack.js", ...command.split(" ")], settings(version)).ended;
    expect([command, ended.code === code || ended]).toEqual([command, true]);
    outputs.set(`${command} (${version})`, ended.out + ended.err);
  };
  const runAll = (version: number, commands: string[]) => pLimit(3).map(commands, (command) => run(version, command));
  const plans = ["--full --verbose", "--json --save-plan plan.json", "--format markdown", "--format html"];
  outputs.set("first plan", Object.values(await stack.script(source, ["preview", "--full"], settings(1))).join("\n"));
  await runAll(1, ["preview --json", "preview --format markdown", "up --verbose"]);

  // These pods outlive the template that they were made from.
  for (const cronJob of ["cron", "outside"]) {
    await stack.kubectl(["create", "job", `${cronJob}-29000000`, `--from=cronjob/${cronJob}`]);
    await stack.kubectl(["wait", "--for=condition=Complete", `job/${cronJob}-29000000`, "--timeout=60s"]);
  }
  await runAll(2, [...plans.map((flags) => `preview ${flags}`), "check --format sarif", "graph --json"]);
  outputs.set("saved plan", readFileSync(join(stack.folder, "plan.json"), "utf8"));
  await run(2, "render --omit-secrets", { code: 1 });

  stack.write(
    "embedded.js",
    `const k = require("keelson"), NAME = "${name}", sleep = require("node:timers/promises").setTimeout;
    const stack = new k.Stack({ name: NAME, namespace: "${namespace}", stateNamespace: "${namespace}",
      kubeconfig: process.env.KUBECONFIG, config: { url: process.env.KEELSON_CONFIG_URL, pin: process.env.KEELSON_CONFIG_PIN },
      onEvent: (event) => console.log(JSON.stringify(event)), program() { ${program()} return outputs; } });
    stack.up().then((result) => (console.log(JSON.stringify(result, null, 1)), (process.exitCode = result.ok ? 0 : 1)));`,
  );
  const embedded = await stack.start(process.execPath, ["embedded.js"], settings(2)).ended;
  expect(embedded.code === 0 || embedded).toBe(true);
  outputs.set("Stack", embedded.out + embedded.err);
  await stack.kubectl(["patch", "configmap", "direct", "--patch", '{"data":{"x":"drift"}}']);
  await runAll(2, [
    "revisions --json",
    "diff 1 2",
    "diff 1 2 --json",
    "output",
    "logs CronJob/cron",
    "logs CronJob/outside",
  ]);
  outputs.set("status", Object.values(await stack.keelson("status", "--name", name, "--json")).join("\n"));

  const { api } = await startUi(stack, ["stack.js", "--no-open"], { ...settings(2), KUBECONFIG: testKubeconfig() });
  const route = `stacks/${namespace}/${name}/default`;
  const ask = async (path: string, query = {}) => {
    const answer = await api(path, query);
    expect([path, query, answer.error]).toEqual([path, query, undefined]);
    outputs.set(`${path} ${JSON.stringify(query)}`, JSON.stringify(answer, undefined, 1));
    return answer;
  };
  await eventually(async () => !(await ask("plan")).planning && (await ask(route)).drift.state === "measured");
  await Promise.all([ask("stacks"), ask(`${route}/revisions`), ask(`${route}/diff`, { from: 1, to: 2 })]);
  const logs: string[] = [];
  for (const { id, kind } of (await ask(route)).objects) {
    const { containers } = await ask(`${route}/object`, { id });
    if (kind === "Pod") logs.push((await ask(`${route}/log`, { id, container: containers[0].name })).text);
  }
  await run(2, "rollback 1 --yes");
  await run(2, "destroy --yes --json");

  expect([...outputs].flatMap(([where, text]) => leaks(text).map((line) => `${where}: ${line.slice(0, 300)}`))).toEqual(
    [],
  );
  expect(logs.filter((log) => log.includes("[secret]")).length).toBe(2);
  // Masking leaves the plan readable, and the search does find what is not masked.
  expect(outputs.get("first plan")).toMatch(/\+ CronJob [\w-]+\/cron\b/);
  const shown = await stack.script(source, ["preview", "--json", "--show-secrets"], settings(1));
  expect(leaks(shown.out).length).toBeGreaterThan(SINKS.length);
}, 400_000);

test.each([
  ["an error", "throw new Error(`no login with ${x}`);"],
  ["the error of a nested callback", 'k.output("plain").apply(() => { throw new Error(`no login with ${x}`); });'],
  ["a server's refusal", 'new k.Service("s", { spec: { type: x, ports: [{ port: 80 }] } });'],
  ["a parser's quotation", 'new k.yaml.ConfigGroup("g", { yaml: `a: b\\n  c: [${x}` });'],
  [
    "a chart's failure",
    `new k.helm.v4.Chart("c", { chart: ${JSON.stringify(chartOf({ "templates/a.yaml": "{{ fail .Values.x }}" }))}, values: { x } });`,
  ],
])("what a callback has computed is not in %s", async (_, sink) => {
  const stack = await deployable();
  const source = `new k.Config().requireSecret("url").apply((url) => { const x = ${TRANSFORMS.shifted}; ${sink} }); k.run({ name: NAME });`;
  const { code, out, err } = await stack.script(source, ["preview", "--json"], { KEELSON_CONFIG_URL: urls[0]! });
  expect([code, leaks(out + err)]).toEqual([1, []]);
});
