import { ConfigMap, PersistentVolumeClaim } from "keelson";
import { changes, failure, ok, testStack } from "@test-support/stacks";

const settings = (data: Record<string, string>) => () => void new ConfigMap("app", { data });
const manifest = (data: object, metadata: object = {}) =>
  JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "app", ...metadata }, data });
const flux = (group: string) => ({
  labels: { [`${group}.toolkit.fluxcd.io/name`]: "shop", [`${group}.toolkit.fluxcd.io/namespace`]: "flux" },
});

test.concurrent.each<[string, string[], object, string]>([
  [
    "argocd-controller",
    ["apply", "--server-side"],
    { annotations: { "argocd.argoproj.io/tracking-id": "shop:/ConfigMap:x/app" } },
    "argocd app delete shop --cascade=false",
  ],
  [
    "argocd-application-controller",
    ["apply"],
    { annotations: { "argocd.argoproj.io/tracking-id": "$(x):/" } },
    "argocd app delete NAME",
  ],
  [
    "kustomize-controller",
    ["apply", "--server-side"],
    flux("kustomize"),
    "flux suspend kustomization shop --namespace flux",
  ],
  ["helm-controller", ["create"], flux("helm"), "flux suspend helmrelease shop --namespace flux"],
])("an adoption takes over from %s, and says how to make it let go", async (manager, verb, metadata, remedy) => {
  const stack = await testStack();
  await stack.kubectl(
    [...verb, "--field-manager", manager, "-f", "-"],
    manifest({ a: "1", b: "1", gone: "1" }, metadata),
  );
  expect((await ok(stack.with(settings({ a: "2", b: "1" })).up({ adopt: true }))).warnings).toEqual([
    expect.stringContaining(remedy),
  ]);
  expect(JSON.stringify(await stack.get("ConfigMap", "app"))).not.toMatch(/argocd|flux|gone|-controller/);
  await ok(stack.with(settings({ a: "3" })).up());
  expect((await stack.get("ConfigMap", "app")).data).toEqual({ a: "3" });
});

test.concurrent("the stack's own object is taken over from a restore, which keeps what is not declared", async () => {
  const stack = await testStack();
  const spec = { accessModes: ["ReadWriteOnce"], storageClassName: "", resources: { requests: { storage: "1Gi" } } };
  const program = (data: Record<string, string>) => () => {
    settings(data)();
    new PersistentVolumeClaim("data", { spec }, { skipAwait: true });
  };
  await ok(stack.with(program({ a: "1", b: "1" })).up());
  for (const [kind, name, more] of [
    ["ConfigMap", "app", {}],
    ["PersistentVolumeClaim", "data", { spec: { ...spec, volumeName: "pv-1" } }],
  ] as const) {
    const {
      metadata: { labels, annotations },
      ...object
    } = await stack.get(kind, name);
    await stack.kubectl(["delete", kind, name]);
    await stack.kubectl(
      ["create", "--field-manager=velero-server", "-f", "-"],
      JSON.stringify({ ...object, ...more, metadata: { name, labels, annotations } }),
    );
  }
  expect(await failure(stack.with(program({ a: "2", b: "1" })).up())).toMatch(/managed by velero-server.*--adopt/);
  const adoption = await ok(stack.with(program({ a: "2", b: "1" })).up({ adopt: true }));
  expect([changes(adoption), adoption.warnings]).toEqual([
    ["update ConfigMap/app"],
    [expect.stringContaining("Velero")],
  ]);
  await ok(stack.with(program({ a: "3" })).up());
  expect((await stack.get("ConfigMap", "app")).data).toEqual({ a: "3" });
  expect((await stack.get("PersistentVolumeClaim", "data")).spec.volumeName).toBe("pv-1");
});
