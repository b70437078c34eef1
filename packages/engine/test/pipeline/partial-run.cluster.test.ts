import { X509Certificate, createPrivateKey } from "node:crypto";
import { ConfigMap, Deployment, GeneratedSecret, Job, Secret, Service, interpolate, random, tls } from "keelson";
import { IMAGE, changes, failure, ok, stateful, workload } from "@test-support/state";

/** The targets that an error says to add. */
const advised = (error: string) => [...error.matchAll(/--target (\S+)/g)].map(([, target]) => target);

const job = (version: string) => ({
  spec: {
    template: { spec: { restartPolicy: "Never", containers: [{ name: "main", image: IMAGE, args: [version] }] } },
  },
});

const migrated = (schema: string, app: string) => () => {
  const migration = new Job("migrate", job(schema), { rerun: true });
  new Deployment("web", { spec: workload("web", { args: [app] }) }, { dependsOn: migration });
};

const configured =
  (data: Record<string, string>, app: string, name = "flags") =>
  () => {
    new ConfigMap(name, { data });
    new Deployment("web", { spec: workload("web", { args: [app], envFrom: [{ configMapRef: { name } }] }) });
  };

async function deployed(...programs: (() => unknown)[]) {
  const stack = await stateful();
  for (const program of programs) await ok(stack.with(program).up());
  return stack;
}

test.concurrent("an app is not deployed without its changed migration", async () => {
  const stack = await deployed(migrated("1", "1"));
  const next = stack.with(migrated("2", "2"));
  const error = await failure(next.up({ targets: ["deploy/web"] }));
  expect(error).toMatch(/Job\/\S+\/migrate: Deployment \S+ waits for it, and it has changed/);
  expect(await failure(next.up({ exclude: ["job/migrate"] }))).toContain("Take them out of --exclude");
  expect((await stack.get("Deployment", "web")).metadata.generation).toBe(1);
  await ok(next.up({ targets: ["deploy/web", ...advised(error)] }));
  expect(changes(await ok(next.preview()))).toEqual([]);
});

test.concurrent("a target goes ahead without what it doesn't need", async () => {
  const stack = await deployed(migrated("1", "1"));
  await ok(stack.with(migrated("1", "2")).up({ targets: ["deploy/web"] }));
  await ok(stack.with(migrated("2", "3")).up({ targets: ["job/migrate"] }));
  await ok(stack.with().destroy({ targets: ["job/migrate"] }));
});

test.concurrent("a new key is not put beside the old certificate", async () => {
  const program = () => {
    const { privateKeyPem } = new tls.PrivateKey("web", { algorithm: "ECDSA" });
    const cert = new tls.SelfSignedCert("web", {
      privateKeyPem,
      dnsNames: ["web"],
      allowedUses: [],
      validityPeriodHours: 9,
    });
    new Secret("web", { stringData: { key: privateKeyPem, cert: cert.certPem } });
    new ConfigMap("trust", { data: { cert: cert.certPem } });
  };
  const stack = await deployed(program);
  const options = { replace: ["PrivateKey/web"], targets: ["PrivateKey/web", "Secret/web"] };
  const error = await failure(stack.with(program).up(options));
  expect(advised(error)).toEqual(["SelfSignedCert/web", `ConfigMap/${stack.namespace}/trust`]);
  await ok(stack.with(program).up({ ...options, targets: [...options.targets, ...advised(error)] }));
  const { key, cert } = (await stack.get("Secret", "web")).data;
  expect(new X509Certificate(atob(cert)).checkPrivateKey(createPrivateKey(atob(key)))).toBe(true);
});

test.concurrent.each([
  ["an Output", (password) => new Secret("b", { stringData: { url: interpolate`db://${password}` } })],
  ["a callback", (password) => password.apply((text) => new Secret("b", { stringData: { url: `db://${text}` } }))],
])("a password changes in all its Secrets or in none, also through %s, and in a rollback", async (_, declare) => {
  const round = (number) => () => {
    const { result } = new random.RandomPassword("db", { length: 20, keepers: { number } });
    new Secret("a", { stringData: { password: result } });
    declare(result);
  };
  const stack = await deployed(round("1"));
  const next = stack.with(round("2"));
  expect(await failure(next.up({ targets: ["RandomPassword/db", "Secret/a"] }))).toMatch(
    /b: it is made from RandomPassword db/,
  );
  await ok(next.up());
  expect(await failure(next.rollback(1, { targets: ["Secret/a"] }))).toContain("RandomPassword/db");
  expect(await failure(next.rollback(1, { exclude: ["Secret/b"] }))).toContain("b: it is made from");
  expect(await failure(next.destroy({ targets: ["RandomPassword/db"] }))).toContain(
    "uses RandomPassword db, which is deleted",
  );
  await ok(next.rollback(1, { targets: ["RandomPassword/db", "Secret/a", "Secret/b"] }));
});

test.concurrent("a rotation and a new address reach all that hold them", async () => {
  const program = (rotation) => () => {
    const { password } = new GeneratedSecret("db", { keys: { password: { rotation } } }).stringData;
    new Secret("url", { stringData: { url: interpolate`db://${password}` } });
    new ConfigMap("address", { data: { ip: new Service("db", { spec: { ports: [{ port: 1 }] } }).spec.clusterIP } });
  };
  const stack = await deployed(program("1"));
  expect(advised(await failure(stack.with(program("2")).up({ targets: ["Secret/db"] })))).toEqual([
    `Secret/${stack.namespace}/url`,
  ]);
  const replacing = stack.with(program("1")).up({ targets: ["svc/db"], replace: ["svc/db"] });
  expect(advised(await failure(replacing))).toEqual([`ConfigMap/${stack.namespace}/address`]);
});

test.concurrent("a workload keeps the keys that it may need, in up and in a rollback", async () => {
  const stack = await deployed(configured({ a: "1" }, "1"));
  const next = stack.with(configured({ a: "1", b: "1" }, "2"));
  expect(await failure(next.up({ targets: ["deploy/web"] }))).toContain("may need what it is to gain");
  await ok(next.up());
  expect(await failure(next.rollback(1, { targets: ["cm/flags"] }))).toContain("may still use what ConfigMap");
  await ok(next.rollback(1, { targets: ["deploy/web"] }));
  await ok(stack.with(configured({ a: "2", b: "1" }, "3")).up({ targets: ["deploy/web"] }));
});

test.concurrent("nothing is deleted from under what stays", async () => {
  const stack = await deployed(configured({ a: "1" }, "1"));
  const uses = /web: it uses ConfigMap \S+, which is deleted/;
  expect(await failure(stack.with().destroy({ targets: ["cm/flags"] }))).toMatch(uses);
  expect(await failure(stack.with().destroy({ exclude: ["deploy/web"] }))).toMatch(uses);
  const renamed = stack.with(configured({ a: "1" }, "1", "other"));
  expect(await failure(renamed.up({ exclude: ["deploy/web"] }))).toMatch(uses);
  expect(await failure(renamed.up({ exclude: ["cm/other"] }))).toContain("needs it, and it doesn't exist");
  await ok(renamed.up());
  expect(await failure(renamed.rollback(1, { exclude: ["deploy/web"] }))).toMatch(uses);
  await ok(stack.with().destroy({ targets: ["deploy/web"] }));
  await ok(stack.with().destroy({ targets: ["cm/other"] }));
});
