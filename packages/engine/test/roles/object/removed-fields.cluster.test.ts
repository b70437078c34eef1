import { CronJob, Deployment, DeploymentPatch, Service } from "keelson";
import { changes, ok, stateful, workload } from "@test-support/state";

function spec(pod = {}) {
  const { selector, template } = workload("web");
  return { replicas: 0, selector, template: { ...template, spec: { ...template.spec, ...pod } } };
}

const web = (pod?: object) => () => void new Deployment("web", { spec: spec(pod) });
const accountIn = async (stack) => (await stack.get("Deployment", "web")).spec.template.spec.serviceAccountName;

test.concurrent.each([
  [{ serviceAccountName: "admin" }, {}, undefined],
  [{ serviceAccountName: "admin" }, { serviceAccountName: "" }, undefined],
  [{ serviceAccountName: "admin" }, { serviceAccountName: "app" }, "app"],
  [{ serviceAccountName: "admin" }, { serviceAccount: "app" }, "app"],
  [{ serviceAccount: "admin" }, {}, undefined],
  [{ serviceAccount: "admin" }, { serviceAccount: "app" }, "app"],
  [{ serviceAccount: "admin", serviceAccountName: "admin" }, {}, undefined],
])("the service account follows the program from %j to %j", async (before, after, account) => {
  const stack = await stateful();
  await ok(stack.with(web(before)).up());
  const { steps } = await ok(stack.with(web(after)).up());
  expect(steps[0].changes).toContainEqual({
    path: "spec.template.spec.serviceAccountName",
    before: "admin",
    after: account,
  });
  expect(await accountIn(stack)).toBe(account);
  expect(changes(await ok(stack.with(web(after)).preview({ verify: true })))).toEqual([]);
  await ok(stack.with().rollback());
  expect(await accountIn(stack)).toBe("admin");
});

test.concurrent("an adoption drops an account that the program doesn't declare, and a hand edit stays", async () => {
  const stack = await stateful();
  const manifest = {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    spec: spec({ serviceAccountName: "admin" }),
  };
  await stack.kubectl(["apply", "-f", "-"], JSON.stringify(manifest));
  await ok(stack.with(web()).up({ adopt: true }));
  expect(await accountIn(stack)).toBeUndefined();
  await stack.kubectl(["set", "serviceaccount", "deploy/web", "by-hand"]);
  await ok(stack.with(web({ hostname: "changed" })).up());
  expect(await accountIn(stack)).toBe("by-hand");
  await ok(stack.with(web({ hostname: "changed" })).up({ removeAdditions: true }));
  expect(await accountIn(stack)).toBeUndefined();
});

test.concurrent("a patch takes its account with it, and so does a CronJob's template", async () => {
  const stack = await stateful();
  const program = (pod?: object) => () => {
    web()();
    if (pod) new DeploymentPatch("account", { metadata: { name: "web" }, spec: { template: { spec: pod } } });
    const { template } = spec({ restartPolicy: "Never", ...pod });
    new CronJob("nightly", { spec: { schedule: "0 0 1 1 *", jobTemplate: { spec: { template } } } });
  };
  await ok(stack.with(program({ serviceAccountName: "admin" })).up());
  expect(await accountIn(stack)).toBe("admin");
  await ok(stack.with(program()).up());
  expect(await accountIn(stack)).toBeUndefined();
  expect(
    (await stack.get("CronJob", "nightly")).spec.jobTemplate.spec.template.spec.serviceAccountName,
  ).toBeUndefined();
});

test.concurrent("a Service that is no longer headless is replaced", async () => {
  const stack = await stateful();
  const service = (clusterIP?: string) =>
    stack.with(() => void new Service("web", { spec: { clusterIP, ports: [{ port: 80 }] } }));
  await ok(service("None").up());
  expect(changes(await ok(service().up()))).toEqual(["replace Service/web"]);
  expect((await stack.get("Service", "web")).spec.clusterIP).toMatch(/^\d/);
});
