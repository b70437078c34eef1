// The file in format-3/ was written by the first build with that format. Never regenerate or edit it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigMap, StackReference } from "keelson";
import { readSavedPlans } from "@keelson/engine";
import { api, changes, createNamespace, failure, ok, stateful } from "@test-support/state";

const sample = (name: string) => join(__dirname, "format-3", name);

test("the sample of format 3 opens whole: its summaries, its readers, its move and its former name", async () => {
  const namespace = await createNamespace("format-3");
  for (const object of JSON.parse(readFileSync(sample("state.json"), "utf8")))
    await api("POST", `/api/v1/namespaces/${namespace}/${object.kind.toLowerCase()}s`, object);
  const [source, reader, former, fresh] = await Promise.all(
    ["source", "reader", "former", "fresh"].map((name) => stateful({ name, namespace })),
  );

  const reading = () => {
    const other = new StackReference("source");
    new ConfigMap("copy", { data: { value: other.requireOutput("plain") } });
    return { key: other.requireOutput("key") };
  };
  expect((await ok(fresh.with(reading).up({ showSecrets: true }))).outputs).toEqual({ key: "hunter2hunter2" });
  expect((await fresh.values()).copy).toBe("2");
  expect(await failure(source.with().destroy({ moved: true }))).toContain("format-3/reader/default: the output plain");
  expect(await failure(former.with().preview())).toContain("has been renamed to format-3/reader/default");
  expect(await failure(source.with(() => void new ConfigMap("moved")).preview({ moved: true }))).toContain(
    "have been moved to format-3/reader/default",
  );
  expect(changes(await ok(source.with().diff(1, 2)))).toEqual(["update ConfigMap/source"]);
  expect((await reader.with().status({ moved: true })).running).toMatchObject({ config: { imageTag: "7" }, ok: true });
  expect(changes(await ok(reader.with().rollback(1, { moved: true })))).toEqual(["create ConfigMap/reader"]);
});

test("the sample of a plan of several stacks opens", async () => {
  expect(Object.keys((await readSavedPlans(sample("plan.json"))).stacks)).toEqual([
    "stacks/source:default",
    "stacks/reader:default",
  ]);
});
