import { CronJob, Deployment, type Result, Secret } from "keelson";
import {
  IMAGE,
  NO_WAIT,
  changes,
  customKind,
  declare,
  deploy,
  expectSettled,
  failure,
  idleDeployment,
  jobSpec,
  ok,
  other,
  testStack,
  workload,
} from "@test-support/objects";

const additions = ({ steps }: Result) =>
  steps.flatMap(({ additions = [] }) => additions.map(({ path, manager }) => `${manager} ${path}`)).sort();

test.concurrent("what people add is listed with its author, stays, and goes on request", async () => {
  const stack = await testStack();
  const program = () => {
    new Deployment("web", { spec: workload("web", { env: [{ name: "A", value: "1" }] }, { replicas: 0 }) });
    new CronJob("nightly", { spec: { schedule: "0 0 1 1 *", jobTemplate: { spec: jobSpec() } } });
    new Secret("db", { stringData: { user: "shop" } });
  };
  await ok(stack.with(program).up(NO_WAIT));
  const containers = [
    { name: "web", securityContext: { privileged: true } },
    { name: "debug", image: IMAGE },
  ];
  await stack.kubectl(["set", "env", "deployment/web", "DEBUG=1"]);
  await stack.kubectl([
    "patch",
    "deployment/web",
    "-p",
    JSON.stringify({ spec: { template: { spec: { containers } } } }),
  ]);
  await stack.kubectl(["rollout", "restart", "deployment/web"]);
  await other(stack, "kubectl-edit").patch("CronJob", "nightly", { spec: { suspend: true } });
  await other(stack, "kubectl-edit").patch("Secret", "db", { stringData: { extra: "by-hand-secret" } });
  await other(stack, "some-operator").patch("Deployment", "web", { metadata: { annotations: { seen: "yes" } } });

  const expected = [
    "kubectl-edit data.extra",
    "kubectl-edit spec.suspend",
    "kubectl-patch spec.template.spec.containers[debug]",
    "kubectl-patch spec.template.spec.containers[web].securityContext.privileged",
    "kubectl-set spec.template.spec.containers[web].env[DEBUG]",
  ];
  const status = await stack.with(program).status();
  expect(additions(status)).toEqual(expected);
  expect(status.steps.flatMap((step) => step.additions ?? [])[0]!.time).toMatch(/^\d{4}-/);
  expect(JSON.stringify(status)).not.toMatch(new RegExp(`by-hand-secret|${btoa("by-hand-secret")}`));
  const kept = await ok(stack.with(program).up({ ...NO_WAIT, expectNoChanges: true }));
  expect([changes(kept), additions(kept)]).toEqual([[], expected]);

  const removed = await ok(stack.with(program).up({ ...NO_WAIT, removeAdditions: true }));
  expect(changes(removed)).toEqual(["update CronJob/nightly", "update Deployment/web", "update Secret/db"]);
  const { metadata, spec } = await stack.get("Deployment", "web");
  expect(spec.template.spec.containers).toEqual([expect.objectContaining({ env: [{ name: "A", value: "1" }] })]);
  expect(spec.template.spec.containers[0].securityContext?.privileged).toBeUndefined();
  expect([metadata.annotations.seen, Object.keys(spec.template.metadata.annotations)]).toEqual([
    "yes",
    ["kubectl.kubernetes.io/restartedAt"],
  ]);
  expect((await stack.get("CronJob", "nightly")).spec.suspend).toBe(false);
  expect(Object.keys((await stack.get("Secret", "db")).data)).toEqual(["user"]);
  expect(additions(await ok(stack.with(program).preview()))).toEqual([]);
  await expectSettled(stack, program);
});

async function withPools(options?: object) {
  const stack = await testStack();
  const { definition, instance, kind } = customKind();
  const program = (pools: object[]) => () => void [declare(definition), declare(instance("one", { pools }), options)];
  await ok(stack.with(program([{ name: "a", cpu: "1000m" }])).up());
  const write = (pools: object[]) => other(stack, "operator").patch(kind, "one", { spec: { pools } });
  return { stack, program, write, pools: async () => (await stack.get(kind, "one")).spec.pools };
}

test.concurrent("a value that a controller has only respelt is no conflict, and another value is", async () => {
  const { stack, program, write } = await withPools();
  await write([{ name: "a", cpu: "1" }]);
  await deploy(stack, program([{ name: "a", cpu: "1000m" }]), []);
  await write([{ name: "a", cpu: "2" }]);
  expect(await failure(stack.with(program([{ name: "a", cpu: "1000m" }])).up())).toContain("operator");
});

test.concurrent("ignoreChanges on a part of an atomic list keeps that part while the rest updates", async () => {
  const { stack, program, write, pools } = await withPools({ ignoreChanges: ["spec.pools[*].cpu"] });
  await write([{ name: "a", cpu: "4" }]);
  await deploy(stack, program([{ name: "a", cpu: "1000m", zone: "b" }]));
  expect(await pools()).toEqual([{ name: "a", cpu: "4", zone: "b" }]);
});

test.concurrent("a field that the manifest leaves blank is an addition once a person sets it", async () => {
  const stack = await testStack();
  const program = () => void declare(idleDeployment({}, { hostPID: null }));
  await deploy(stack, program);
  await other(stack, "kubectl-edit").patch("Deployment", "web", { spec: { template: { spec: { hostPID: true } } } });
  expect(additions(await ok(stack.with(program).preview()))).toEqual(["kubectl-edit spec.template.spec.hostPID"]);
  await deploy(stack, program, ["update Deployment/web"], { ...NO_WAIT, removeAdditions: true });
  expect((await stack.get("Deployment", "web")).spec.template.spec.hostPID).toBeUndefined();
});

test.concurrent("additions are removed beside an edit in an atomic list, whose fields exclude each other", async () => {
  const stack = await testStack();
  const metrics = (target: object) => [{ type: "Resource", resource: { name: "cpu", target } }];
  const declared = metrics({ type: "AverageValue", averageValue: "1" });
  const spec = {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
    maxReplicas: 3,
    metrics: declared,
  };
  const kind = "HorizontalPodAutoscaler";
  const program = () => void declare({ apiVersion: "autoscaling/v2", kind, metadata: { name: "web" }, spec });
  await deploy(stack, program);
  const edit = { minReplicas: 2, metrics: metrics({ type: "Utilization", averageUtilization: 50 }) };
  await other(stack, "kubectl-edit").patch(kind, "web", { spec: edit });
  await deploy(stack, program, [`update ${kind}/web`], { ...NO_WAIT, removeAdditions: true });
  expect((await stack.get(kind, "web")).spec).toEqual({ ...spec, minReplicas: 1 });
});
