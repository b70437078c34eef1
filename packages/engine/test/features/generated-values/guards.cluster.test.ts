import { generateKeyPairSync } from "node:crypto";
import {
  ComponentResource,
  ConfigMap,
  Deployment,
  GeneratedSecret,
  Secret,
  helm,
  interpolate,
  random,
  tls,
} from "keelson";
import { api, changes, failure, ok, stateful, workload } from "@test-support/state";
import { project } from "@test-support/project";

type TestStack = Awaited<ReturnType<typeof stateful>>;

const valueIn = async (stack: TestStack, key = "password", secret = "db") =>
  atob((await stack.get("Secret", secret)).data[key]);

function database(name = "db", args = {}, options = {}) {
  return () => {
    const password = new random.RandomPassword(name, { length: 20, ...args }, options);
    new Secret("db", { stringData: { password: password.result, user: "shop" } });
  };
}

const chart = () =>
  project({
    "chart/Chart.yaml": "{ apiVersion: v2, name: db, version: 1.0.0 }",
    "chart/templates/db.yaml":
      "apiVersion: v1\nkind: Secret\nmetadata: { name: db }\nstringData:\n  password: {{ .Values.password | toJson }}",
  }).folder + "/chart";

async function deployed(program = database()) {
  const stack = await stateful();
  await ok(stack.with(program).up());
  return { stack, password: await valueIn(stack) };
}

describe("a value that only seems new", () => {
  test.concurrent("is refused after a rename, and the alias that the error names keeps it", async () => {
    const { stack, password } = await deployed();
    const error = await failure(stack.with(database("main")).up());
    expect(error).toMatch(/RandomPassword main.*plan drops that of:\s+RandomPassword db/s);
    const aliases = JSON.parse(/aliases: (\[.*?\])/.exec(error)![1]);
    expect(changes(await ok(stack.with(database("main", {}, { aliases })).up()))).toEqual([]);
    expect(await valueIn(stack)).toBe(password);
  });

  test.concurrent("replaces the live one if --replace names it", async () => {
    const { stack, password } = await deployed();
    await ok(stack.with(database("main")).up({ replace: ["RandomPassword/main"] }));
    expect(await valueIn(stack)).not.toBe(password);
  });

  test.concurrent("is refused after a rename even if only another stack reads it", async () => {
    const stack = await stateful();
    const program = (name) => () => ({ password: new random.RandomPassword(name, { length: 9 }).result });
    await ok(stack.with(program("a")).up());
    expect(await failure(stack.with(program("b")).preview())).toContain("plan drops that of");
  });

  test.concurrent("is refused when a renamed stack adopts, and import keeps the password", async () => {
    const { stack, password } = await deployed();
    const renamed = (program) => stack.with(program, { name: `${stack.name}-new` });
    expect(await failure(renamed(database()).up({ adopt: true }))).toContain("data.password of Secret");
    expect(await valueIn(stack)).toBe(password);
    const importing = database("db", {}, { import: password });
    const result = await ok(renamed(importing).up({ adopt: true }));
    expect(JSON.stringify(result)).not.toContain(JSON.stringify(password).slice(1, -1));
    expect(changes(await ok(renamed(importing).up()))).toEqual([]);
    expect(changes(await ok(renamed(database()).up()))).toEqual([]);
    expect(await valueIn(stack)).toBe(password);
  });

  test.concurrent("is refused once the state is lost, also with a mistyped import", async () => {
    const { stack, password } = await deployed();
    await api("DELETE", stack.headPath);
    for (const options of [{}, { skipPreview: true }, { forceConflicts: true, adopt: true, allowDataLoss: true }])
      expect(await failure(stack.with(database()).up(options))).toContain("would take the place of one that is in use");
    expect(await failure(stack.with(database("db", {}, { import: "mistyped" })).up())).toContain("data.password");
    expect(await valueIn(stack)).toBe(password);
  });

  test.concurrent.each([
    ["as it is", (password) => new Secret("db", { stringData: { password } })],
    [
      "as a hash",
      (password) =>
        new Secret("db", {
          stringData: {
            password: password.apply(
              (text) =>
                `${text.length}${text.charCodeAt(0)}${text.charCodeAt(1)}${text.charCodeAt(2)}${text.charCodeAt(3)}`,
            ),
          },
        }),
    ],
    ["in a callback", (password) => password.apply((text) => new Secret("db", { stringData: { password: text } }))],
    ["through a chart", (password) => new helm.v4.Chart("db", { chart: chart(), values: { password } })],
    [
      "through another Secret",
      (password) =>
        new Secret("db", {
          stringData: { password: new Secret(`source`, { stringData: { password } }).stringData.password },
        }),
    ],
  ])("is refused where an earlier run has made it, and the Secret holds it %s", async (_, declare) => {
    const program = () => void declare(new random.RandomPassword("db", { length: 20 }).result);
    const { stack, password } = await deployed(program);
    await api("DELETE", stack.headPath);
    await ok(stack.with(program).up({ targets: ["RandomPassword/db"] }));
    expect(await failure(stack.with(program).up())).toContain("would take the place of one that is in use");
    expect(await valueIn(stack)).toBe(password);
  });

  test.concurrent("is refused in any field, and whether or not it is secret", async () => {
    const stack = await stateful();
    const program = (name) => () => void new ConfigMap("kafka", { data: { id: new random.RandomUuid(name).result } });
    await ok(stack.with(program("a")).up());
    expect(await failure(stack.with(program("b")).up())).toContain("data.id of ConfigMap");
  });

  test.concurrent("may fill a new key, beside other changes to its Secret", async () => {
    const { stack, password } = await deployed();
    const program = () => {
      const [first, second] = ["db", "admin"].map((name) => new random.RandomPassword(name, { length: 20 }).result);
      new Secret("db", { stringData: { password: first, admin: second, user: "other" } });
    };
    await ok(stack.with(program).up());
    expect([await valueIn(stack), await valueIn(stack, "user")]).toEqual([password, "other"]);
  });
});

test.concurrent("an import is taken once, so a rotation works beside it; a changed one is taken again", async () => {
  const { stack, password } = await deployed(database("db", {}, { import: "from-before" }));
  expect(password).toBe("from-before");
  const rotated = database("db", { keepers: { round: "2" } }, { import: "from-before" });
  await ok(stack.with(rotated).up());
  expect(await valueIn(stack)).toHaveLength(20);
  expect(changes(await ok(stack.with(rotated).up()))).toEqual([]);
  await ok(stack.with(database("db", { keepers: { round: "2" } }, { import: "by-hand" })).up());
  expect(await valueIn(stack)).toBe("by-hand");
});

test.concurrent("keys and certificates come back from a lost state through import", async () => {
  const stack = await stateful();
  const program =
    (existing = {}) =>
    () => {
      const key = new tls.PrivateKey("web", { algorithm: "ECDSA", ecdsaCurve: "P256" }, { import: existing.key });
      const args = { privateKeyPem: key.privateKeyPem, dnsNames: ["web"], allowedUses: [], validityPeriodHours: 24 };
      const cert = new tls.SelfSignedCert("web", args, { import: existing.cert });
      new Secret("db", { stringData: { key: key.privateKeyPem, cert: cert.certPem } });
    };
  await ok(stack.with(program()).up());
  const existing = { key: await valueIn(stack, "key"), cert: await valueIn(stack, "cert") };
  await api("DELETE", stack.headPath);
  const other = (namedCurve) =>
    generateKeyPairSync("ec", { namedCurve }).privateKey.export({ type: "sec1", format: "pem" });
  expect(await failure(stack.with(program({ key: other("P-384") })).up())).toContain('ecdsaCurve: "P384"');
  expect(await failure(stack.with(program({ ...existing, key: other("P-256") })).up())).toContain(
    "Import those keys too",
  );
  expect(await failure(stack.with(program({ key: existing.key })).up())).toContain("data.cert of Secret");
  expect(changes(await ok(stack.with(program(existing)).up()))).toEqual([
    "create PrivateKey/web",
    "create SelfSignedCert/web",
  ]);
  expect(changes(await ok(stack.with(program()).up()))).toEqual([]);
});

test.concurrent("each class takes its id as Pulumi spells it", async () => {
  const uuid = "aabbccdd-eeff-4011-8233-445566778899";
  const program = () => ({
    string: new random.RandomString("a", { length: 4 }, { import: "text" }).result,
    id: new random.RandomId("a", { byteLength: 4, prefix: "db-" }, { import: "db-,p-9hUg" }).hex,
    integer: new random.RandomInteger("a", { min: 1, max: 50_000 }, { import: "15390,1,50000" }).result,
    uuid: new random.RandomUuid("a", {}, { import: uuid }).result,
    bytes: new random.RandomBytes("a", { length: 3 }, { import: "AQID" }).hex,
    pet: new random.RandomPet("a", {}, { import: "brave-otter" }).id,
    shuffle: new random.RandomShuffle("a", { inputs: ["a", "b"] }, { import: "b,a" }).results,
    hash: new random.RandomPassword("a", { length: 4 }, { import: "word" }).bcryptHash,
  });
  const stack = await stateful();
  expect((await ok(stack.with(program).up({ showSecrets: true }))).outputs).toEqual({
    ...{
      string: "text",
      id: "db-a7ef6152",
      integer: 15390,
      uuid,
      bytes: "010203",
      pet: "brave-otter",
      shuffle: ["b", "a"],
    },
    hash: expect.stringMatching(/^\$2a\$10\$/),
  });
  await ok(stack.with(program).up({ expectNoChanges: true }));
  const wrong = () => void new random.RandomBytes("b", { length: 4 }, { import: "AQID" });
  expect(await failure((await stateful()).with(wrong).preview())).toContain("must be 4 bytes in base64");
});

describe("after rollbacks, up returns to the value of the last up", () => {
  test.concurrent("however many there were", async () => {
    const stack = await stateful();
    const round = (number) => stack.with(database("db", { keepers: { round: `${number}` } }));
    const values = [];
    for (const number of [1, 2, 3]) values.push(await ok(round(number).up()).then(() => valueIn(stack)));
    for (const number of [2, 1]) {
      await ok(round(3).rollback(number));
      expect(await valueIn(stack)).toBe(values[number - 1]);
    }
    await ok(round(3).up());
    expect(await valueIn(stack)).toBe(values[2]);
  });

  test.concurrent.each([[[1]], [[1, 2]], [[1, 2, 1]]])(
    "and not to one that --replace has retired: %j",
    async (numbers) => {
      const { stack } = await deployed();
      const program = stack.with(database());
      await ok(program.up({ replace: ["RandomPassword/db"] }));
      const latest = await valueIn(stack);
      for (const number of numbers) await ok(program.rollback(number));
      await ok(program.up());
      expect(await valueIn(stack)).toBe(latest);
      expect(changes(await ok(program.up()))).toEqual([]);
    },
  );
});

describe("ignoreChanges keeps a live value", () => {
  const manifest = (more = {}) =>
    JSON.stringify({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "db" },
      stringData: { password: "in-use" },
      ...more,
    });
  const ignoring =
    (stringData, more = {}) =>
    () =>
      void new Secret("db", { stringData, ...more }, { ignoreChanges: ["data.password"] });

  test.concurrent.each([
    [["create"], { password: "declared" }],
    [["apply"], { password: "declared" }],
    [["apply", "--server-side"], { password: "declared" }],
    [["apply"], { user: "shop" }],
  ])("in an adoption from kubectl %j, with %j declared", async (command, stringData) => {
    const stack = await stateful();
    await stack.kubectl([...command, "-f", "-"], manifest());
    await ok(stack.with(ignoring(stringData)).up({ adopt: true }));
    await ok(stack.with(ignoring({ ...stringData, more: "x" })).up());
    expect(await valueIn(stack)).toBe("in-use");
  });

  test.concurrent("by refusing to replace an immutable Secret", async () => {
    const stack = await stateful();
    await ok(stack.with(ignoring({ password: "in-use" }, { immutable: true })).up());
    const changed = stack.with(ignoring({ password: "declared", user: "shop" }, { immutable: true }));
    expect(await failure(changed.up())).toContain("loses the live password");
    expect(await valueIn(stack)).toBe("in-use");
  });
});

describe("a GeneratedSecret", () => {
  const used =
    (name = "db", keys: any = ["password"]) =>
    () => {
      const secret = new GeneratedSecret(name, { keys });
      new Deployment("app", { spec: workload("app", { envFrom: [{ secretRef: { name: secret.metadata.name } }] }) });
    };

  test.concurrent("is refused under another name, or with its key renamed", async () => {
    const { stack, password } = await deployed(used());
    expect(await failure(stack.with(used("main")).up())).toContain('metadata { name: "db"');
    expect(await failure(stack.with(used("db", ["pass"])).up())).toContain("drops its password");
    await ok(stack.with(used("db", ["password", "admin"])).up());
    expect(await valueIn(stack)).toBe(password);
  });

  test.concurrent.each([
    ["Secret", ["delete", "secret", "db"]],
    ["key", ["patch", "secret", "db", "--type=merge", "-p", '{"data":{"password":null}}']],
  ])("whose %s was deleted while in use is refused, and the named rollback brings it back", async (_, deletion) => {
    const { stack, password } = await deployed(used());
    await stack.kubectl(deletion);
    const target = `Secret/${stack.namespace}/db`;
    expect(await failure(stack.with(used()).up())).toContain(`rollback 1 --target ${target}`);
    await ok(stack.with(used()).rollback(1, { targets: [target] }));
    expect(changes(await ok(stack.with(used()).up()))).toEqual([]);
    expect(await valueIn(stack)).toBe(password);
  });

  test.concurrent("doesn't overwrite the password of a Secret that begins to read it", async () => {
    const { stack } = await deployed(() => void new Secret("db", { stringData: { password: "db://literal" } }));
    const program = () => {
      new Secret("db", {
        stringData: { password: interpolate`db://${new GeneratedSecret("new").stringData.password}` },
      });
    };
    expect(await failure(stack.with(program).up())).toContain("data.password of Secret");
  });
});

test.concurrent("--replace refuses a name that two values have", async () => {
  const program = () => {
    for (const type of ["a", "b"])
      new random.RandomPassword("db", { length: 9 }, { parent: new ComponentResource(`test:index:${type}`, type) });
  };
  const stack = (await stateful()).with(program);
  expect(await failure(stack.preview({ replace: ["RandomPassword/db"] }))).toContain("could mean several values");
});
