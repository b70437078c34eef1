import fc from "fast-check";
import pLimit from "p-limit";
import { chartOf } from "@test-support/charts";
import { type Ended, project } from "@test-support/project";
import { IMAGE, deployable, testKubeconfig } from "@test-support/deployable";

const SEED = Number(process.env.KEELSON_CANARY_SEED ?? 1);

/** Ways in which a program comes by a secret, as `pw`. `raw` is the same as plain text, as only the test knows it. */
const SOURCES = {
  config: 'const pw = new k.Config().requireSecret("pw");',
  flag: 'const pw = new k.Config().requireSecret("flag");',
  object: 'const pw = new k.Config().requireSecretObject("object").db.pw;',
  wrapped: "const pw = k.secret(raw);",
  promised: "const pw = k.secret(Promise.resolve(raw));",
  declared: 'const pw = new k.Secret("source", { stringData: { pw: raw } }).stringData.pw;',
  read: 'const pw = k.Secret.get("foreign", "foreign").stringData.pw;',
};

const chart = (template: string) =>
  `new k.helm.v4.Chart("c", { chart: ${JSON.stringify(chartOf({ "templates/a.yaml": template }))}, values: { pw } });`;
const logging = (text: string) => `new k.Job("job", { spec: { backoffLimit: 0, template: {
  metadata: { annotations: { "sandbox.keelson/exit-code": "1", "sandbox.keelson/logs": ${text} } },
  spec: { restartPolicy: "Never", containers: [{ name: "a", image: "${IMAGE}", args: [k.interpolate\`--url=db://me:\${pw}@db\`] }] } } } });`;
const used = (value: string) => `new k.ConfigMap("c", { data: { x: ${value} } });`;

/** Ways to fail with it. */
const FAILURES: Record<string, () => string> = {
  "a parser in a callback": () => used("pw.apply(JSON.parse)"),
  "a parser in an unused callback": () => "pw.apply((text) => new URL(text));",
  "an error with a piece of it": () =>
    used("pw.apply((text) => { throw new Error(`bad: ${text.slice(2, 12).toUpperCase()}`); })"),
  "a thrown text": () => used("pw.apply((text) => Promise.reject(text))"),
  "a log": () =>
    "pw.apply((text) => k.log.error(`${text} ${btoa(`user:${text}`)} ${Buffer.from(text).toString('hex')}`));",
  "a name": () => 'new k.ConfigMap("c", { metadata: { name: pw }, dta: 1 });',
  "a part of a name": () =>
    'new k.ConfigMap("c", { metadata: { name: k.interpolate`db-${pw}` } }, { waitUntil: () => false });',
  "a namespace": () => 'new k.ConfigMap("c", { metadata: { namespace: pw } });',
  "an id": () => 'k.ConfigMap.get("c", pw);',
  "a key": () => 'new k.ConfigMap("c", { data: pw.apply((text) => ({ [text]: "x" })) }, { waitUntil: () => false });',
  "a value that the server quotes": () => 'new k.Service("s", { spec: { type: pw } });',
  "a value that an option quotes": () =>
    'new k.ConfigMap("c", { metadata: { annotations: { "pulumi.com/timeoutSeconds": pw } } });',
  "a provider": () => 'new k.ConfigMap("c", {}, { provider: new k.Provider("p", { context: pw }) });',
  "a stack's name": () => 'new k.StackReference("other", { name: pw });',
  "a chart's fail": () => chart('{{ fail (printf "bad %q" (.Values.pw | upper | trunc 14)) }}'),
  "a chart's YAML": () => chart("apiVersion: v1\nkind: ConfigMap\nmetadata: {{ .Values.pw | quote }}"),
  "a chart's name": () =>
    chart("apiVersion: v1\nkind: ConfigMap\nmetadata: { name: {{ .Values.pw | quote }} }\ndta: 1"),
  "a container's log": () => logging("pw.apply((text) => `no login with ${text}`)"),
  "base64 in a container's log": () => logging("pw.apply((text) => `Basic ${btoa(`me:${text}\\n`)}`)"),
};

/** What a search of a CI log would find: a piece of the canary, in any case, also in base64 or hexadecimal. */
function traces(canary: string, text: string): string[] {
  const pieces = (whole: string, length: number) =>
    Array.from({ length: whole.length - length + 1 }, (_, start) => whole.slice(start, start + length));
  const encoded = ["", "a", "ab"].map((before) => btoa(before + canary).slice(4, -4));
  const forms = [
    ...pieces(canary, 7),
    ...encoded.flatMap((one) => pieces(one, 10)),
    Buffer.from(canary).toString("hex"),
  ];
  return forms.filter((form) => text.toLowerCase().includes(form.toLowerCase()));
}

const printed = ({ out, err }: Ended) => out + err;

// A canary that is a valid name gets further than one that isn't, and one with quotes is respelt on the way.
const letters = (extra: string) =>
  fc.stringMatching(new RegExp(`^q[0-9][a-z0-9]{6}[${extra}][a-z0-9]{6}[${extra}]z[0-9]$`));
const canaries = fc.sample(fc.oneof(letters("-"), letters("-"), letters("'&<$ ")), { seed: SEED, numRuns: 500 });

test("no output of any failure shows a canary, whichever way it came in", async () => {
  const sources = Object.keys(SOURCES) as (keyof typeof SOURCES)[];
  // Each failure meets one source, and another seed pairs them otherwise. KEELSON_CANARY_ALL runs every pair.
  const cases = Object.keys(FAILURES).flatMap((way, row) =>
    sources
      .filter((_, column) => process.env.KEELSON_CANARY_ALL || (row + SEED) % sources.length === column)
      .map((source) => ({ way, source })),
  );
  const leaks = await pLimit(4).map(cases, async ({ way, source }, index) => {
    const [canary, stack] = [canaries[index], await deployable()];
    await stack.kubectl(["create", "secret", "generic", "foreign", `--from-literal=pw=${canary}`]);
    const program = `const raw = process.env.RAW; ${SOURCES[source]} ${FAILURES[way]()} k.run({ name: NAME });`;
    const env = {
      RAW: canary,
      KEELSON_CONFIG_PW: canary,
      KEELSON_CONFIG_OBJECT: JSON.stringify({ db: { pw: canary } }),
    };
    const run = (...args: string[]) => stack.script(program, [...args, "--config", `flag=${canary}`], env);
    const up = await run(
      "up",
      "--json",
      "--verbose",
      "--timeout",
      "1s",
      ...(way.includes("container") ? ["--timeout", "1m"] : []),
    );
    expect([way, source, up.code]).toEqual([way, source, 1]);
    const outputs = [up, await run("preview", "--format", "markdown"), await run("check")];
    if (up.out.includes('"outcome"')) {
      const byName = (...args: string[]) => stack.keelson(...args, "--name", stack.name, "--verbose");
      outputs.push(await run("status"), await byName("status"), await byName("destroy", "--yes"));
    }
    const leaking = outputs.map(printed).filter((text) => traces(canary, text).length > 0);
    return leaking.map(
      (text) => `${way}, ${source}: ${text.split("\n").find((line) => traces(canary, line).length > 0)}`,
    );
  });
  expect(leaks.flat()).toEqual([]);
}, 900_000);

test.each(["script", "executable"] as const)("a %s that crashes shows no secret that it has read", async (form) => {
  const [canary, stack] = [canaries[0], await deployable()];
  for (const source of [SOURCES.config, SOURCES.wrapped, SOURCES.declared]) {
    const program = `const raw = process.env.KEELSON_CONFIG_PW; ${source} throw new Error("no login with " + raw);`;
    const ended = await stack[form](program, ["up", "--verbose"], { KEELSON_CONFIG_PW: canary });
    expect([ended.code, ended.err, traces(canary, printed(ended))]).toEqual([
      1,
      expect.stringContaining("no login with [secret]"),
      [],
    ]);
  }
});

test("a kubeconfig in place of its path, and a secret in a mistyped place, are not quoted", async () => {
  const canary = canaries.find((one) => /^[\w-]+$/.test(one))!;
  const yaml = `apiVersion: v1\nkind: Config\nusers:\n- name: me\n  user:\n    token: ${canary}\n`;
  const json = JSON.stringify({ apiVersion: "v1", users: [{ name: "me", user: { token: canary } }] });
  const { start, write } = project({ "stack.js": 'require("keelson").run({ name: "x" });' });
  const fails = async (args: string[], env = {}) => {
    const ended = await start(process.execPath, ["stack.js", "preview", "--json", ...args], env).ended;
    expect([args, env, ended.code, traces(canary, printed(ended))]).toEqual([args, env, 1, []]);
  };
  const forms = [yaml, json, yaml.replaceAll("\n", " "), JSON.stringify(yaml), yaml.replace(canary, `*${canary}`)];
  for (const value of [...forms, btoa(yaml), btoa(json), btoa(yaml).replace(/.{76}/g, "$&\n")])
    await Promise.all([fails(["--kubeconfig", value]), fails([], { KUBECONFIG: value })]);
  await Promise.all([fails(["--config", "pw", canary]), fails([`--confg=pw=${canary}`])]);
  for (const mark of "*!") {
    write("keelson.default.yaml", `config:\n  pw: ${mark}${canary}\n`);
    await fails([], { KUBECONFIG: testKubeconfig() });
  }
});
