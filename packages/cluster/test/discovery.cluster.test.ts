import { kubectl, testCluster, uniqueName } from "@test-support/sandbox";
import { afterTest, proxied, until } from "./connections";

test("any number of look-ups costs two requests", async () => {
  const { cluster, proxy } = await proxied();
  expect(proxy.requests).toEqual([]);
  const found = await Promise.all([
    cluster.discovery.find("apps/v1", "Deployment"),
    cluster.discovery.find("v1", "Namespace"),
    cluster.discovery.findAnyVersion("autoscaling", "HorizontalPodAutoscaler"),
  ]);
  expect(found).toMatchObject([
    { group: "apps", plural: "deployments", namespaced: true, shortNames: ["deploy"] },
    { group: "", namespaced: false },
    { apiVersion: "autoscaling/v2" },
  ]);
  expect(proxy.requests.map(({ url }) => url).sort()).toEqual(["/api", "/apis"]);
});

test("what the server doesn't serve is undefined", async () => {
  const { discovery } = await testCluster();
  expect(await discovery.find("apps/v1", "Nothing")).toBeUndefined();
  expect(await discovery.find("apps/v9", "Deployment")).toBeUndefined();
  expect(await discovery.find("../x", "Deployment")).toBeUndefined();
  expect(await discovery.findAnyVersion("nothing.example", "Nothing")).toBeUndefined();
  expect(await discovery.findAnyVersion("", "Nothing")).toBeUndefined();
});

test("an old server is asked group by group, and a group that can't be listed is never taken for absent", async () => {
  const { cluster } = await proxied(({ url, headers }) => {
    headers.accept = "application/json";
    if (url === "/apis/batch/v1") return { status: 403 };
  });
  const { discovery } = cluster;
  expect(await discovery.find("apps/v1", "Deployment")).toEqual({
    ...(await (await testCluster()).discovery.find("apps/v1", "Deployment")),
    subresources: undefined,
  });
  await expect(discovery.find("batch/v1", "Job")).rejects.toMatchObject({ status: 403 });
  await expect(discovery.findAnyVersion("batch", "Job")).rejects.toMatchObject({ status: 403 });
  expect((await discovery.all()).unreachable).toContain("batch/v1");
});

test("a stale group is unreachable, and the others are unaffected", async () => {
  const accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
  const body = await (await testCluster()).request<any>({ method: "GET", path: "/apis", headers: { accept } });
  // A real APIService without a backend would block namespace deletion for every other test.
  body.items.push({ metadata: { name: "down.example" }, versions: [{ version: "v1", freshness: "Stale" }] });
  const { discovery } = (await proxied(({ url }) => (url === "/apis" ? { status: 200, body } : "pass"))).cluster;
  await expect(discovery.find("down.example/v1", "Thing")).rejects.toThrow("APIService v1.down.example");
  await expect(discovery.findAnyVersion("down.example", "Thing")).rejects.toMatchObject({ status: 503 });
  expect((await discovery.all()).unreachable).toContain("down.example/v1");
  expect(await discovery.find("apps/v1", "Deployment")).toBeDefined();
});

test("a new CRD is found once the cache is invalidated", async () => {
  const [{ discovery }, group] = [await testCluster(), `${uniqueName("g")}.example`];
  expect(await discovery.find(`${group}/v1`, "Thing")).toBeUndefined();
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
  const spec = { group, scope: "Cluster", names: { kind: "Thing", plural: "things" }, versions };
  const input = JSON.stringify({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `things.${group}` },
    spec,
  });
  await kubectl(["create", "-f", "-"], { input });
  afterTest(() => kubectl(["delete", "--wait=false", "-f", "-"], { input }));
  await until(() => {
    discovery.invalidate();
    return discovery.find(`${group}/v1`, "Thing");
  });
  expect(await discovery.findAnyVersion(group, "Thing")).toMatchObject({ plural: "things" });
});
