import { writeFileSync } from "node:fs";
import path from "node:path";
import { ClusterApplication, interpolate, secret } from "keelson";
import { startSandbox } from "keelson/testing";
import { crd } from "@test-support/charts";
import {
  changes,
  createNamespace,
  failure,
  kubectl,
  limitedUser,
  liveObject,
  ok,
  scratchDirectory,
  testCluster,
  testKubeconfig,
  testStack,
  uniqueName,
} from "@test-support/stacks";

const configMap = (name, data = "{k: v}") =>
  `---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata: ${data}\n`;

/** A program with one application, whose `waitUntilData` is its output. */
const application = (defaultNamespace, args) => () => ({
  data: new ClusterApplication("app", { defaultNamespace, yamlContent: configMap("a"), ...args }).waitUntilData,
});

test.concurrent("Normal refuses what exists, and Apply updates it and deletes only what it created", async () => {
  const stack = await testStack();
  await stack.kubectl(["create", "configmap", "a", "--from-literal=k=old"]);
  const yamlContent = configMap("a") + configMap("b");
  expect(await failure(stack.with(application(stack.namespace, { yamlContent })).up())).toContain("already exists");
  const program = application(stack.namespace, { yamlContent, creationMode: "Apply" });
  await ok(stack.with(program).up());
  expect(changes(await ok(stack.with(program).preview({ verify: true })))).toEqual([]);
  await ok(stack.with().destroy());
  expect((await stack.get("ConfigMap", "a")).data).toEqual({ k: "v" });
  expect(await stack.get("ConfigMap", "b")).toBeUndefined();
});

test.concurrent(
  "the namespace is created and kept, and with defaultNamespaceDeletion deleted whoever made it",
  async () => {
    const stack = await testStack();
    const name = uniqueName("app");
    await ok(stack.with(application(name, {})).up());
    await ok(stack.with().destroy());
    await kubectl(["label", "namespace", name, "team=a"]);

    const program = application(name, { defaultNamespaceDeletion: true });
    await ok(stack.with(program).up());
    expect(changes(await ok(stack.with(program).up()))).toEqual([]);
    expect((await liveObject("Namespace", name)).metadata.labels.team).toBe("a");
    await kubectl(["create", "configmap", "theirs", "-n", name]);
    expect(await failure(stack.with().destroy())).toContain(`ConfigMap ${name}/theirs`);
    await ok(stack.with().destroy({ allowDataLoss: true }));
    expect(await liveObject("Namespace", name)).toBeUndefined();
  },
);

test.concurrent("a system namespace is never deleted", async () => {
  const stack = await testStack();
  const name = uniqueName("cm");
  await ok(
    stack.with(application("kube-public", { yamlContent: configMap(name), defaultNamespaceDeletion: true })).up(),
  );
  expect(changes(await ok(stack.with().destroy()))).toEqual([`delete ConfigMap/${name}`]);
});

test.concurrent.each(["owner", "other"])(
  "a namespace and an admin role go with the last stack, if the %s leaves first",
  async (first) => {
    const stacks = [await testStack(), await testStack()];
    const name = uniqueName("shared");
    const program = ({ name: own }) =>
      application(name, {
        yamlContent: configMap(own),
        defaultNamespaceDeletion: true,
        rolePolicy: "EnsureAdminRoleAndBinding",
      });
    const roles = () => kubectl(["get", "roles,rolebindings", "-n", name, "-o", "name"]);
    for (const stack of stacks) await ok(stack.with(program(stack)).up());
    for (const stack of stacks)
      expect(changes(await ok(stack.with(program(stack)).preview({ verify: true })))).toEqual([]);

    const [leaving, staying] = first === "owner" ? stacks : stacks.toReversed();
    await ok(leaving.with().destroy());
    expect((await roles()).match(/keelson:application-admin:/g)).toHaveLength(2);
    expect(changes(await ok(staying.with(program(staying)).preview()))).toEqual([]);
    const last = await ok(staying.with().destroy());
    expect(
      last.steps
        .filter(({ retained }) => !retained)
        .map(({ kind }) => kind)
        .sort(),
    ).toEqual(["ConfigMap", "Namespace", "Role", "RoleBinding"]);
    expect(await liveObject("Namespace", name)).toBeUndefined();
  },
);

test.concurrent("two stacks that create one namespace at the same moment both succeed", async () => {
  const stacks = [await testStack(), await testStack()];
  const name = uniqueName("raced");
  const program = ({ name: own }) => application(name, { yamlContent: configMap(own) });
  const confirm = async () => (await ok(stacks[1].with(program(stacks[1])).up())).ok;
  await ok(stacks[0].with(program(stacks[0])).up({ confirm }));
  expect(Object.values((await liveObject("Namespace", name)).metadata.annotations).join()).toContain(stacks[0].name);
});

test.concurrent("the Delete stage applies its YAML once the code is gone, and keeps its secrets masked", async () => {
  const stack = await testStack();
  const name = uniqueName("late");
  const program = () =>
    application(name, {
      stage: "Delete",
      yamlContent: interpolate`${configMap("note", "")}  k: ${secret("hunter2hunter2")}`,
    })();
  expect(changes(await ok(stack.with(program).up()))).toEqual(["create OnDelete/app:on-delete"]);
  expect(changes(await ok(stack.with(program).preview()))).toEqual([]);
  expect(await liveObject("Namespace", name)).toBeUndefined();

  const result = await ok(stack.with().up({ maxDeletes: 1 }));
  expect(changes(result)).toEqual([
    "create ConfigMap/note",
    `create Namespace/${name}`,
    "delete OnDelete/app:on-delete",
  ]);
  const { data, metadata } = await liveObject("ConfigMap", "note", name);
  expect([data, metadata.annotations]).toEqual([{ k: "hunter2hunter2" }, undefined]);
  expect(JSON.stringify([result, stack.events])).not.toContain("hunter2");
});

test.concurrent("the Delete stage refuses what exists, and finishes an attempt that failed", async () => {
  const stack = await testStack();
  const waitUntil = [
    { kind: "ConfigMap", name: "go", jsonPath: "$.data", operator: "NotEmpty", stage: "Delete", timeout: 0.2 },
  ];
  await ok(stack.with(application(stack.namespace, { stage: "Delete", waitUntil })).up());
  await stack.kubectl(["create", "configmap", "a"]);
  expect(await failure(stack.with().destroy())).toContain("but that exists");
  await stack.kubectl(["delete", "configmap", "a"]);
  expect(await failure(stack.with().destroy())).toContain("the object doesn't exist");
  await stack.kubectl(["create", "configmap", "go", "--from-literal=a=b"]);
  await ok(stack.with().destroy());
  expect(await stack.get("ConfigMap", "a")).toBeDefined();
});

test.concurrent("what the Delete stage applies doesn't hold up the deletion of its namespace", async () => {
  const stack = await testStack();
  const name = uniqueName("late");
  await ok(stack.with(application(name, { stage: "Delete", defaultNamespaceDeletion: true })).up());
  await ok(stack.with().destroy());
  expect(await liveObject("Namespace", name)).toBeUndefined();
});

test.concurrent("waitUntil waits for any object, and its matches are known once nothing changes", async () => {
  const stack = await testStack({
    onEvent: (event) => {
      if (event.type === "message" && event.message.includes("Waiting for $.data.k of ConfigMap late"))
        void stack.kubectl(["create", "configmap", "late", "--from-literal=k=here"]);
    },
  });
  const on = (name, jsonPath, operator, more = {}) => ({ kind: "ConfigMap", name, jsonPath, operator, ...more });
  const program = application(stack.namespace, {
    waitUntil: [
      on("late", "$.data.k", "Equals", { value: "here" }),
      on("a", "{.data}", "Equals", { value: '{ "k": "v" }', valueType: "Json", apiVersion: "v1" }),
      on("a", "$.data.*", "Equals", { value: ["v"], valueType: "Json", firstMatch: false }),
      on("a", "$.data.k", "NotEquals", { value: "w" }),
      on("none", "$.data", "Empty"),
      on("default", "$.status.phase", "NotEmpty", { kind: "Namespace" }),
      on("a", "$.metadata.name", "Empty", { stage: "Delete" }),
    ],
  });
  const data = ["here", { k: "v" }, ["v"], "v", null, "Active"];
  expect((await ok(stack.with(program).preview())).outputs).toEqual({ data: "[unknown]" });
  expect((await ok(stack.with(program).up())).outputs).toEqual({ data });
  expect((await ok(stack.with(program).preview())).outputs).toEqual({ data });
  await ok(stack.with().destroy());
});

test.concurrent("a timeout shows the last value seen, unless it is a Secret's", async () => {
  const stack = await testStack();
  await stack.kubectl(["create", "secret", "generic", "s", "--from-literal=k=hunter2"]);
  const waiting = (kind, name, operator = "Equals") =>
    stack
      .with(
        application(stack.namespace, {
          waitUntil: [{ kind, name, jsonPath: "$.data.k", operator, value: "w", timeout: 0.2 }],
        }),
      )
      .up();
  expect(await failure(waiting("ConfigMap", "a"))).toContain(
    '$.data.k of ConfigMap a to equal "w"; the last value seen was "v"',
  );
  expect(await failure(waiting("Secret", "s"))).toContain("the last value seen was [secret]");
  expect((await ok(waiting("Secret", "s", "NotEmpty"))).outputs).toEqual({ data: ["[secret]"] });
});

test.concurrent("Strict finds mistakes before any write, and Basic leaves them to the server", async () => {
  const stack = await testStack();
  const condition = { kind: "ConfigMap", name: "a", jsonPath: "$.data", operator: "NotEmpty" };
  const invalid = configMap("a") + configMap("b").replace("\ndata:", "\ndta:");
  for (const [args, message] of [
    [{ yamlContent: invalid }, "dta"],
    [{ yamlContent: invalid, stage: "Delete" }, "dta"],
    [{ waitUntil: [{ ...condition, jsonPath: "$.[" }] }, "is not a JSONPath"],
    [{ waitUntil: [{ ...condition, kind: "ConfigMop" }] }, "doesn't serve ConfigMop"],
    [{ waitUntil: [{ ...condition, kind: "ConfigMop", stage: "Delete" }] }, "doesn't serve ConfigMop"],
  ] as const) {
    expect(await failure(stack.with(application(stack.namespace, args)).up())).toContain(message);
    await ok(stack.with(application(stack.namespace, { ...args, validationMode: "Basic" })).preview());
  }
  expect(await stack.get("ConfigMap", "a")).toBeUndefined();
  expect(
    await failure(stack.with(application(stack.namespace, { yamlContent: invalid, validationMode: "Basic" })).up()),
  ).toContain("dta");
});

test.concurrent("clusterId names a context or a cluster, and an unknown one is an error", async () => {
  const [stack, namespace, { target }] = await Promise.all([testStack(), createNamespace(), testCluster()]);
  expect(await failure(stack.with(application(namespace, { clusterId: "nowhere" })).up())).toContain("nowhere");
  await ok(stack.with(application(namespace, { clusterId: target.context })).up());
  expect(changes(await ok(stack.with(application(namespace, { clusterId: target.cluster })).preview()))).toEqual([]);
  expect(await liveObject("ConfigMap", "a", namespace)).toBeDefined();
});

/** One kubeconfig with a context for each of these, and a cluster called `<context>-cluster`. The first is current. */
async function joinedKubeconfig(files: Record<string, string>) {
  const joined: any = { apiVersion: "v1", kind: "Config", clusters: [], users: [], contexts: [] };
  for (const [name, kubeconfig] of Object.entries(files)) {
    const { clusters, users } = JSON.parse(
      await kubectl(["config", "view", "--flatten", "--minify", "-ojson"], { kubeconfig }),
    );
    joined.clusters.push({ ...clusters[0], name: `${name}-cluster` });
    joined.users.push({ ...users[0], name });
    joined.contexts.push({ name, context: { cluster: `${name}-cluster`, user: name } });
    joined["current-context"] ??= name;
  }
  const file = path.join(scratchDirectory(), "kubeconfig");
  writeFileSync(file, JSON.stringify(joined));
  return file;
}

test.concurrent("clusterId deploys to a second cluster, and deletes there", async () => {
  const second = await startSandbox({ version: process.env.KEELSON_TEST_KUBE_VERSION || undefined });
  try {
    const stack = await testStack({
      kubeconfig: await joinedKubeconfig({ near: testKubeconfig(), far: second.kubeconfig }),
    });
    const there = () =>
      kubectl(["get", "configmap/a", "-n", stack.namespace, "--ignore-not-found", "-oname"], {
        kubeconfig: second.kubeconfig,
      });
    const on = (clusterId) => stack.with(application(stack.namespace, { clusterId }));
    await ok(on("far").up());
    expect([await there(), await stack.get("ConfigMap", "a")]).toEqual([
      expect.stringContaining("configmap/a"),
      undefined,
    ]);
    expect(changes(await ok(on("far-cluster").preview()))).toEqual([]);
    await ok(on("far").destroy());
    expect(await there()).toBe("");
  } finally {
    await second.stop();
  }
});

test.concurrent("a user who may not read their namespace deploys and deletes applications in it", async () => {
  const namespace = uniqueName("own");
  const rules = [
    { apiGroups: ["", "coordination.k8s.io"], resources: ["configmaps", "secrets", "leases"], verbs: ["*"] },
  ];
  const stack = await testStack({ namespace, kubeconfig: await limitedUser(namespace, rules) });
  const program = () => {
    new ClusterApplication("now", { defaultNamespace: namespace, yamlContent: configMap("now") });
    new ClusterApplication("last", { defaultNamespace: namespace, yamlContent: configMap("last"), stage: "Delete" });
  };
  await ok(stack.with(program).up());
  await ok(stack.with().destroy());
  expect(await stack.kubectl(["get", "configmaps", "now", "last", "--ignore-not-found", "-o", "name"])).toBe(
    "configmap/last\n",
  );
});

test.concurrent("a condition may be about a kind that the application itself defines", async () => {
  const stack = await testStack();
  const group = `${uniqueName("g")}.example.com`;
  const widget = { apiVersion: `${group}/v1`, kind: "Widget" };
  const program = application(stack.namespace, {
    yamlContent: `${crd(group)}---\n${JSON.stringify({ ...widget, metadata: { name: "w" } })}`,
    waitUntil: [
      { ...widget, name: "w", jsonPath: "$.metadata.generation", operator: "Equals", value: "1" },
      { ...widget, name: "w", jsonPath: "$.metadata", operator: "Empty", stage: "Delete" },
    ],
  });
  expect((await ok(stack.with(program).up())).outputs).toEqual({ data: [1] });
  await ok(stack.with().destroy());
});
