import { helm } from "keelson";
import { changes, failure, ok, startProxy, testKubeconfig, testStack, workload } from "@test-support/stacks";
import { chartOf, hook, managers, release, runHelm, yamlOf } from "@test-support/helm";

const chart = chartOf({
  "values.yaml": "v: 1\n",
  "templates/settings.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  v: "{{ .Values.v }}"
  {{ with .Values.extra }}extra: {{ . }}{{ end }}
`,
  "templates/secret.yaml":
    "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: {{ randAlpha 16 }} }\n",
  "templates/web.yaml": yamlOf({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    spec: workload("web"),
  }),
  "templates/hooks.yaml":
    hook("ConfigMap", "installed", "pre-install") +
    hook("ConfigMap", "upgraded", "pre-upgrade") +
    hook("ConfigMap", "deleted", "pre-delete"),
});
const records = async (stack) =>
  (await stack.kubectl(["get", "secrets", "-l", "owner=helm", "-o", "name"])).match(/v\d+$/gm) ?? [];
const uid = async (stack, name) => (await stack.get("ConfigMap", name))?.metadata.uid;

test.concurrent("adoption runs no hook, keeps generated values, and retires Helm's records", async () => {
  const stack = await testStack();
  await runHelm(stack, "install", "demo", chart);
  await runHelm(stack, "upgrade", "demo", chart, "--set=v=2");
  const before = [await uid(stack, "installed"), await uid(stack, "upgraded"), (await stack.get("Secret", "db")).data];
  const deployed = stack.with(release(chart, { v: 2 }));
  expect(await failure(deployed.up())).toContain("belongs to the Helm release demo");

  const preview = await ok(deployed.preview({ adopt: true, maxDeletes: 0 }));
  expect(changes(preview)).toEqual([
    "create OnDelete/demo:pre-delete-hooks",
    "delete Secret/sh.helm.release.v1.demo.v1",
    "delete Secret/sh.helm.release.v1.demo.v2",
    "update ConfigMap/settings",
    "update Deployment/web",
    "update Secret/db",
  ]);
  expect(await records(stack)).toEqual(["v1", "v2"]);
  expect((await ok(deployed.up({ adopt: true }))).warnings).toEqual([]);
  expect([await uid(stack, "installed"), await uid(stack, "upgraded"), (await stack.get("Secret", "db")).data]).toEqual(
    before,
  );
  await expect(runHelm(stack, "uninstall", "demo")).rejects.toThrow("not found");
  expect(changes(await ok(deployed.preview()))).toEqual([]);

  // What Helm's hooks left is no obstacle later.
  expect(changes(await ok(stack.with(release(chart, { v: 3 })).up()))).toContain("create ConfigMap/upgraded");
  expect(await uid(stack, "installed")).toBe(before[0]);
});

test.concurrent("adoption with other values is an upgrade, with the upgrade's hooks", async () => {
  const stack = await testStack();
  await runHelm(stack, "install", "demo", chart, "--set=extra=old");
  const result = await ok(stack.with(() => void new helm.v3.Release("demo", { chart, takeOwnership: true })).up());
  expect(changes(result).filter((step) => step.startsWith("create"))).toEqual([
    "create ConfigMap/upgraded",
    "create OnDelete/demo:pre-delete-hooks",
  ]);
  expect((await stack.get("ConfigMap", "settings")).data).toEqual({ v: "1" });
  expect(await records(stack)).toEqual([]);
});

test.concurrent.each(["pending-upgrade", "pending-install", "pending-rollback", "uninstalling"])(
  "a release that is %s is refused",
  async (status) => {
    const stack = await testStack();
    await runHelm(stack, "install", "demo", chart);
    await stack.kubectl(["label", "secret", "sh.helm.release.v1.demo.v1", `status=${status}`, "--overwrite"]);
    expect(await failure(stack.with(release(chart)).up({ adopt: true }))).toContain(
      `${stack.namespace}/demo is ${status}`,
    );
    expect(managers(await stack.get("ConfigMap", "settings"))).toEqual(["helm"]);
  },
);

test.concurrent(
  "an adoption that fails before the records are gone is finished by a plain up, also after --atomic",
  async () => {
    let refusing = true;
    const proxy = await startProxy(testKubeconfig(), ({ method, url }) =>
      refusing && method === "DELETE" && url.includes("sh.helm") ? { status: 403 } : "pass",
    );
    const stack = await testStack({ kubeconfig: proxy.kubeconfig });
    await runHelm(stack, "install", "demo", chart);
    const { data } = await stack.get("Secret", "db");
    await failure(stack.with(release(chart)).up({ adopt: true, atomic: true }));
    refusing = false;
    expect(changes(await ok(stack.with(release(chart)).up()))).toEqual([
      "create OnDelete/demo:pre-delete-hooks",
      "delete Secret/sh.helm.release.v1.demo.v1",
    ]);
    expect((await stack.get("Secret", "db")).data).toEqual(data);
    await proxy.close();
  },
);

test.concurrent(
  "a chart that is handed to Helm can be listed, upgraded, rolled back and uninstalled there",
  async () => {
    const stack = await testStack();
    await ok(stack.with(release(chart, { v: 2, extra: "x" })).up());
    const { generation } = (await stack.get("Deployment", "web")).metadata;
    await ok(stack.with().forget(["Chart/demo"], { toHelm: true }));
    expect(JSON.parse(await runHelm(stack, "list", "-o", "json"))).toMatchObject([
      { name: "demo", status: "deployed", chart: "demo-1.2.3", revision: "1" },
    ]);
    expect(JSON.parse(await runHelm(stack, "get", "values", "demo", "-o", "json"))).toEqual({ v: 2, extra: "x" });
    const settings = await stack.get("ConfigMap", "settings");
    expect([managers(settings), JSON.stringify(settings).includes("keelson")]).toEqual([["helm"], false]);
    expect(changes(await ok(stack.with().destroy()))).toEqual([]);

    await runHelm(stack, "upgrade", "demo", chart, "--set=v=3");
    expect((await stack.get("ConfigMap", "settings")).data).toEqual({ v: "3" });
    expect((await stack.get("Deployment", "web")).metadata.generation).toBeLessThanOrEqual(generation + 1);
    expect((await stack.kubectl(["get", "replicasets", "-o", "name"])).trim().split("\n")).toHaveLength(1);
    await runHelm(stack, "rollback", "demo", "1");
    expect((await stack.get("ConfigMap", "settings")).data).toEqual({ v: "2", extra: "x" });
    await runHelm(stack, "uninstall", "demo");
    expect([await stack.get("ConfigMap", "settings"), await stack.get("Secret", "db")]).toEqual([undefined, undefined]);
    expect(await uid(stack, "deleted")).toBeDefined();
  },
);

test.concurrent("a release goes in and out and in again, with its history and its generated values", async () => {
  const stack = await testStack();
  await runHelm(stack, "install", "demo", chart);
  const { data } = await stack.get("Secret", "db");
  const deployed = stack.with(release(chart, {}, "renamed"));
  await ok(deployed.up({ adopt: true }));
  await ok(deployed.forget([`Chart/${stack.namespace}/demo`], { toHelm: true }));
  expect(JSON.parse(await runHelm(stack, "history", "demo", "-o", "json")).map(({ status }) => status)).toEqual([
    "superseded",
    "deployed",
  ]);
  expect(changes(await ok(deployed.up({ adopt: true }))).filter((step) => step.startsWith("create"))).toEqual([
    "create OnDelete/renamed:pre-delete-hooks",
  ]);
  expect([await records(stack), (await stack.get("Secret", "db")).data]).toEqual([[], data]);
});

test.concurrent("a hand-over that is cut short is finished by the same command", async () => {
  let refusing = false;
  const proxy = await startProxy(testKubeconfig(), ({ method, url }) =>
    refusing && method === "PATCH" && url.includes("deployments") ? { status: 403 } : "pass",
  );
  const stack = await testStack({ kubeconfig: proxy.kubeconfig });
  await ok(stack.with(release(chart)).up());
  refusing = true;
  await failure(stack.with().forget(["Chart/demo"], { toHelm: true }));
  refusing = false;
  await ok(stack.with().forget(["Chart/demo"], { toHelm: true }));
  expect(await runHelm(stack, "get", "manifest", "demo")).toMatch(
    /# Source: demo\/templates\/settings.yaml\napiVersion: v1\nkind: ConfigMap/,
  );
  expect(managers(await stack.get("Deployment", "web"))).toEqual(["helm"]);
  await proxy.close();
});

test.concurrent("only a whole chart is handed over, and never over a release that Helm has", async () => {
  const stack = await testStack();
  await ok(stack.with(release(chart)).up());
  expect(await failure(stack.with().forget(["ConfigMap/settings"], { toHelm: true }))).toContain("just a part of one");
  await runHelm(stack, "install", "demo", chartOf({}));
  expect(await failure(stack.with().forget(["Chart/demo"], { toHelm: true }))).toContain("Helm has a release");
  expect(changes(await ok(stack.with(release(chart)).preview()))).toEqual([]);
});
