import { IMAGE, changes, failure, ok, testStack } from "@test-support/stacks";
import { release, withHooks, yamlOf } from "@test-support/helm";

/** It says the same thing twice: in its command for a real kubelet, and in annotations for the simulated one. */
function job(name: string, events: string, code: string) {
  const annotations = { "sandbox.keelson/exit-code": code, "sandbox.keelson/logs": `${name} ends with ${code}` };
  const container = { name, image: IMAGE, command: ["sh", "-c", `echo ${name} ends with ${code}; exit ${code}`] };
  const template = { metadata: { annotations }, spec: { restartPolicy: "Never", containers: [container] } };
  return yamlOf({
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name, annotations: { "helm.sh/hook": events } },
    spec: { backoffLimit: 0, template },
  });
}

test("hooks run as containers, and one that fails stops the upgrade with its log", async () => {
  const stack = await testStack();
  const chart = withHooks(
    job("migrate", "pre-install,pre-upgrade", "{{ .Values.code }}"),
    job("backup", "pre-delete", "0"),
  );
  await ok(stack.with(release(chart, { v: 1, code: 0 })).up());
  expect((await stack.get("Job", "migrate")).status.succeeded).toBe(1);
  expect(await failure(stack.with(release(chart, { v: 2, code: 3 })).up())).toContain("migrate ends with 3");
  expect((await stack.get("ConfigMap", "settings")).data.v).toBe("1");
  expect(changes(await ok(stack.with().destroy()))).toEqual([
    "create Job/backup",
    "delete ConfigMap/settings",
    "delete Job/migrate",
  ]);
  expect(await stack.kubectl(["get", "jobs,pods", "-o", "name"])).toBe("");
});
