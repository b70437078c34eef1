import { chartOf, hook, release, runHelm, withHooks, yamlOf } from "@test-support/helm";
import { changes, ok, testStack, workload } from "@test-support/objects";

const token = (name: string, events: string) => hook("Secret", name, events);
const decoded = (secret) => secret && Buffer.from(secret.data.token, "base64").toString();

test.concurrent("a rollback runs the hooks of the revision that it returns to, as Helm does", async () => {
  const chart = withHooks(token("before", "pre-rollback"), token("after", "post-rollback"));
  const [ours, helms] = [await testStack(), await testStack()];
  for (const v of ["one", "two"]) {
    await ok(ours.with(release(chart, { v, token: v })).up());
    await runHelm(helms, "upgrade", "--install", "demo", chart, "--set", `v=${v},token=${v}`);
  }
  expect(await ours.get("Secret", "before")).toBeUndefined();
  const result = await ok(ours.with().rollback());
  await runHelm(helms, "rollback", "demo");
  expect(changes(result)).toEqual(["create Secret/after", "create Secret/before", "update ConfigMap/settings"]);
  const started = ours.events.flatMap((event) =>
    event.type === "step" && event.state === "started" ? [event.step.name] : [],
  );
  expect([...new Set(started.slice(started.indexOf("before")))]).toEqual(["before", "settings", "after"]);
  for (const stack of [ours, helms])
    for (const name of ["before", "after"]) expect(decoded(await stack.get("Secret", name))).toBe("one");
  expect(JSON.stringify(result)).not.toContain(Buffer.from("one").toString("base64"));

  expect(changes(await ok(ours.with(release(chart, { v: "one", token: "one" })).preview()))).toEqual([]);
  expect(changes(await ok(ours.with().rollback(1)))).toEqual([]);
  await ok(ours.with().destroy());
  expect(await ours.get("Secret", "before")).toBeUndefined();
});

test.concurrent("an atomic run that fails before its post phase runs both hooks", async () => {
  const web = {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    spec: workload("web", { image: "{{ .Values.image }}" }),
  };
  const chart = chartOf({
    "templates/all.yaml": yamlOf(web) + token("before", "pre-rollback") + token("after", "post-rollback"),
  });
  const stack = await testStack();
  await ok(stack.with(release(chart, { image: "localhost/busybox:1", token: "one" })).up());
  const { warnings } = await stack.with(release(chart, { image: "NOT A NAME", token: "two" })).up({ atomic: true });
  expect(warnings.join()).toContain("back at revision 1");
  for (const name of ["before", "after"]) expect(decoded(await stack.get("Secret", name))).toBe("one");
});
