// The files in format-1/ were written by the first release, and stand for what users have in their clusters.
// Never regenerate or edit them: a build that can't act on them must learn to.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { ConfigMap } from "keelson";
import { NAME, program } from "./format-1/program";
import { api, changes, history, ok, stateful } from "@test-support/state";

const resourcePath = (name: string) => join(__dirname, "format-1", `${name}.json`);
const textOf = (name: string) => readFileSync(resourcePath(name), "utf8");
const [inNamespace, node] = [`/api/v1/namespaces/${NAME}`, `/api/v1/nodes/${NAME}`];
const zone = async () => (await api("GET", node)).metadata.labels.zone;

async function clear() {
  for (const path of [`${inNamespace}/secrets`, `${inNamespace}/configmaps`, node]) await api("DELETE", path);
}
afterEach(clear);

/** Stores a document as format 1 has it, with no help from today's code, and with a shard though it is small. */
async function store(text: string) {
  const { type, metadata, head, content } = JSON.parse(text);
  const bytes = gzipSync(JSON.stringify(content));
  const [first, rest] = [bytes.subarray(0, 100), bytes.subarray(100)].map((part) => part.toString("base64"));
  const labels = { ...metadata.labels, "keelson/state": "shard" };
  const name = `${metadata.name}.${head.writeId}.1`;
  const data = { head: btoa(JSON.stringify({ ...head, shards: 1 })), content: first };
  await api("POST", `${inNamespace}/secrets`, { type, metadata, data });
  await api("POST", `${inNamespace}/secrets`, {
    type,
    metadata: { ...metadata, name, labels },
    data: { content: rest },
  });
  return [metadata.name, name];
}

/** Puts the stack back as it was. Only the UIDs differ, which the server chooses. */
async function restored() {
  if (!(await api("GET", inNamespace))) await api("POST", "/api/v1/namespaces", { metadata: { name: NAME } });
  await clear();
  let inventory = textOf("inventory");
  for (const { path, object } of JSON.parse(textOf("objects"))) {
    const { uid, managedFields, ...metadata } = object.metadata;
    inventory = inventory.replaceAll(uid, (await api("POST", path, { ...object, metadata })).metadata.uid);
    // A create makes its sender the manager of every field.
    if (managedFields) await api("PATCH", `${path}/${metadata.name}`, { metadata: { managedFields } });
  }
  // The inventory lists the Secrets of each revision, its shards too.
  const stored = JSON.parse(inventory);
  for (const row of stored.content.revisions) row.secrets = await store(textOf(`revision-${row.number}`));
  await store(JSON.stringify(stored));
  return stateful({ name: NAME, namespace: NAME });
}

test("the inventory has an entry of every tag", () => {
  const tags = JSON.parse(textOf("inventory")).content.entries.map(({ tag }: any) => tag);
  expect(new Set(tags)).toEqual(new Set(["object", "patch", "node-state", "hooks", "on-delete"]));
});

test("the inventory gives its outputs, and its program finds nothing to change", async () => {
  const stack = await restored();
  expect((await ok(stack.with().outputs())).outputs).toEqual({ value: "v2", token: "[secret]" });
  expect(changes(await ok(stack.with(program(2)).up()))).toEqual([]);
  expect(await history(stack.with())).toEqual(["1 ok", "2 ok"]);
});

test("destroy undoes every entry without the program", async () => {
  const stack = await restored();
  await ok(stack.with(undefined, { program: undefined }).destroy());
  expect(Object.keys(await stack.values())).toEqual(expect.arrayContaining(["farewell", "retained", "theirs"]));
  for (const name of ["settings", "from-chart", "installed"])
    expect(await stack.get("ConfigMap", name)).toBeUndefined();
  const hookRuns = stack.events.filter((event) => event.type === "step" && event.step.name === "uninstalled");
  expect(hookRuns.at(-1)).toMatchObject({ state: "done" });
  expect((await stack.get("ConfigMap", "theirs")).data).toEqual({ value: "theirs" });
  expect([await zone(), await stack.get("Secret", "password"), await stack.stateSecrets()]).toEqual([
    "theirs",
    undefined,
    [],
  ]);
});

test("a revision is returned to", async () => {
  const stack = await restored();
  const { outputs } = await ok(stack.with(undefined, { program: undefined }).rollback(1, { showSecrets: true }));
  expect(outputs).toEqual({ value: "v1", token: "token-v1" });
  expect((await stack.get("Secret", "password")).data).toEqual({ value: btoa("password-v1") });
  expect((await stack.get("ConfigMap", "theirs")).data).toEqual({ value: "theirs", added: "v1" });
  expect([await zone(), (await stack.values()).settings]).toEqual(["v1", "v1"]);
});

test("the saved plan is carried out", async () => {
  const stack = await restored();
  expect(changes(await ok(stack.with(program(3)).up({ plan: resourcePath("plan") })))).toEqual([
    "create ConfigMap/planned",
  ]);
});

test("the first write migrates the inventory, and revisions of both formats can be compared and returned to", async () => {
  const stack = await restored();
  const format = async (suffix = "") => JSON.parse(atob((await api("GET", stack.headPath + suffix)).data.head)).format;
  await ok(stack.with(program(2)).preview());
  expect(await format()).toBe(1);
  const large = () => (new ConfigMap("large", { data: { value: "x".repeat(200_000) } }), program(2)());
  await ok(stack.with(large).up());
  expect(await Promise.all(["", "-r1", "-r2", "-r3"].map(format))).toEqual([4, 1, 1, 4]);
  expect(changes(await ok(stack.with().diff(2, 3)))).toEqual(["create ConfigMap/large"]);
  await ok(stack.with().rollback(1));
  expect([(await stack.values()).settings, (await stack.values()).large]).toEqual(["v1", undefined]);
  await ok(stack.with().rollback(3));
  expect([(await stack.values()).settings, (await stack.values()).large!.length]).toEqual(["v2", 200_000]);
});
