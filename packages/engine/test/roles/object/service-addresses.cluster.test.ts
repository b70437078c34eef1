import { declare, deploy, ok, other, testKubeconfig, testStack, uniqueName } from "@test-support/objects";
import { startProxy } from "@test-support/proxy";

const service = (spec: object, metadata: object = {}) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name: "web", ...metadata },
  spec: { ports: [{ port: 80 }], ...spec },
});
const onNodePort = (nodePort?: number, metadata?: object) =>
  service({ type: "NodePort", ports: [{ port: 80, nodePort }] }, metadata);
const program =
  (...manifests: object[]) =>
  () =>
    manifests.forEach((one) => declare(one));

/** The errors of a run that must be refused before its first write. */
async function refusal(stack, ...manifests: object[]) {
  const first = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "first" } };
  const { errors, steps } = await stack.with(program(first, ...manifests)).up({ skipAwait: true });
  expect(steps.filter(({ outcome }) => outcome === "done" || outcome === "failed")).toEqual([]);
  return errors.join("\n");
}

test.concurrent("a node port outside the cluster's range is refused before the first write", async () => {
  const stack = await testStack();
  const outside = "nodePort 8080 is outside the range 30000-32767";
  expect(await refusal(stack, onNodePort(8080))).toContain(outside);
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: uniqueName("new") } };
  expect(await refusal(stack, namespace, onNodePort(8080, { namespace: namespace.metadata.name }))).toContain(outside);
  await deploy(stack, program(onNodePort()));
  expect(await refusal(stack, onNodePort(8080))).toContain(outside);
  expect(await stack.get("Service", "keelson-port-range")).toBeUndefined();
});

test.concurrent("a preview sends only dry runs, and warns of an unusual node port", async () => {
  const stack = await testStack();
  const writes: string[] = [];
  const proxy = await startProxy(testKubeconfig(), ({ method, url }) => {
    if (method !== "GET" && url.includes("/services") && !url.includes("dryRun")) writes.push(url);
  });
  const preview = stack.with(program(onNodePort(8080)), { kubeconfig: proxy.kubeconfig }).preview();
  expect((await ok(preview).finally(proxy.close)).diagnostics).toContainEqual(
    expect.objectContaining({ code: "unverified", message: expect.stringContaining("nodePort 8080") }),
  );
  expect(writes).toEqual([]);
});

test.concurrent("an address that someone else's Service has is refused before the first write", async () => {
  const stack = await testStack();
  const { clusterIP } = (await other(stack).create(service({}, { name: "theirs" }))).spec;
  expect(await refusal(stack, service({ clusterIP }))).toContain(`belongs to Service ${stack.namespace}/theirs`);
  expect(await refusal(stack, service({ clusterIP: "192.0.2.1" }))).toContain("192.0.2.1");
});

test.concurrent("a Service with a fixed address is renamed once the old one may go first", async () => {
  const stack = await testStack();
  await deploy(stack, program(service({}, { name: "old" })));
  const { clusterIP } = (await stack.get("Service", "old")).spec;
  expect(await refusal(stack, service({ clusterIP }))).toContain("deleteBeforeReplace");
  await deploy(stack, () => declare(service({ clusterIP }), { deleteBeforeReplace: true }), [
    "create Service/web",
    "delete Service/old",
  ]);
  expect((await stack.get("Service", "web")).spec.clusterIP).toBe(clusterIP);
});
