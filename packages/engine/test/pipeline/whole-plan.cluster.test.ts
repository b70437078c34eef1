import path from "node:path";
import { ConfigMap, PersistentVolumeClaim, Service, helm, secret } from "keelson";
import { broken, changes, failure, history, ok, scratchDirectory, stateful } from "@test-support/state";
import { project } from "@test-support/project";

const exporting =
  (url: unknown, more = () => {}) =>
  () => {
    new ConfigMap("flags", {});
    more();
    return { url };
  };

test.concurrent("a changed output is a change: it is shown, confirmed, recorded and kept by a later undo", async () => {
  const stack = await stateful();
  await ok(stack.with(exporting("a")).up());
  const next = stack.with(exporting("b"));
  expect((await ok(next.preview())).outputChanges).toEqual([{ path: "outputs.url", before: "a", after: "b" }]);
  expect(await failure(next.up({ expectNoChanges: true }))).toContain("Changes were found");
  expect(await failure(next.up({ confirm: () => false }))).toContain("Cancelled");
  await ok(next.up());
  await ok(next.up({ expectNoChanges: true }));
  expect(await history(next)).toEqual(["1 ok", "2 ok"]);
  await failure(stack.with(exporting("c", broken)).up({ atomic: true }));
  expect((await next.outputs()).outputs).toEqual({ url: "b" });
  expect((await ok(next.rollback(1))).outputChanges).toEqual([{ path: "outputs.url", before: "b", after: "a" }]);
});

test.concurrent("an output that becomes a secret stays one through an undo, and its change is masked", async () => {
  const stack = await stateful();
  await ok(stack.with(exporting("first-value")).up());
  await ok(stack.with(exporting(secret("first-value"))).up());
  const result = await stack.with(exporting(secret("second-value"), broken)).up({ atomic: true });
  expect(JSON.stringify([result, await stack.with().outputs()])).not.toMatch(/(first|second)-value/);
});

test.concurrent("a saved plan holds the outputs, but for those that were unknown", async () => {
  const [stack, plan] = [await stateful(), path.join(scratchDirectory(), "plan.json")];
  const program = (url) => () => {
    const service = new Service("web", { spec: { ports: [{ port: 80 }] } });
    return { url, ip: service.spec.clusterIP, metadata: service.metadata };
  };
  await ok(stack.with(program("a")).preview({ savePlan: plan }));
  expect(await failure(stack.with(program("b")).up({ plan }))).toContain("outputs have changed");
  await ok(stack.with(program("a")).up({ plan }));
  await stack.kubectl([
    "patch",
    "svc",
    "web",
    "--subresource=status",
    "-p",
    '{"status":{"conditions":[{"type":"Seen","status":"True","reason":"Seen","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}',
  ]);
  await ok(stack.with(program("a")).preview({ expectNoChanges: true }));
});

test.concurrent("each format of a plan shows a changed output", async () => {
  const { name, namespace, with: stack } = await stateful();
  const { keelson } = project({
    "stack.ts": `import { run } from "keelson"; run({ name: "${name}", outputs: { url: "zzz" } });`,
  });
  await ok(stack(() => ({ url: "qqq" })).up());
  const where = ["--kubeconfig", process.env.KEELSON_TEST_CLUSTER, "--state-namespace", namespace, "-n", namespace];
  for (const format of [[], ["--format", "markdown"], ["--format", "html"]]) {
    const { out, code } = await keelson("preview", ...where, ...format, "--expect-no-changes");
    expect([code, out]).toEqual([2, expect.stringMatching(/qqq.*zzz/s)]);
    expect(out).not.toContain("No changes");
  }
  expect((await keelson("up", ...where)).out).toContain("1 output changed");
  expect((await keelson("revisions", ...where)).out).toMatch(/^2 .*1 output changed/m);
});

test.concurrent("dropping protect is a change", async () => {
  const stack = await stateful();
  const program = (protect) => stack.with(() => void new ConfigMap("flags", {}, { protect }));
  await ok(program(true).up());
  const { steps } = await ok(program(false).up());
  expect(steps).toMatchObject([
    { op: "update", outcome: "done", changes: [{ path: "(option) protect", before: true, after: false }] },
  ]);
  await ok(program(false).up({ expectNoChanges: true }));
});

const CLAIM = { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } };

test.concurrent.each([
  ["a callback", (_, ip) => ip.apply(() => new PersistentVolumeClaim("data", CLAIM))],
  [
    "a chart that is renamed too",
    (name, ip) => {
      const { folder } = project({
        "chart/Chart.yaml": "{ apiVersion: v2, name: data, version: 1.0.0 }",
        "chart/templates/claim.yaml": JSON.stringify(
          { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data" }, ...CLAIM },
          null,
          1,
        ),
      });
      new helm.v4.Chart(name, { chart: `${folder}/chart`, name: "data", values: { ip } });
    },
  ],
])("renaming the Service that %s waits for doesn't show its claim as deleted", async (_, declare) => {
  const stack = await stateful();
  const program = (name) =>
    stack.with(() => void declare(name, new Service(name, { spec: { ports: [{ port: 80 }] } }).spec.clusterIP));
  await ok(program("old").up());
  const { uid } = (await stack.get("PersistentVolumeClaim", "data")).metadata;
  expect(changes(await ok(program("new").preview()))).toEqual(["create Service/new", "delete Service/old"]);
  await ok(program("new").up());
  expect((await stack.get("PersistentVolumeClaim", "data")).metadata.uid).toBe(uid);
});
