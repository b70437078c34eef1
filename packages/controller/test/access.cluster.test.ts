import { readdirSync } from "node:fs";
import { connect } from "@keelson/cluster";
import { ClusterRoleBinding, ConfigMap, Provider } from "keelson";
import {
  REPAIR,
  api,
  bindDeployer,
  createNamespace,
  grant,
  liveObject,
  maps,
  ok,
  other,
  proxy,
  reconciled,
  scratchDirectory,
  until,
} from "./support";

const edit = (namespace: string, name: string) =>
  other({ namespace }, "kubectl-edit").patch("ConfigMap", name, { data: { value: "x" } });
const valueOf = async (namespace: string, name: string) => (await liveObject("ConfigMap", name, namespace))?.data.value;

test.concurrent(
  "by itself the controller may read no Secret and write no object, and all else goes as the stack's account",
  async () => {
    const stack = await reconciled();
    const { namespace } = stack;
    const cluster = await connect({ kubeconfig: stack.kubeconfig });
    const core = `/api/v1/namespaces/${namespace}`;
    for (const [method, path] of [
      ["GET", `${core}/secrets`],
      ["GET", stack.headPath],
      ["POST", `${core}/configmaps`],
      ["POST", `${core}/serviceaccounts/deployer/token`],
      ["DELETE", stack.leasePath],
    ] as const)
      await expect(cluster.request({ method, path, body: method === "POST" ? {} : undefined })).rejects.toMatchObject({
        status: 403,
      });
    cluster.close();

    await ok(stack.with(maps({ a: "1" })).up());
    await edit(namespace, "a");
    const route = await proxy(undefined, stack.kubeconfig);
    await (await stack.start(route.kubeconfig)).says(/Repaired/);
    const users = new Set(route.requests.map(({ headers }) => headers["impersonate-user"]));
    expect(users).toEqual(new Set([undefined, `system:serviceaccount:${namespace}:deployer`]));
    const own = route.requests.filter(({ headers }) => !headers["impersonate-user"]).map(({ url }) => url);
    expect(
      own.filter(
        (url) =>
          !/^\/(apis?|version)$|\/leases(\/keelson-controller-leader.*)?$|configmaps\?.*keelson%2Freconcile/.test(url),
      ),
    ).toEqual([]);
  },
);

test.concurrent("what the account may not write is not repaired, and the rest is", async () => {
  const [stack, elsewhere] = [await reconciled(), await createNamespace()];
  const { namespace } = stack;
  const program = () => (
    maps({ a: "1", b: "1" })(),
    void new ConfigMap("far", { metadata: { namespace: elsewhere }, data: { value: "1" } })
  );
  await ok(stack.with(program).up());
  await Promise.all([edit(namespace, "a"), edit(namespace, "b"), edit(elsewhere, "far")]);
  const controller = await stack.start();
  await controller.says(/NotRepaired: ConfigMap \S+far .*can't be checked.*deployer.* cannot get/);
  await controller.says(/NotWatched: .*deployer.* cannot list/);
  await until(async () => (await stack.values()).b === "1");

  await bindDeployer(namespace, "view", elsewhere);
  await edit(namespace, "a");
  await controller.says(/RepairFailed: ConfigMap \S+far .*(may not|cannot) patch/);
  await until(async () => (await stack.values()).a === "1");
  expect(await valueOf(elsewhere, "far")).toBe("x");
  expect((await api("GET", `/api/v1/namespaces/${elsewhere}/events`)).items).toEqual([]);

  await bindDeployer(namespace, "edit", elsewhere);
  await until(async () => (await valueOf(elsewhere, "far")) === "1");
});

test.concurrent("whoever writes the state gains no right that the account lacks", async () => {
  const stack = await reconciled();
  const { namespace, owner } = stack;
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" };
  // The state says that the stack has a binding which is not there, as forged state would.
  await ok(
    stack
      .with(() => void new ClusterRoleBinding(namespace, { roleRef, subjects: [{ kind: "User", name: "nobody" }] }))
      .up(),
  );
  await other(stack).delete("ClusterRoleBinding", namespace);
  const rules = [
    { apiGroups: ["rbac.authorization.k8s.io"], resources: ["clusterrolebindings"], verbs: ["get", "list", "watch"] },
  ];
  const reader = {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRole",
    metadata: { name: namespace },
    rules,
  };
  const binding = {
    ...reader,
    kind: "ClusterRoleBinding",
    rules: undefined,
    metadata: { name: `${namespace}-reader` },
    roleRef: { ...roleRef, name: namespace },
    subjects: [{ kind: "ServiceAccount", name: "deployer", namespace }],
  };
  await grant([reader, binding], `${namespace}:deployer`, {
    verb: "get",
    group: "rbac.authorization.k8s.io",
    resource: "clusterrolebindings",
  });
  const controller = await stack.start();
  await controller.says(/RepairFailed: ClusterRoleBinding .*(may not|cannot) (create|patch)/);
  expect(await liveObject("ClusterRoleBinding", namespace)).toBeUndefined();

  // An account of another namespace can't be named, in the summary or in the inventory.
  const path = `/api/v1/namespaces/${namespace}/configmaps/${owner.stateName}`;
  const summary = JSON.parse((await api("GET", path)).data["summary.json"]);
  const reconcile = { ...REPAIR, serviceAccount: "../kube-system:default" };
  await stack.tamper({ content: JSON.stringify({ ...(await stack.inventory()), reconcile }) });
  await api("PATCH", path, { data: { "summary.json": JSON.stringify({ ...summary, reconcile }) } });
  await controller.says(/LeftAlone: .*summary, is damaged/);
});

test.concurrent("a summary can't opt a stack in, change its mode, or speak for another namespace", async () => {
  const [stack, victim] = await Promise.all([reconciled({ mode: "report" }), reconciled()]);
  await Promise.all([stack, victim].map((one) => ok(one.with(maps({ a: "1" })).up())));
  const pathOf = ({ namespace, owner }) => `/api/v1/namespaces/${namespace}/configmaps/${owner.stateName}`;
  const { data } = await api("GET", pathOf(stack));
  await api("PATCH", pathOf(stack), { data: { "summary.json": data["summary.json"].replace('"report"', '"repair"') } });
  const {
    metadata: { name, labels, annotations },
    ...copy
  } = await api("GET", pathOf(victim));
  await other(stack).create({ ...copy, metadata: { name, labels, annotations } });
  await Promise.all([edit(stack.namespace, "a"), edit(victim.namespace, "a")]);
  const controller = await stack.start();
  await controller.says(/LeftAlone: Its summary and its inventory differ/);
  expect([await controller.metric("keelson_controller_stacks"), await stack.values(), await victim.values()]).toEqual([
    1,
    { a: "x" },
    { a: "x" },
  ]);
});

test.concurrent.each([
  ["the controller may not act as", { serviceAccounts: ["another"] }, /cannot impersonate/],
  ["may not read the state", { role: "view" }, /deployer.* cannot get resource "secrets"/],
])("an account that %s is reported on the summary", async (_, options, cause) => {
  const stack = await reconciled({}, options);
  await ok(stack.with(maps({ a: "1" })).up());
  const controller = await stack.start();
  expect(await controller.says(/LeftAlone/)).toMatch(cause);
  expect(await controller.metric("keelson_stack_left_alone", 'reason="forbidden"')).toBe(1);
  expect(await until(async () => (await stack.events())[0])).toBe("LeftAlone ConfigMap/summary");
});

test.concurrent("a file that the state names is neither written nor deleted", async () => {
  const [stack, folder] = [await reconciled(), scratchDirectory()];
  const program = () => (
    maps({ a: "1" })(),
    void new ConfigMap("file", {}, { provider: new Provider("files", { renderYamlToDirectory: folder }) })
  );
  await ok(stack.with(program).up({ ttl: "1h" }));
  const files = () => readdirSync(folder, { recursive: true });
  const before = files();
  await stack.expire();
  const controller = await stack.start();
  await controller.says(/NotDestroyed: .*touches no files/);
  expect([files(), await stack.values()]).toEqual([before, { a: "1" }]);
});
