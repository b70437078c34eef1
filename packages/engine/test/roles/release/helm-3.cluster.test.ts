import { chartOf, release, runHelm, yamlOf } from "@test-support/helm";
import { deploy, testStack, useHelm, workload } from "@test-support/objects";
import "./moving-releases";
import "./rendering";
import "./takeover";

beforeAll(() => useHelm(3), 600_000);

test("a release that repeats a variable and a port, which only Helm 3 installs, is taken over without a restart", async () => {
  const stack = await testStack();
  const env = ["1", "2"].map((value) => ({ name: "A", value }));
  const ports = ["http", "metrics"].map((name) => ({ name, containerPort: 80 }));
  const spec = workload("web", { env, ports }, { replicas: 0 });
  const chart = chartOf({
    "templates/web.yaml": yamlOf({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec }),
  });
  await runHelm(stack, "install", "demo", chart);
  const before = await stack.get("Deployment", "web");
  await deploy(stack, release(chart), undefined, { adopt: true });
  expect((await stack.get("Deployment", "web")).spec).toEqual(before.spec);
});
