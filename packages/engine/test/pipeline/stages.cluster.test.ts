import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { startProxy } from "@test-support/proxy";
import * as k from "keelson";
import { chartOf, crd } from "@test-support/charts";
import { api, broken, history, stateful } from "@test-support/state";
import {
  changes,
  failure,
  limitedUser,
  liveObject,
  ok,
  scratchDirectory,
  testKubeconfig,
  testStack,
  uniqueName,
  workload,
} from "@test-support/stacks";

const service = (name = "web") => new k.Service("web", { metadata: { name }, spec: { ports: [{ port: 80 }] } });
const configMap = (name: string, data = "{}") =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata: ${data}\n`;
const names = ({ pending }: k.Result) =>
  pending.map(({ urn, waitsFor }) => [urn, ...waitsFor].map((one) => one.split("::").at(-1)).join(" < "));
const stages = ({ events }: { events: k.StackEvent[] }) =>
  events.splice(0).filter(({ type }) => type === "plan").length;

/** Deploys in one `up`, and expects an empty plan afterwards. */
async function converges(stack: k.Stack, options: k.RunOptions = {}) {
  const result = await ok(stack.up(options));
  expect(result.pending).toEqual([]);
  expect(result.steps.filter(({ op, outcome }) => op !== "same" && outcome !== "done")).toEqual([]);
  await ok(stack.preview({ expectNoChanges: true, verify: true }));
  return result;
}

const chart = chartOf({
  "templates/a.yaml": configMap("address", '{ip: "{{ .Values.ip }}"}'),
  "templates/b.yaml": `{{ if .Values.extra }}\n${configMap("extra")}{{ end }}`,
});
const charted =
  (name: string, extra = false) =>
  () =>
    void new k.helm.v4.Chart("c", { chart, values: { ip: service(name).spec.clusterIP, extra } });

describe("a value that the server assigns", () => {
  test.concurrent(
    "may be a chart's value: the chart is pending, and comes in a second stage of the same revision",
    async () => {
      const stack = await stateful();
      const run = stack.with(charted("web"));
      const preview = await ok(run.preview());
      expect([changes(preview), names(preview)]).toEqual([["create Service/web"], ["c < web"]]);
      stages(stack);
      expect(changes(await ok(run.up()))).toEqual(["create ConfigMap/address", "create Service/web"]);
      expect(stages(stack)).toBe(2);
      expect((await stack.get("ConfigMap", "address")).data.ip).toBe(
        (await stack.get("Service", "web")).spec.clusterIP,
      );
      expect([changes(await ok(run.up())), stages(stack), (await history(run)).length]).toEqual([[], 1, 1]);
    },
  );

  test.concurrent("may be a name, a namespace, a template's context or a kubeconfig", async () => {
    const stack = await testStack();
    const file = join(scratchDirectory(), "t.yaml.j2");
    writeFileSync(file, configMap("templated", '{ip: "{{ ip }}"}'));
    await converges(
      stack.with(() => {
        const { clusterIP } = service().spec;
        const dashed = clusterIP.apply((ip) => `${stack.name}-${ip.replaceAll(".", "-")}`);
        const namespace = new k.Namespace("ns", { metadata: { name: dashed } });
        new k.ConfigMap("inner", { metadata: { namespace: namespace.metadata.name } });
        new k.yaml.ConfigFile("t", { file, template: "jinja", templateContext: { ip: clusterIP } });
        const provider = new k.Provider("p", {
          kubeconfig: clusterIP.apply(() => testKubeconfig()),
          namespace: stack.namespace,
        });
        new k.ConfigMap("routed", {}, { provider });
      }),
    );
    const { clusterIP } = (await stack.get("Service", "web")).spec;
    expect(await liveObject("ConfigMap", "inner", `${stack.name}-${clusterIP.replaceAll(".", "-")}`)).toBeDefined();
    expect((await stack.get("ConfigMap", "templated")).data.ip).toBe(clusterIP);
    expect(await stack.get("ConfigMap", "routed")).toBeDefined();
  });

  test.concurrent("is not a Namespace's namespace, which is known to be undefined", async () => {
    const stack = await testStack();
    const program = () =>
      void new k.ConfigMap("c", { metadata: { namespace: new k.Namespace(uniqueName("n")).metadata.namespace } });
    expect((await ok(stack.with(program).preview())).pending).toEqual([]);
  });
});

describe("what a pending resource deployed earlier", () => {
  test.concurrent("is not pruned while it is pending, and goes at the end only with consent", async () => {
    const stack = await testStack();
    await ok(stack.with(charted("one", true)).up());
    const next = stack.with(charted("two"));
    expect(changes(await ok(next.preview()))).toEqual(["create Service/two", "delete Service/one"]);
    const asked: string[][] = [];
    const confirm = (steps: k.Step[]) => asked.push(changes({ steps } as k.Result)) < 2;
    expect(await failure(next.up({ confirm }))).toBe("Cancelled. What the earlier stages did stays.");
    expect(asked[1]).toEqual(["delete ConfigMap/extra", "delete Service/one", "update ConfigMap/address"]);
    expect([await stack.get("ConfigMap", "extra"), await stack.get("Service", "one")]).not.toContain(undefined);
    await converges(next);
    expect([await stack.get("ConfigMap", "extra"), await stack.get("Service", "one")]).toEqual([undefined, undefined]);
  });

  test.concurrent("counts against maxDeletes when its stage comes, and being pending is a change", async () => {
    const stack = await testStack();
    await ok(stack.with(charted("one", true)).up());
    expect(await failure(stack.with(charted("two")).up({ maxDeletes: 1 }))).toMatch(/deletes or replaces 2 objects/);
    expect(await stack.get("ConfigMap", "extra")).toBeDefined();
  });

  test.concurrent("is updated under a saved plan, but not deleted", async () => {
    const stack = await testStack();
    const plan = join(scratchDirectory(), "plan.json");
    await ok(stack.with(charted("one", true)).preview({ savePlan: plan }));
    expect(JSON.parse(readFileSync(plan, "utf8")).pending).toHaveLength(1);
    await converges(stack.with(charted("one", true)), { plan });
    await ok(stack.with(charted("two")).preview({ savePlan: plan }));
    expect(await failure(stack.with(charted("two")).up({ plan }))).toMatch(
      /may only create and update[^]*delete ConfigMap \S+\/extra/,
    );
    expect(await stack.get("ConfigMap", "extra")).toBeDefined();
  });

  test.concurrent("can be a target, and is restored by a rollback", async () => {
    const stack = await testStack();
    await ok(stack.with(charted("one", true)).up());
    const before = (await stack.get("ConfigMap", "address")).data.ip;
    const targeted = await ok(stack.with(charted("two")).up({ targets: ["ConfigMap/address"] }));
    expect(changes(targeted)).toEqual(["create Service/two", "update ConfigMap/address"]);
    await ok(stack.with().rollback());
    expect([(await stack.get("ConfigMap", "address")).data.ip, await stack.get("Service", "two")]).toEqual([
      before,
      undefined,
    ]);
  });
});

test.concurrent.each([
  ["a callback", (ip: k.Output<string>, declare: () => unknown) => ip.apply(declare)],
  ["a chart", (ip: k.Output<string>) => new k.helm.v4.Chart("c", { chart, values: { ip } })],
  [
    "a resource of unknown name",
    (ip: k.Output<string>) => new k.ConfigMap("x", { metadata: { name: ip.apply(() => "address") } }),
  ],
])("a target is not pruned while it may have moved into %s that the run leaves pending", async (_, move) => {
  const stack = await testStack();
  const declare = () => void new k.ConfigMap("address", {});
  await ok(stack.with(declare).up());
  const { uid } = (await stack.get("ConfigMap", "address")).metadata;
  const moved = stack.with(() => void move(service().spec.clusterIP, declare));
  expect(await failure(moved.up({ targets: ["ConfigMap/address"] }))).toMatch(/may declare it:.*waits for Service/s);
  await ok(moved.up());
  expect((await stack.get("ConfigMap", "address")).metadata.uid).toBe(uid);
});

describe("a resource inside apply", () => {
  const declareFor = (ip: string, name: string) => new k.ConfigMap(name, { data: { ip } });

  test.concurrent("is in the plan when the input is known", async () => {
    const stack = await testStack();
    const preview = await ok(
      stack.with(() => void service().metadata.apply(({ name }) => declareFor("none", `for-${name}`))).preview(),
    );
    expect([changes(preview), preview.pending]).toEqual([["create ConfigMap/for-web", "create Service/web"], []]);
  });

  test.concurrent(
    "is declared once, held while its callback waits, and pruned when that no longer makes it",
    async () => {
      const stack = await stateful();
      const program = (name: string, wanted: string[]) => () =>
        void service(name).spec.clusterIP.apply((ip) => wanted.map((one) => declareFor(ip, one)));
      await converges(stack.with(program("one", ["a", "b"])));
      const { uid } = (await stack.get("ConfigMap", "a")).metadata;
      const preview = await ok(stack.with(program("two", ["a"])).preview());
      expect([changes(preview), names(preview)]).toEqual([
        ["create Service/two", "delete Service/one"],
        ["apply-1 < web"],
      ]);
      await converges(stack.with(program("two", ["a"])));
      expect([Object.keys(await stack.values()), (await stack.get("ConfigMap", "a")).metadata.uid]).toEqual([
        ["a"],
        uid,
      ]);
    },
  );

  test.concurrent("may be nested, be read by another resource, and be a chart", async () => {
    const stack = await testStack();
    await converges(
      stack.with(() => {
        const web = service();
        const inner = web.metadata.apply((metadata) =>
          web.spec.clusterIP.apply((ip) => declareFor(`${ip} ${metadata.uid}`, "inner")),
        );
        new k.ConfigMap("reader", { data: { uid: (inner as any).metadata.uid } });
        web.spec.apply((spec) => new k.helm.v4.Chart("c", { chart, values: { ip: spec.clusterIP } }));
      }),
    );
    expect((await stack.get("ConfigMap", "reader")).data.uid).toBe(
      (await stack.get("ConfigMap", "inner")).metadata.uid,
    );
    expect(await stack.get("ConfigMap", "address")).toBeDefined();
  });

  test.concurrent("stays if its callback throws", async () => {
    const stack = await testStack();
    await ok(stack.with(() => void service().spec.clusterIP.apply((ip) => declareFor(ip, "a"))).up());
    expect(
      await failure(
        stack.with(() => void service().spec.clusterIP.apply((ip) => declareFor(JSON.parse(ip), "a"))).up(),
      ),
    ).toMatch(/apply\(\) callback/);
    expect(await stack.get("ConfigMap", "a")).toBeDefined();
  });

  test.concurrent("that fails makes an atomic run undo every stage", async () => {
    const stack = await testStack();
    const program = () => void service().spec.clusterIP.apply(() => broken());
    expect((await stack.with(program).up({ atomic: true })).warnings).toEqual(
      expect.arrayContaining([expect.stringMatching(/what it created has been removed/)]),
    );
    expect([await stack.get("Service", "web"), await stack.get("Deployment", "broken")]).toEqual([
      undefined,
      undefined,
    ]);
  });
});

describe("a chart that tests for a kind", () => {
  const widget = (group: string) =>
    `{{ if .Capabilities.APIVersions.Has "${group}/v1/Widget" }}\napiVersion: ${group}/v1\nkind: Widget\nmetadata: {name: w}\n{{ end }}`;

  test.concurrent("sees the CRD of a chart that it depends on", async () => {
    const stack = await testStack();
    const group = `${stack.name}.example.com`;
    const [first, second] = [
      chartOf({ "templates/crd.yaml": crd(group) }),
      chartOf({ "templates/w.yaml": widget(group) }),
    ];
    const program = () =>
      void new k.helm.v4.Chart(
        "second",
        { chart: second },
        { dependsOn: new k.helm.v4.Chart("first", { chart: first }) },
      );
    expect(changes(await converges(stack.with(program)))).toContain("create Widget/w");
  });

  test.concurrent("sees its own crds/", async () => {
    const stack = await testStack();
    const group = `${stack.name}.example.com`;
    const own = chartOf({ "crds/crd.yaml": crd(group), "templates/w.yaml": widget(group) });
    expect(changes(await converges(stack.with(() => void new k.helm.v4.Chart("own", { chart: own }))))).toContain(
      "create Widget/w",
    );
  });
});

describe("a refusal that an earlier step may cure", () => {
  test.concurrent("a Service with a fixed nodePort is renamed with deleteBeforeReplace", async () => {
    const stack = await testStack();
    const named = (name: string, nodePort?: number) => () =>
      void new k.Service(
        "web",
        { metadata: { name }, spec: { type: "NodePort", ports: [{ port: 80, nodePort }] } },
        { deleteBeforeReplace: true },
      );
    await ok(stack.with(named("one")).up());
    const { nodePort } = (await stack.get("Service", "one")).spec.ports[0];
    await converges(stack.with(named("two", nodePort)));
    expect((await stack.get("Service", "two")).spec.ports[0].nodePort).toBe(nodePort);
  });

  test.concurrent(
    "admission judges an object by one that this run corrects; an invalid object still stops the run first",
    async () => {
      const stack = await testStack();
      const { name, namespace } = stack;
      const program = (open: string, guarded?: object) => () => {
        const gate = new k.ConfigMap("gate", { data: { open } });
        if (guarded) new k.Secret("guarded", guarded, { dependsOn: gate });
      };
      await ok(stack.with(program("no")).up());
      const base = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic";
      const resourceRules = [
        {
          apiGroups: [""],
          apiVersions: ["v1"],
          operations: ["CREATE"],
          resources: ["secrets"],
          resourceNames: ["guarded"],
        },
      ];
      const validations = [{ expression: "params.data.open == 'yes'" }];
      await api("POST", `${base}ies`, {
        metadata: { name },
        spec: { paramKind: { apiVersion: "v1", kind: "ConfigMap" }, matchConstraints: { resourceRules }, validations },
      });
      const matchResources = { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } } };
      const paramRef = { name: "gate", namespace, parameterNotFoundAction: "Deny" };
      await api("POST", `${base}ybindings`, {
        metadata: { name },
        spec: { policyName: name, validationActions: ["Deny"], paramRef, matchResources },
      });
      while (!/failed expression/.test((await stack.with(program("no", {})).preview()).errors.join()))
        await new Promise((resolve) => setTimeout(resolve, 200));

      expect(await failure(stack.with(program("yes", { data: { "not a key": "" } })).up())).toMatch(/not a key/);
      expect((await stack.get("ConfigMap", "gate")).data.open).toBe("no");
      await converges(stack.with(program("yes", {})));
    },
  );
});

test.concurrent("a new Namespace comes together with its default ServiceAccount", async () => {
  const stack = await testStack();
  const namespace = uniqueName("new");
  await converges(
    stack.with(() => {
      const dependsOn = new k.Deployment("slow", {
        metadata: { namespace: new k.Namespace(namespace).metadata.name },
        spec: workload("slow"),
      });
      new k.ServiceAccount(
        "default",
        { metadata: { namespace }, imagePullSecrets: [{ name: "registry" }] },
        { dependsOn },
      );
    }),
  );
  expect((await liveObject("ServiceAccount", "default", namespace)).imagePullSecrets).toEqual([{ name: "registry" }]);
});

test.concurrent("a namespace admin deploys a RoleBinding that is declared before its Role", async () => {
  const stack = await stateful();
  await stack.kubectl([
    "create",
    "role",
    "admin",
    "--verb=get,list,watch,create,patch,update,delete",
    "--resource=secrets,configmaps,leases,roles,rolebindings",
  ]);
  await stack.kubectl(["create", "rolebinding", "admin", "--role=admin", `--user=${stack.name}`]);
  const config = new KubeConfig();
  config.loadFromFile(testKubeconfig());
  const kubeconfig = JSON.parse(config.exportConfig());
  kubeconfig.users[0].user.as = stack.name;
  const program = () => {
    new k.RoleBinding("b", {
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "r" },
      subjects: [{ kind: "ServiceAccount", name: "default" }],
    });
    new k.Role("r", { rules: [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get"] }] });
  };
  await converges(stack.with(program, { kubeconfig: JSON.stringify(kubeconfig) }));
  // The option takes client-node's own class too.
  await ok(stack.with(program, { kubeconfig: config }).preview({ expectNoChanges: true }));
});

test.concurrent("preview and up agree on objects in a state namespace that doesn't exist yet", async () => {
  const namespace = uniqueName("state");
  const run = (await testStack({ namespace, stateNamespace: namespace })).with(() => void new k.ConfigMap("c"));
  expect([changes(await ok(run.preview())), changes(await converges(run))]).toEqual([
    ["create ConfigMap/c"],
    ["create ConfigMap/c"],
  ]);
});

test.concurrent("a scale-down that the plan can't know of is checked before its write", async () => {
  const stack = await testStack();
  const volumeClaimTemplates = [
    {
      metadata: { name: "data" },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    },
  ];
  const set = (replicas: () => k.Input<number>) => () => {
    const more = {
      replicas: replicas(),
      serviceName: "db",
      volumeClaimTemplates,
      persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" },
    };
    new k.StatefulSet("db", { spec: workload("db", {}, more) });
  };
  await ok(stack.with(set(() => 2)).up());
  const { diagnostics } = await stack.with(set(() => service().spec.clusterIP.apply(() => 1))).up();
  expect(diagnostics).toContainEqual({
    severity: "error",
    code: "data-loss",
    title: `StatefulSet ${stack.namespace}/db`,
    message: expect.stringMatching(/^Scaling it down would delete these volumes:\n.*data-db-1$/),
    resource: expect.stringMatching(/StatefulSet::db$/),
    location: { file: expect.stringMatching(/stages.cluster.test.ts$/), line: expect.any(Number) },
    hint: "If that data may go, pass --allow-data-loss.",
  });
  expect((await stack.get("StatefulSet", "db")).spec.replicas).toBe(2);
});

test.concurrent("a read that is forbidden until a dependency grants it is asked again", async () => {
  const stack = await testStack();
  const { namespace } = stack;
  await stack.kubectl(["create", "configmap", "theirs", "--from-literal=v=1"]);
  const kubeconfig = await limitedUser(namespace, [
    { apiGroups: ["", "coordination.k8s.io"], resources: ["secrets", "leases"], verbs: ["*"] },
    { apiGroups: ["rbac.authorization.k8s.io"], resources: ["roles", "rolebindings"], verbs: ["*"] },
  ]);
  const program = () => {
    const role = new k.Role("reader", { rules: [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get"] }] });
    const grant = new k.RoleBinding("reader", {
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: role.metadata.name },
      subjects: [{ kind: "Group", name: `system:serviceaccounts:${namespace}` }],
    });
    return { v: k.ConfigMap.get("theirs", "theirs", { dependsOn: grant }).data.v };
  };
  // The authorizer learns of a binding a moment after its write.
  let boundAt = 0;
  const lagging = await startProxy(kubeconfig, ({ method, url }) => {
    if (method !== "GET" && url.includes("/rolebindings") && !url.includes("dryRun")) boundAt = Date.now();
    if (url.includes("/configmaps/theirs") && Date.now() < boundAt + 300) return { status: 403, reason: "Forbidden" };
  });
  const limited = stack.with(program, { kubeconfig: lagging.kubeconfig, stateNamespace: namespace });
  expect((await converges(limited).finally(lagging.close)).outputs).toEqual({ v: "1" });
});

test.concurrent("a Pod that Pod Security refuses is created once the run has relabelled its namespace", async () => {
  const stack = await testStack();
  const name = uniqueName("guarded");
  const program = (level: string, pod: boolean) => () => {
    const labels = { "pod-security.kubernetes.io/enforce": level };
    const namespace = new k.Namespace(name, { metadata: { labels } }).metadata.name;
    if (pod) new k.Pod("web", { metadata: { namespace }, spec: workload("web").template.spec });
  };
  await ok(stack.with(program("restricted", false)).up());
  expect(await failure(stack.with(program("restricted", true)).preview())).toContain("violates PodSecurity");
  await converges(stack.with(program("baseline", true)));
});

test.concurrent("what waits for many objects names only the first few", async () => {
  const stack = await testStack();
  const program = () => {
    const services = Array.from(
      { length: 30 },
      (_, index) => new k.Service(`m${index}`, { spec: { ports: [{ port: 80 }] } }),
    );
    k.all(services.map(({ spec }) => spec.clusterIP)).apply(
      (addresses) => new k.ConfigMap("late", { data: { all: addresses.join() } }),
    );
  };
  const planned = stack.with(program);
  expect((await ok(planned.preview())).pending[0].waitsFor).toHaveLength(30);
  expect(stack.events.find(({ type }) => type === "plan")).toMatchObject({
    pending: [{ note: expect.stringMatching(/m2 and 27 more$/) }],
  });
});
