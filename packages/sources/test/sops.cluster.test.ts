import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { programPath, scratchDirectory, testKubeconfig, testStack } from "@test-support/objects";
import { json, program, refused, succeeds, team } from "@test-support/age-project";
import { loadAll } from "js-yaml";

async function deployable(body: string, env = {}) {
  const stack = await testStack();
  const pins = `namespace: ${stack.namespace}\nstateNamespace: ${stack.namespace}\n`;
  const files = { "keelson.yaml": pins, "stack.js": program(body, stack.name) };
  return { ...stack, pins, ...(await team(files, { KUBECONFIG: testKubeconfig(), ...env })) };
}

const SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: token}\nstringData: {token: canary-manifest}\n";
const CHART = {
  "chart/Chart.yaml": "apiVersion: v2\nname: demo\nversion: 1.0.0\n",
  "chart/templates/map.yaml":
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: chart}\ndata: {loud: {{ upper .Values.db.password }}, user: {{ .Values.db.user }}}\n",
};

test.concurrent(
  "every kind of file is decrypted, masked, kept off the disk, and done without by those who lack the key",
  async () => {
    const [temporary, cache] = [scratchDirectory(), scratchDirectory()];
    const stack = await deployable(
      `new k.ConfigMap("stack", { data: { a: config.requireSecret("password"), b: config.require("plain") } });
     new k.yaml.ConfigGroup("files", { files: ["token.yaml", "whole.json"] });
     new k.helm.v4.Chart("chart", { chart: "chart", valueYamlFiles: ["values.yaml"], values: { db: { user: "app" } } });
     new k.Secret("env", k.dataFromFiles({ envFiles: ["a.env", ".env.prod"], files: "key.pem", secret: true }));
     globalThis.outputs = { password: config.requireSecret("password"), plain: config.require("plain") };`,
      { TMPDIR: temporary, XDG_CACHE_HOME: cache },
    );
    const { sops, write, insider, outsider, person } = stack;
    for (const [name, text] of Object.entries(CHART)) write(name, text);
    sops(
      "keelson.default.yaml",
      "config:\n  password: canary-config\n  plain: open\n",
      "--encrypted-regex",
      "^password$",
    );
    const manifest = sops(
      "token.yaml",
      `# note\n${SECRET}---\n${SECRET.replace("token}", "second}")}`,
      "--encrypted-regex",
      "^stringData$",
    );
    write("token.yaml", Buffer.from(`\ufeff${manifest.replaceAll("\n", "\r\n")}`, "utf16le"));
    sops(
      "whole.json",
      JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "whole" }, data: { a: "canary-json" } }),
    );
    sops("values.yaml", "db:\n  password: canary-values\n  hosts:\n    # first\n    - one.test\n");
    write("a.env", sops("a.env", "# note\nA=canary-env\n").replaceAll("\n", "\r\n"));
    sops(".env.prod", "B=canary-binary\n");
    sops("key.pem", "canary-file\r\n");
    // It looks at all that is on the disk, and at its own arguments, while helm runs.
    write(
      "spy/helm",
      `#!/bin/sh\n{ echo "$@"; grep -rih canary "$TMPDIR"; } >> ${cache}/seen\nexec ${programPath("helm")} "$@"\n`,
    );
    chmodSync(path.join(stack.folder, "spy/helm"), 0o755);

    const spied = person({ ...insider.env, KEELSON_ASSETS: path.join(stack.folder, "spy") });
    const { out, err } = await succeeds(spied.keelson("up", "stack.js", "--json"));
    expect(out + err).not.toMatch(/canary|ENC\[/i);
    expect(JSON.parse(out)).toMatchObject({ warnings: [], outputs: { password: "[secret]", plain: "open" } });
    const data = async (kind: string, name: string) =>
      Object.values<string>((await stack.get(kind, name)).data).map((text) => (kind === "Secret" ? atob(text) : text));
    expect(
      await Promise.all([
        data("ConfigMap", "stack"),
        data("ConfigMap", "whole"),
        data("ConfigMap", "chart"),
        data("Secret", "second"),
        data("Secret", "env"),
      ]),
    ).toEqual([
      ["canary-config", "open"],
      ["canary-json"],
      ["CANARY-VALUES", "app"],
      ["canary-manifest"],
      ["canary-env", "canary-binary", "canary-file\r\n"],
    ]);
    expect(readFileSync(`${cache}/seen`, "utf8")).toContain("--values=-");
    for (const entry of readdirSync(cache, { recursive: true, withFileTypes: true }).filter((one) => one.isFile()))
      expect(readFileSync(path.join(entry.parentPath, entry.name), "latin1")).not.toMatch(/canary-/i);
    await succeeds(insider.keelson("preview", "stack.js", "--expect-no-changes"));

    expect(await refused(outsider.keelson("up", "stack.js"))).toMatch(
      /keelson.default.yaml is encrypted by SOPS, and none of this user's keys/,
    );
    expect(await refused(person({ PATH: "/nowhere" }).keelson("preview", "stack.js"))).toContain(
      "The program sops is not on the PATH",
    );
    expect((await succeeds(outsider.keelson("check", "stack.js"))).out).toMatch(/^Checked 5 objects: 0 errors/);
    expect((await succeeds(outsider.keelson("check", "token.yaml"))).out).toMatch(
      /^Checked 2 objects: 0 errors, 0 warnings/,
    );
    expect((await succeeds(outsider.keelson("status", "stack.js"))).out).toMatch(
      /last good revision[^]*6 objects: 6 healthy, 0 unhealthy, 0 drifted/,
    );
    expect(await refused(insider.keelson("config", "set", "a", "b"))).toContain("sops edit keelson.default.yaml");
    await succeeds(outsider.node("stack.js", "destroy", "--yes"));
    expect(await stack.get("Secret", "env")).toBeUndefined();
  },
);

test.concurrent("a whole encrypted file is deployed as text only under allowCiphertext", async () => {
  const stack = await deployable("");
  const files = [stack.sops("app.yaml", "a: b\n"), stack.tool("age", ["-a", "-r", stack.recipient], "a")];
  const up = (options: string) => {
    const body = `const parent = new k.ComponentResource("test:App", "app", {}, ${options});
      const [sops, age] = ${JSON.stringify(files)};
      new k.ConfigMap("sops", { data: { file: sops } }, { parent });
      new k.Secret("age", { data: { file: btoa(age) } }, { parent });`;
    stack.write("stack.js", program(body, stack.name));
    return stack.insider.keelson("up", "stack.js");
  };
  expect((await refused(up("{}"))).match(/data.file is a whole encrypted file.*allowCiphertext: true/g)).toHaveLength(
    2,
  );
  expect(await stack.get("ConfigMap", "sops")).toBeUndefined();
  expect((await succeeds(up("{ allowCiphertext: true }"))).err).toBe("");
  expect((await stack.get("ConfigMap", "sops")).data.file).toBe(files[0]);
});

test.concurrent("ciphertext is never deployed", async () => {
  const stack = await deployable("");
  const { sops, write, insider } = stack;
  const encrypted = sops("k/token.yaml", SECRET, "--encrypted-regex", "^stringData$");
  write("changed.yaml", encrypted.replace("name: token", "name: other"));
  write("stripped.yaml", encrypted.replace(/^sops:[^]*/m, ""));
  const token = /ENC\[.*?\]/.exec(encrypted)![0];
  write(
    "stack.js",
    program(
      `for (const file of ["changed.yaml", "stripped.yaml"]) new k.yaml.ConfigFile(file, { file });
       new k.Secret("pasted", { data: { a: btoa("x:${token}") } });`,
      stack.name,
    ),
  );
  const errors = (await refused(insider.keelson("up", "stack.js"))).match(/^error: .*/gm);
  expect(errors).toEqual([
    expect.stringMatching(/changed.yaml fails the integrity check/),
    expect.stringMatching(/data.a is still encrypted by SOPS/),
    expect.stringMatching(/stringData.token is still encrypted by SOPS/),
  ]);
  expect(await stack.kubectl(["get", "secrets", "-o", "name"])).toBe("");

  // Its operator decrypts this kind.
  sops(
    "operator.yaml",
    "apiVersion: isindir.github.com/v1alpha3\nkind: SopsSecret\nmetadata: {name: s}\nspec: {a: b}\n",
    "--encrypted-regex",
    "^spec$",
  );
  write("stack.js", program(`new k.yaml.ConfigFile("operator.yaml");`));
  expect((await json(insider.keelson("render", "stack.js", "--json"))).objects[0].spec.a).toMatch(/^ENC\[/);
});

test.concurrent(
  "the commands that go by the state need no secret, but never guess a stack's name or place",
  async () => {
    const stack = await deployable(
      `new k.Secret("s", { stringData: { a: config.requireSecret("password") } }); globalThis.outputs = { n: 1 };`,
    );
    const { outsider, person, write, sops, name, namespace } = stack;
    for (const password of ["first-password", "second-password"])
      await succeeds(person({ KEELSON_CONFIG_PASSWORD: password }).node("stack.js", "up"));
    expect((await json(outsider.node("stack.js", "revisions", "--json"))).revisions).toHaveLength(2);
    expect((await succeeds(outsider.keelson("output", "n", "stack.js"))).out).toBe("1\n");
    expect((await succeeds(outsider.keelson("diff", "stack.js"))).out).toMatch(/data.a +\[secret\] → \[secret\]/);
    await succeeds(outsider.keelson("rollback", "stack.js"));
    expect(atob((await stack.get("Secret", "s")).data.a)).toBe("first-password");

    write("stack.js", program(`config.require("team");`, name));
    expect((await succeeds(outsider.node("stack.js", "status"))).out).toContain("1 healthy");
    expect(await refused(outsider.node("stack.js", "destroy", "--yes"))).toContain(`keelson destroy --name ${name}`);
    sops("keelson.yaml", stack.pins);
    expect(await refused(outsider.keelson("destroy", "--name", name, "--yes"))).toContain(
      "pass what it pins: --state-namespace.",
    );
    await succeeds(outsider.keelson("destroy", "--name", name, "--yes", "--state-namespace", namespace));
    expect(await stack.get("Secret", "s")).toBeUndefined();
  },
);

test.concurrent("the encrypted files of a kustomization are decrypted before it is built", async () => {
  const stack = await deployable(`new k.kustomize.Directory("app", { directory: "overlay" });`);
  const { sops, write, insider, outsider, folder } = stack;
  const plain = {
    "base/token.yaml": SECRET,
    "base/db.env": "PASSWORD=canary-env\n",
    "base/key.pem": "canary-file\n",
    "overlay/patch.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map}\ndata: {url: canary-patch}\n",
  };
  for (const root of ["", "plain/"]) {
    write(`${root}base/map.yaml`, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map}\ndata: {open: visible}\n");
    write(
      `${root}base/kustomization.yaml`,
      "resources: [token.yaml, map.yaml]\nsecretGenerator: [{name: db, envs: [db.env], files: [tls.key=key.pem]}]\n",
    );
    write(
      `${root}overlay/kustomization.yaml`,
      "namePrefix: prod-\nresources: [../base]\npatches: [{path: patch.yaml}]\n",
    );
  }
  for (const [name, text] of Object.entries(plain)) {
    sops(name, text, ...(name.endsWith(".yaml") ? ["--encrypted-regex", "^(data|stringData)$"] : []));
    write(`plain/${name}`, text);
  }
  const { out, err } = await succeeds(insider.keelson("up", "stack.js"));
  expect(out + err).not.toMatch(/canary|ENC\[/);
  expect(await refused(insider.keelson("render", "stack.js"))).toMatch(/ConfigMap \S*prod-map.*holds secret values/);
  const expected = loadAll(
    execFileSync(programPath("kustomize"), ["build", "plain/overlay"], { cwd: folder }).toString(),
  ) as any[];
  expect(expected).toHaveLength(3);
  for (const { kind, metadata, data = { token: btoa("canary-manifest") } } of expected)
    expect((await stack.get(kind, metadata.name)).data).toEqual(data);

  expect(await refused(outsider.keelson("up", "stack.js"))).toContain("none of this user's keys opens it");
  sops("base/db.env", "PASSWORD=canary-env\n");
  sops("overlay/patch.yaml", "canary: canary-broken\n");
  expect(await refused(insider.keelson("preview", "stack.js"))).not.toMatch(/canary-|keelson-kustomize/);
});
