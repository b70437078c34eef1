import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { load } from "js-yaml";
import { json, program, refused, succeeds, team } from "@test-support/age-project";

const PASSWORD = "correct: horse #battery";
const APP = program(`new k.Secret("db", { stringData: { password: config.requireSecret("dbPassword") } });`);
const rendered = async (who: any, ...flags: string[]) =>
  (await json(who.keelson("render", "stack.js", "--json", ...flags))).objects;

test.concurrent("a secret is set without a private key, is read by stock age, and follows its recipients", async () => {
  const { person, read, write, tool, folder } = await team({
    "stack.js": APP,
    "keelson.prod.yaml": "# Production.\r\nconfig:\r\n  replicas: 3 # busy\r\n",
  });
  const [ann, bob] = [person(), person()];
  const prod = ["--stack", "prod"];
  expect(await refused(ann.piped(PASSWORD, "config", "set", "dbPassword", "--secret", ...prod))).toContain(
    "keelson config keygen --stack prod",
  );
  await succeeds(ann.keelson("config", "keygen", ...prod));
  expect(statSync(ann.keyFile).mode & 0o777).toBe(0o600);
  expect((await succeeds(ann.keelson("config", ...prod, "keygen"))).out).toContain("already");

  const { out, err } = await succeeds(bob.piped(`${PASSWORD}\n`, "config", "set", "dbPassword", "--secret", ...prod));
  expect(out + err + read("keelson.prod.yaml")).not.toContain("horse");
  expect(read("keelson.prod.yaml")).toMatch(
    /^# Production.\r\nconfig:\r\n {2}replicas: 3 # busy\r\n {2}dbPassword: \|\r\n/,
  );
  const stored = () => (load(read("keelson.prod.yaml")) as any).config.dbPassword;
  expect(tool("age", ["-d", "-i", ann.keyFile], stored())).toBe(PASSWORD);
  expect((await rendered(ann, "--show-secrets", ...prod))[0].data.password).toBe(btoa(PASSWORD));
  expect(await refused(bob.node("stack.js", "render", ...prod))).toMatch(
    /dbPassword in keelson.prod.yaml can't be decrypted: this user has no age key/,
  );

  expect((await succeeds(bob.keelson("config", "keygen", ...prod))).out).toContain("keelson config rekey --stack prod");
  const before = read("keelson.prod.yaml");
  expect(await refused(bob.keelson("config", "rekey", ...prod))).toContain("none of this user's age keys opens it");
  expect(read("keelson.prod.yaml")).toBe(before);
  write("keelson.prod.yaml", before.replace(/ {2}- age1\w+\r\n/, ""));
  expect((await succeeds(ann.keelson("config", "rekey", ...prod))).out).toContain(
    "to 1 recipient. You are not among them.",
  );
  expect((await succeeds(bob.keelson("config", "get", "dbPassword", "--show-secrets", ...prod))).out).toBe(
    `${PASSWORD}\n`,
  );
  expect((await succeeds(bob.keelson("config", "get", "dbPassword", ...prod))).out).toBe("[secret]\n");
  expect(() => tool("age", ["-d", "-i", ann.keyFile], stored())).toThrow(/no identity matched/);

  // A secret stays one, though the flag is forgotten.
  await succeeds(ann.piped("-----KEY\nline\n", "config", "set", "dbPassword", ...prod));
  expect(tool("age", ["-d", "-i", bob.keyFile], stored())).toBe("-----KEY\nline\n");
  await succeeds(ann.keelson("config", "unset", "dbPassword", ...prod));
  expect(read("keelson.prod.yaml")).toMatch(/# busy\r\nrecipients:/);
  expect(readdirSync(folder).sort()).toEqual(["keelson.prod.yaml", "node_modules", "package.json", "stack.js"]);
});

test.concurrent(
  "what stock age has encrypted is a secret at any depth, under a key from any of sops's places",
  async () => {
    const { person, write, tool, identity, recipient } = await team({
      "stack.js": program(
        `const db = config.requireObject("db", { unsecret: true });
        new k.ConfigMap("db", { data: { url: "db://" + db.password, host: db.host } });`,
      ),
    });
    const armored = tool("age", ["-a", "-r", recipient], "hunter2hunter2");
    write("keelson.yaml", JSON.stringify({ config: { db: { host: "db.internal", password: armored } } }));
    const byFolder = person();
    mkdirSync(path.dirname(byFolder.keyFile), { recursive: true });
    writeFileSync(byFolder.keyFile, `\ufeff# mine\r\n${identity}\r\n`);
    const byCommand = person({ SOPS_AGE_KEY_CMD: `sh -c 'cat "$0"' "${byFolder.keyFile}"` });
    expect(await refused(person({ SOPS_AGE_KEY_CMD: "false hunter3" }).keelson("render", "stack.js"))).toContain(
      "SOPS_AGE_KEY_CMD: its program ended with exit code 1",
    );
    for (const who of [byFolder, byCommand, person({ SOPS_AGE_KEY_FILE: byFolder.keyFile })])
      expect((await rendered(who, "--show-secrets"))[0].data).toEqual({
        url: "db://hunter2hunter2",
        host: "db.internal",
      });
    expect(await refused(byFolder.keelson("render", "stack.js"))).toContain("It holds secret values");
    expect(await refused(person({ SOPS_AGE_KEY_FILE: identity }).keelson("render", "stack.js"))).not.toContain(
      identity,
    );

    write("keelson.yaml", JSON.stringify({ config: { db: { password: armored.replace(/\n..../, "\nAAAA") } } }));
    expect(await refused(byFolder.keelson("check", "stack.js"))).toContain("db.password in keelson.yaml is damaged");
  },
);

test.concurrent("a stack's settings are the shared ones, then its patterns', then its own", async () => {
  const { outsider, person, read } = await team({
    "stack.js": program(
      `new k.ConfigMap("all", { data: { db: JSON.stringify(config.getObject("db")), host: config.get("host"), size: config.get("size") } });`,
    ),
    "keelson.yaml": `context: dev
config: { size: s, db: { port: 1, tags: [a, b], pool: { min: 1 } } }
stacks:
  pr-12: { config: { db: { port: 3 } } }
  pr-*:
    namespace: shop-\${stack}
    config:
      host: \${stack}.$\${stack}.test
      db: { port: 2 }
`,
    "keelson.pr-12.yaml": "config:\n  demo-stack:size: xl\n  db: { tags: [c], pool: { max: 9 } }\n",
  });
  const [{ metadata, data }] = await rendered(outsider, "--stack", "pr-12");
  expect([metadata.namespace, data.host, data.size]).toEqual(["shop-pr-12", "pr-12.${stack}.test", "xl"]);
  expect(JSON.parse(data.db)).toEqual({ port: 3, tags: ["c"], pool: { min: 1, max: 9 } });

  const listed = await json(
    person({ KEELSON_CONFIG_SIZE: "m" }).keelson("config", "list", "--stack", "pr-12", "--json"),
  );
  expect([...listed.settings, ...listed.config].map(({ key, from }) => `${key} ${from}`)).toEqual([
    "context keelson.yaml",
    "namespace keelson.yaml (pr-*)",
    "size KEELSON_CONFIG_SIZE",
    "db.port keelson.yaml (pr-12)",
    "db.tags keelson.pr-12.yaml",
    "db.pool.min keelson.yaml",
    "db.pool.max keelson.pr-12.yaml",
    "host keelson.yaml (pr-*)",
    "demo-stack:size keelson.pr-12.yaml",
  ]);
  await succeeds(outsider.keelson("config", "set", "--path", "db.port", "7", "--stack", "pr-*"));
  expect(read("keelson.yaml")).toContain("      db: { port: 7 }\n");
  expect(await refused(outsider.keelson("config", "unset", "size", "--stack", "pr-1"))).toContain(
    "It comes from keelson.yaml.",
  );
  expect(await refused(outsider.keelson("render", "stack.js", "--stack", "rp-1"))).toContain(
    "The stack rp-1 has no settings of its own, as pr-*, pr-12 have.",
  );
  const { warnings } = await json(
    outsider.keelson("render", "stack.js", "--json", "--stack", "pr-1", "-c", "unheard=x"),
  );
  expect(warnings).toEqual(["--config unheard has no effect: the program doesn't read it."]);
});

test.concurrent("commands that change one file at once lose nothing, and bad input changes nothing", async () => {
  const { outsider, read, write, identity } = await team({ "keelson.default.yaml": "config:\n  db: { host: a }\n" });
  await Promise.all([..."abc"].map((key) => succeeds(outsider.keelson("config", "set", key, key))));
  expect(load(read("keelson.default.yaml"))).toEqual({ config: { db: { host: "a" }, a: "a", b: "b", c: "c" } });
  write("keelson.yaml", `recipients: [${identity}]\n`);
  const before = read("keelson.default.yaml");
  const cases = [
    ["", ["pw=hunter2"], "Give the key and the value apart"],
    ["", ["db", "x"], "is a map or a list"],
    ["", ["x"], "No value was given"],
    [Buffer.from([0xff, 0xfe]), ["x"], "not UTF-8"],
    ["x".repeat(2 ** 20 + 1), ["x"], "limit of 1 MiB"],
    ["", ["x", "y", "--stack", "../up"], "won't do"],
    ["hunter2", ["x", "--secret"], "It is a private key"],
  ] as const;
  for (const [input, args, message] of cases) {
    const said = await refused(outsider.piped(input, "config", "set", ...args));
    expect(said).toContain(message);
    expect(said).not.toMatch(/hunter2|AGE-SECRET/);
  }
  expect(read("keelson.default.yaml")).toBe(before);
});

test.concurrent(
  "no way of reading config gives an encrypted value as plain text, unless it asks for that",
  async () => {
    const { insider, write, tool, recipient } = await team();
    write("keelson.yaml", JSON.stringify({ config: { pin: tool("age", ["-a", "-r", recipient], "12345678") } }));
    const run = (read: string) => {
      write("stack.js", program(`new k.ConfigMap("c", { data: { a: btoa(JSON.stringify(${read})) } });`));
      return insider.keelson("render", "stack.js");
    };
    const plainReads = ["get", "require", "getNumber", "requireObject"].map((method) => `config.${method}("pin")`);
    for (const read of [...plainReads, 'k.runtime.getConfig("pin")', "k.runtime.allConfig()"])
      expect(await refused(run(read))).toMatch(/pin is stored encrypted.*requireSecret/);
    expect((await succeeds(run('config.requireNumber("pin", { unsecret: true }) + 1'))).out).toContain(
      btoa("12345679"),
    );
  },
);

test.concurrent("check runs with stand-ins for secrets, and still finds mistakes and missing config", async () => {
  const { outsider, write } = await team();
  const check = (body: string) => (write("stack.js", program(body)), outsider.keelson("check", "stack.js"));
  const secrets = `const url = config.requireSecret("url");
    new k.Secret("s", { data: { a: url }, stringData: { host: url.apply((text) => new URL(text).host), user: config.requireSecretObject("login").user, j: k.jsonParse(url).x } });
    new k.ResourceQuota("q", { spec: { hard: { cpu: url } } });`;
  const { out, err } = await succeeds(check(secrets));
  expect([out, err]).toEqual([
    "Checked 2 objects: 0 errors, 2 warnings\n",
    expect.stringMatching(/this user lacks: url, login.*callback at .* is pending: it needs a secret/s),
  ]);
  expect(await refused(check(`${secrets} new k.ConfigMap("c", { dtaa: {} });`))).toContain("Did you mean data?");
  expect(await refused(check(`config.require("image");`))).toContain("The config value image is required");
});

test.concurrent(
  "a run that fails before its plan still gives a comment, which advises no secret in a file",
  async () => {
    const { outsider, write } = await team({ "stack.js": APP });
    const args = ["preview", "--format", "markdown", "--stack", "prod"];
    for (const { code, out } of await Promise.all([
      outsider.keelson(...args, "stack.js"),
      outsider.node("stack.js", ...args),
    ])) {
      expect(code).toBe(1);
      expect(out).toMatch(
        /^### Keelson preview: `prod`\n\n\*\*The preview failed[^]*keelson config set dbPassword --secret --stack prod/,
      );
      expect(out).not.toMatch(/--config|under config/);
    }
    for (const body of ['throw new Error("```<b>")', "process.exit(0)", "" /* no cluster */]) {
      write("stack.js", program(body));
      expect(await outsider.keelson(...args, "stack.js")).toMatchObject({
        code: 1,
        out: expect.stringMatching(/no plan[^]*\n```+\n$/),
      });
    }
  },
);
