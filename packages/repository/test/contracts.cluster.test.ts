import { api, limitedUser, until } from "@test-support/state";
import { allChanges, map, read, repository } from "@test-support/repository";

test.concurrent("an output that is read can't go, unless its readers let go in the same run", async () => {
  const repo = await repository({
    source: `outputs.x = "1"; outputs.unread = "1"; ${map("s")}`,
    reader: map("r", read("source", "x")),
  });
  await repo.succeeds("up", "--all");
  expect(await repo.fails("destroy", "stacks/source", "--yes")).toMatch(
    /rely on this stack:\s+NS\/reader\/default: the output x/,
  );
  repo.edit({ source: `outputs.x = "2"; ${map("s")}` });
  await repo.succeeds("up", "stacks/source");
  expect((await repo.succeeds("status", "stacks/reader")).warnings).toEqual([
    expect.stringContaining("older value of x than source/default"),
  ]);

  repo.edit({ source: map("s") });
  expect(await repo.fails("up", "stacks/source")).toContain("NS/reader/default: the output x");
  await repo.fails("up", "--all");
  repo.edit({ reader: map("r") });
  await repo.succeeds("up", "--all");
  await repo.succeeds("destroy", "stacks/source", "--yes");
});

test.concurrent(
  "a class that other stacks name, and a namespace that they are in, are pruned after they have let go",
  async () => {
    const pod = (
      more: string,
    ) => `new k.Deployment("web", { spec: { selector: { matchLabels: { a: "b" } }, template: { metadata: { labels: { a: "b" } },
    spec: { ${more} terminationGracePeriodSeconds: 0, containers: [{ name: "a", image: "localhost/busybox:1" }] } } } });`;
    const platform = (name: string) =>
      `new k.PriorityClass("NS-${name}", { value: 5 }); new k.Namespace("NS-${name}"); ${map("p")}`;
    const app = (name: string) =>
      `${pod(`priorityClassName: "NS-${name}",`)} new k.ConfigMap("inner", { metadata: { namespace: "NS-${name}" } });`;
    const repo = await repository({ platform: platform("old"), app: app("old") });
    await repo.succeeds("up", "--all");
    repo.edit({ platform: platform("new") });
    expect(await repo.fails("up", "stacks/platform", "--yes")).toContain("NS/app/default: PriorityClass NS-old");
    repo.edit({ app: app("new") });
    const { code, out, err } = await repo.keelson("up", "--all", "--yes");
    expect([code, err]).toEqual([0, ""]);
    expect(out).toMatch(/PriorityClass \S+-new created.*Deployment \S+ updated.*PriorityClass \S+-old deleted/s);
    expect(allChanges(await repo.succeeds("preview", "--all"))).toEqual([]);
  },
);

test.concurrent(
  "a user who may read no Secret lists stacks, sees their status and reads their plain outputs",
  async () => {
    const repo = await repository({
      source: `outputs.x = "1"; outputs.key = k.secret("hunter2hunter2"); ${map("s")} new k.Secret("s");`,
    });
    await repo.succeeds("up", "--all");
    const viewer = [
      "--kubeconfig",
      await limitedUser(repo.namespace, [
        { apiGroups: [""], resources: ["configmaps"], verbs: ["get", "list", "watch"] },
      ]),
    ];
    expect((await repo.json("stacks", ...viewer)).stacks).toMatchObject([{ name: "source", objects: 2, revision: 1 }]);
    const [status] = (await repo.succeeds("status", "--all", ...viewer)).stacks;
    expect(status.steps.map(({ kind, health }) => `${kind} ${health.state}`)).toEqual([
      "ConfigMap ready",
      "Secret unknown",
    ]);
    expect((await repo.succeeds("output", "stacks/source", ...viewer)).outputs).toEqual({ x: "1", key: "[secret]" });
    expect(await repo.fails("output", "stacks/source", "--show-secrets", ...viewer)).toContain(
      "needs get on the stack's Secrets",
    );
  },
);

test.concurrent("destroy --expired takes the stacks of one environment in an order that works", async () => {
  const inner = (name: string) => `new k.ConfigMap("${name}", { metadata: { namespace: "NS-pr" } });`;
  const repo = await repository({
    a: 'new k.Namespace("NS-pr");',
    b: `outputs.x = "1"; ${inner("b")}`,
    c: map("c", read("b", "x")),
  });
  await repo.succeeds("up", "--all", "--ttl", "0.001s");
  const { stacks } = await until(async () => {
    const listed = await repo.json("stacks", "--state-namespace", repo.namespace);
    return (
      listed.stacks.every(({ expired }) => expired) &&
      repo.succeeds("destroy", "--expired", "--state-namespace", repo.namespace, "--yes")
    );
  });
  expect(stacks.map(({ name }) => name)).toEqual(["c", "b", "a"]);
});

test.concurrent("a reader needs no Secret of its source, unless it reads a secret output", async () => {
  const reading = (output: string) =>
    `new k.Secret("r", { stringData: { value: new k.StackReference("source", { stateNamespace: "NS" }).requireOutput("${output}") } });`;
  const repo = await repository(
    { source: 'outputs.x = "1"; outputs.key = k.secret("hunter2hunter2");', reader: reading("x") },
    { "stacks/reader/keelson.yaml": "stateNamespace: NS-team\nnamespace: NS-team" },
  );
  await repo.succeeds("up", "stacks/source");
  const team = `${repo.namespace}-team`;
  // The team may not write ConfigMaps, and so has no summary of its own.
  const user = [
    "--kubeconfig",
    await limitedUser(team, [
      { apiGroups: ["", "coordination.k8s.io"], resources: ["secrets", "leases"], verbs: ["*"] },
    ]),
  ];
  const rbac = `/apis/rbac.authorization.k8s.io/v1/namespaces/${repo.namespace}`;
  await api("POST", `${rbac}/roles`, {
    metadata: { name: "outputs" },
    rules: [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get"] }],
  });
  const subjects = [{ kind: "Group", name: `system:serviceaccounts:${team}` }];
  await api("POST", `${rbac}/rolebindings`, {
    metadata: { name: "outputs" },
    subjects,
    roleRef: { kind: "Role", name: "outputs" },
  });

  expect((await repo.succeeds("up", "stacks/reader", ...user)).warnings).toEqual([expect.stringContaining("summary")]);
  expect((await repo.get("Secret", "r", team)).data.value).toBe(btoa("1"));
  repo.edit({ reader: reading("key") });
  expect(await repo.fails("up", "stacks/reader", ...user)).toContain(
    "It reads key of source/default, which only those who may read",
  );
  await repo.succeeds("destroy", "stacks/reader", "--yes", ...user);
});
