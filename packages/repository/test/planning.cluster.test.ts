import { readFileSync } from "node:fs";
import path from "node:path";
import { api, proxy } from "@test-support/state";
import { allChanges, map, read, repository, widget, widgetCrd } from "@test-support/repository";

const names = ({ stacks }: any) => stacks.map(({ name }) => name);
const named = ({ stacks }: any, name: string) => stacks.find((one) => one.name === name);

test.concurrent("readers are planned against their sources' plans, from nothing and after a change", async () => {
  const source = (domain: string, more = "") => `
    outputs.domain = "${domain}";
    outputs.ip = new k.Service("db", { spec: { ports: [{ port: 80 }] } }).spec.clusterIP;
    outputs.password = new k.random.RandomPassword("db", { length: 20 }).result; ${more}`;
  const reader = (more = "") => `const z = new k.StackReference("z");
    ${map("domain", 'z.requireOutput("domain")')} ${map("ip", 'z.requireOutput("ip")')}
    new k.Secret("password", { stringData: { value: z.requireOutput("password") } });
    outputs.url = z.requireOutput("domain").apply((domain) => "https://" + domain); ${more}`;
  const repo = await repository({ a: map("url", read("b", "url")), b: reader(), z: source("one.test") });
  const valueIn = (document: any, stack: string, name: string) =>
    named(document, stack).steps.find((step) => step.name === name);

  const first = await repo.succeeds("preview", "--all");
  expect(names(first)).toEqual(["z", "b", "a"]);
  expect(valueIn(first, "a", "url").patch[0].value.data).toEqual({ value: "https://one.test" });
  expect(valueIn(first, "b", "ip").patch[0].value.data).toEqual({ value: "[unknown]" });
  expect(allChanges(await repo.succeeds("up", "--all"))).toEqual(allChanges(first));
  expect(await repo.value("ip")).toBe((await repo.get("Service", "db")).spec.clusterIP);
  expect(allChanges(await repo.succeeds("preview", "--all", "--expect-no-changes"))).toEqual([]);

  repo.edit({ z: source("two.test", "outputs.region = 'eu';"), b: reader(map("region", 'z.requireOutput("region")')) });
  const second = await repo.succeeds("preview", "--all");
  expect(allChanges(second)).toEqual([
    "b: create ConfigMap/region",
    "b: update ConfigMap/domain",
    "a: update ConfigMap/url",
  ]);
  expect(valueIn(second, "a", "url").changes).toEqual([
    { path: "data.value", before: "https://one.test", after: "https://two.test" },
  ]);
  expect(JSON.stringify(second)).not.toContain(atob((await repo.get("Secret", "password")).data.value));
  expect((await repo.keelson("up", "--all", "--expect-no-changes")).code).toBe(2);
  expect(await repo.value("url")).toBe("https://one.test");
});

test.concurrent.each(["Namespaced", "Cluster"])(
  "an instance of a planned %s CRD is checked against the planned schema",
  async (scope) => {
    const size = { size: { type: "integer" } };
    const repo = await repository({ app: widget({ size: "large" }), platform: widgetCrd(size, scope) });
    expect(await repo.fails("up", "--all")).toMatch(/Widget.*spec\.size/);
    expect(await repo.get("CustomResourceDefinition", `widgets.${repo.namespace}.example.com`)).toBeUndefined();
    repo.edit({ app: widget({ size: 1 }) });
    expect(names(await repo.succeeds("up", "--all"))).toEqual(["platform", "app"]);

    repo.edit({ platform: widgetCrd({ size: { type: "integer", minimum: 5 } }, scope) });
    expect(await repo.fails("preview", "--all")).toMatch(/Widget.*spec\.size/);
    repo.edit({
      app: widget({ size: 1, colour: "red" }),
      platform: widgetCrd({ ...size, colour: { type: "string" } }, scope),
    });
    await repo.succeeds("check", "--all");
    await repo.succeeds("up", "--all");
    expect((await api("GET", `/apis/${repo.namespace}.example.com/v1/widgets`)).items[0].spec).toEqual({
      size: 1,
      colour: "red",
    });
    expect((await repo.succeeds("destroy", "--all", "--yes")).summary.delete).toBe(2);
  },
);

test.concurrent("the order is found from namespaces, names, reads, patches and needs", async () => {
  const pod = `{ serviceAccountName: "runner", priorityClassName: "NS", containers: [{ name: "a", image: "localhost/busybox:1" }] }`;
  const repo = await repository(
    {
      a: `new k.Deployment("web", { spec: { selector: { matchLabels: { a: "b" } }, template: { metadata: { labels: { a: "b" } }, spec: ${pod} } } });`,
      b: `new k.ConfigMap("inner", { metadata: { namespace: "NS-inner" } });`,
      c: `${map("copy", 'k.ConfigMap.get("original", "NS/original").data.value')}`,
      d: `new k.core.v1.ConfigMapPatch("patched", { metadata: { name: "original" }, data: { more: "d" } });`,
      e: map("last"),
      v: `new k.ServiceAccount("runner");`,
      w: `new k.PriorityClass("NS", { value: 5 });`,
      x: `new k.Namespace("NS-inner");`,
      y: map("original", '"y"'),
      z: map("first"),
    },
    { "stacks/e/keelson.yaml": "needs: [z]" },
  );
  const up = await repo.succeeds("up", "--all");
  expect(up.stacks.flatMap(({ warnings }) => warnings)).toEqual([]);
  expect(names(up).join("").replace("wv", "vw")).toBe("vwaxbycdze");
  expect([await repo.value("copy"), (await repo.get("ConfigMap", "original")).data.more]).toEqual(["y", "d"]);
  await repo.succeeds("destroy", "--all", "--yes");
  expect((await api("GET", `/api/v1/namespaces/${repo.namespace}/secrets`)).items).toEqual([]);
});

test.concurrent("a cycle, an object of two stacks and a guard each stop the run before its first write", async () => {
  const repo = await repository({
    a: `outputs.x = "1"; ${map("a", read("b", "x"))}`,
    b: `outputs.x = "1"; ${map("b", read("a", "x"))}`,
    c: map("c"),
  });
  expect(await repo.fails("up", "--all")).toMatch(
    /need each other.*\s+a\/default reads the outputs of b\/default\s+b\/default reads the outputs of a\/default/,
  );
  repo.edit({ a: map("twin"), b: map("twin") });
  expect(await repo.fails("up", "--all")).toMatch(/a\/default and b\/default both declare:\s+ConfigMap NS\/twin/);
  repo.write("stacks/b/stack.ts", 'import { run } from "keelson"; run({ name: "a" });');
  expect(await repo.fails("up", "--all")).toContain("stacks/a and stacks/b are both the stack a/default");
  expect(await repo.value("c")).toBeUndefined();

  repo.edit({ a: map("a") + map("a2"), b: map("b") + map("b2", '"1"', "{ protect: true }") });
  await repo.succeeds("up", "--all");
  repo.edit({ a: map("a"), b: map("b"), c: map("c", '"2"') });
  expect(await repo.fails("up", "--all", "--yes")).toContain("protect");
  repo.edit({ b: map("b2", '"1"', "{ protect: true }") });
  expect(await repo.fails("up", "--all", "--yes", "--max-deletes", "1")).toContain(
    "Together, the stacks delete or replace 2 objects",
  );
  expect(await repo.fails("up", "--all")).toContain("Pass --yes");
  expect([await repo.value("a2"), await repo.value("c")]).toEqual(["1", "1"]);
});

test.concurrent("one saved plan, one comment and one page cover all the stacks", async () => {
  const source = (value: string) =>
    `outputs.x = "${value}"; outputs.uid = new k.ConfigMap("of-${value}").metadata.uid;`;
  const reader = (more: string) =>
    `const s = new k.StackReference("source"); ${map("x", 's.requireOutput("x")')} ${map("uid", 's.requireOutput("uid")')} ${more}`;
  const repo = await repository({ source: source("1") + map("stays"), reader: reader(map("old")) });
  await repo.succeeds("preview", "--all", "--save-plan", "first.plan");
  await repo.succeeds("up", "--all", "--plan", "first.plan");
  repo.edit({ source: source("2") + map("stays"), reader: reader("") });

  const comment = (await repo.keelson("preview", "--all", "--format", "markdown", "--save-plan", "second.plan")).out;
  expect(comment).toContain("**1 to create, 2 to update, 2 to delete, 1 unchanged**");
  expect(comment.slice(comment.indexOf("<details"))).toMatch(
    /old \[reader\/default\].*\/x \[reader\/default\].*of-2 \[source\/default\]/s,
  );
  expect((await repo.keelson("preview", "--all", "--format", "html")).out).toMatch(
    /Deletions.*old.*reader\/default.*New objects.*source\/default/s,
  );
  expect(readFileSync(path.join(repo.folder, "second.plan"), "utf8")).toContain("stacks/reader:default");
  expect(await repo.fails("up", "stacks/source", "--plan", "second.plan")).toContain("Run with --all");

  repo.edit({ source: source("3") + map("stays") });
  expect(await repo.fails("up", "--all", "--plan", "second.plan")).toContain("no longer holds");
  repo.edit({ source: source("2") + map("stays"), added: map("added") });
  expect(await repo.fails("up", "--all", "--plan", "second.plan")).toContain("stacks/added:default is not in it");
  repo.remove("stacks/added");
  await repo.succeeds("up", "--all", "--plan", "second.plan");
  expect([await repo.value("x"), await repo.value("uid")]).toEqual([
    "2",
    (await repo.get("ConfigMap", "of-2")).metadata.uid,
  ]);
});

test.concurrent("a program that awaits an output is planned with it, or is pending as a whole", async () => {
  const awaiting = (name: string, output: string) => `import * as k from "keelson";
    export default async () => { ${map(name, `await new k.StackReference("demo-stacks-source-stack").requireOutputValue("${output}")`)} };`;
  const repo = await repository(
    {},
    {
      "stacks/source/stack.ts": `import * as k from "keelson"; export const x = "1"; export const uid = new k.ConfigMap("s").metadata.uid;`,
      "stacks/known/stack.ts": awaiting("known", "x"),
      "stacks/unknown/stack.ts": awaiting("unknown", "uid"),
    },
  );
  const preview = await repo.succeeds("preview", "--all", "--save-plan", "a.plan");
  expect(preview.stacks.map(({ summary, pending }) => [summary.create, pending.length])).toEqual([
    [1, 0],
    [1, 0],
    [0, 1],
  ]);
  await repo.succeeds("up", "--all", "--plan", "a.plan");
  expect([await repo.value("known"), await repo.value("unknown")]).toEqual([
    "1",
    (await repo.get("ConfigMap", "s")).metadata.uid,
  ]);
  await repo.succeeds("destroy", "--all", "--yes");
});

test.concurrent("programs don't see each other: each has its folder, its modules and its environment", async () => {
  const own = (name: string) => `import { readFileSync } from "node:fs"; import { next } from "../../lib";
    ${map(name, '[readFileSync("text", "utf8"), next(), process.env.LEAK ?? (globalThis as any).leak].join()')} new k.yaml.ConfigFile("f", { file: "more.yaml" });`;
  const filesOf = (name: string) => ({
    [`stacks/${name}/text`]: name,
    [`stacks/${name}/more.yaml`]: `{ apiVersion: v1, kind: ConfigMap, metadata: { name: more-${name} } }`,
  });
  const repo = await repository(
    { a: `(globalThis as any).leak = "a"; ${own("a")}`, b: `process.env.LEAK = "b"; ${own("b")}`, c: own("c") },
    {
      ...{ ...filesOf("a"), ...filesOf("b"), ...filesOf("c") },
      "lib.ts": "let count = 0; export const next = () => ++count;",
      "stacks/p/Pulumi.yaml": "name: p\nruntime: nodejs",
      "stacks/p/index.ts": `import * as k8s from "@pulumi/kubernetes"; new k8s.core.v1.ConfigMap("p", { metadata: { name: "p" }, data: { value: "p" } });`,
      "stacks/notes/README.md": "No program.",
    },
  );
  expect((await repo.succeeds("up", "--all")).summary.create).toBe(7);
  expect(await Promise.all([..."abcp"].map((name) => repo.value(name)))).toEqual(["a,1,a", "b,1,b", "c,1,", "p"]);

  repo.edit({ b: "process.exit(0);", d: 'throw new Error("Broken.");' });
  const { stacks } = await repo.json("preview", "--all");
  expect(stacks.map(({ program, errors }) => [program, errors.join()])).toEqual([
    ["stacks/a", ""],
    ["stacks/b", expect.stringContaining("process.exit()")],
    ["stacks/c", ""],
    ["stacks/d", expect.stringMatching(/stacks\/d\/stack.ts:3.*Broken/)],
    ["stacks/p", ""],
  ]);
});

test.concurrent("a stack whose program has left is reported, and stays", async () => {
  const repo = await repository(
    { a: map("a"), gone: map("gone"), limited: map("limited") },
    { "keelson.yaml": "stacks: { dev: {} }" },
  );
  await repo.succeeds("up", "--all", "--stack", "dev");
  repo.remove("stacks/gone");
  repo.write("stacks/limited/keelson.yaml", "onlyStacks: [prod]");
  for (const command of ["up", "destroy"]) {
    const result = await repo.succeeds(command, "--all", "--stack", "dev", "--yes");
    expect([names(result), result.warnings]).toEqual([
      ["a"],
      ["gone", "limited"].map((name) => expect.stringContaining(`keelson destroy --name ${name} --stack dev`)),
    ]);
  }
  expect([await repo.value("gone"), await repo.value("limited")]).toEqual(["1", "1"]);
  expect(await repo.fails("up", "stacks/limited", "--stack", "dev")).toContain("deployed only to prod");
});

test.concurrent("many stacks share one list of each kind, which shows each one's drift", async () => {
  const repo = await repository(Object.fromEntries([..."abcdefgh"].map((name) => [name, map(name)])));
  await repo.succeeds("up", "--all");
  const maps = `/api/v1/namespaces/${repo.namespace}/configmaps`;
  await Promise.all([
    api("PATCH", `${maps}/g?fieldManager=kubectl-edit`, { data: { value: "2" } }),
    api("DELETE", `${maps}/h`),
  ]);
  for (const mayList of [true, false]) {
    const isShared = ({ url }) => url.startsWith("/api/v1/configmaps") && url.includes("in");
    const route = await proxy((request) => (isShared(request) && !mayList ? { status: 403 } : "pass"));
    const preview = await repo.succeeds("preview", "--all", "--kubeconfig", route.kubeconfig);
    expect(allChanges(preview)).toEqual(["g: update ConfigMap/g", "h: create ConfigMap/h"]);
    const byName = route.requests.filter(({ method, url }) => method === "GET" && /configmaps\/[a-f]$/.test(url));
    expect([route.requests.filter(isShared).length, byName.length <= 3]).toEqual([1, mayList]);
  }
});
