import { objectsOf, scratchFolder } from "../../kinds/test/support/programs";
import { testCluster, testKubeconfig, uniqueName } from "@test-support/sandbox";
import { widgetCrd, widgetSpec } from "../../schema/test/support/objects";
import { runCatalogueCommand } from "./support/catalogue-commands";

const folder = scratchFolder();
const group = `${uniqueName("import")}.example.com`;
const keelson = (...args: string[]) => runCatalogueCommand(...args, "--kubeconfig", testKubeconfig());

beforeAll(async () => {
  const cluster = await testCluster();
  const resource = (await cluster.discovery.find("apiextensions.k8s.io/v1", "CustomResourceDefinition"))!;
  await cluster.create({ resource }, widgetCrd(widgetSpec, "Widget", group));
  while (!(await cluster.discovery.all()).resources.some((served) => served.group === group)) {
    await new Promise((resolve) => setTimeout(resolve, 50));
    cluster.discovery.invalidate();
  }
});

test("explain reads a custom kind from the cluster", async () => {
  const { out } = await keelson("explain", `widgets.${group}.spec`);
  expect(out).toContain("  size  int64  required\n      How many there are.");
  await expect(keelson("explain", "nothings")).rejects.toThrow(/no kind "nothings".*Looked in context/);
});

test("explain takes a built-in kind's release and descriptions from the cluster", async () => {
  const { release, field } = JSON.parse((await keelson("explain", "deploy.spec.selector", "--json")).out);
  expect(await (await testCluster()).discovery.version()).toContain(`${release}.`);
  // The build's own text for this field is that of its type.
  expect(field.description).toMatch(/ReplicaSets/);
});

test("a class imported from the cluster declares an object that the server accepts", async () => {
  await keelson("import", "crd", "--from-cluster", group, "--out", folder);
  const [widget] = objectsOf('import { Widget } from "./index"; new Widget("w", { spec: { size: 2 } });', folder);
  const cluster = await testCluster();
  const resource = (await cluster.discovery.find(widget.apiVersion, widget.kind))!;
  const created = await cluster.create({ resource, namespace: "default" }, widget, { dryRun: true });
  expect(created.spec).toEqual({ size: 2, mode: "Safe" });
  await expect(keelson("import", "crd", "no.such.group", "--out", folder)).rejects.toThrow(
    "no CRD with the name or group",
  );
});
