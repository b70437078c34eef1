import { execSync } from "node:child_process";
import { gunzipSync } from "node:zlib";
import { decodeDocument } from "../../../engine/src/state/encoding";
import { ConfigMap, Deployment, GeneratedSecret, Job, PersistentVolumeClaim, Pod, Secret, interpolate } from "keelson";
import { chartOf } from "../../../sources/test/support/charts";
import { writes } from "../recovery/support";
import {
  NO_WAIT,
  api,
  changes,
  claimSpec,
  customKind,
  declare,
  deploy,
  failure,
  jobSpec,
  limitedUser,
} from "./support";
import {
  type TestStack,
  ok,
  other,
  ownerReference,
  stateful,
  template,
  testKubeconfig,
  testStack,
  workload,
} from "./support";

describe("a generated value", () => {
  const BY_HAND = "set-by-hand-1234";
  const valueOf = async (stack: TestStack, name = "db", key = "password") =>
    atob((await stack.get("Secret", name)).data[key]);
  const setByHand = (stack: TestStack) =>
    other(stack, "kubectl-edit").patch("Secret", "db", { data: { password: btoa(BY_HAND) } });
  const program =
    ({ version = "1", rotation = undefined as string | undefined, failing = false } = {}) =>
    () => {
      const keys = { password: { rotation }, token: {} };
      const { password } = new GeneratedSecret("db", { keys, stringData: { version } }).stringData;
      new Secret("url", { stringData: { url: interpolate`postgres://shop:${password}@db` } });
      if (failing) new Job("job", { spec: jobSpec("false", { "exit-code": "1" }) });
      return { password };
    };
  const withoutProgram = (stack: TestStack) => stack.with(undefined, { program: undefined });

  test.concurrent("survives a failed atomic run and a rollback, also where it is copied", async () => {
    const stack = await testStack();
    await ok(stack.with(program()).up());
    await setByHand(stack);
    const expectKept = async () => {
      expect([await valueOf(stack), await valueOf(stack, "url", "url")]).toEqual([
        BY_HAND,
        `postgres://shop:${BY_HAND}@db`,
      ]);
      expect((await withoutProgram(stack).outputs({ showSecrets: true })).outputs).toEqual({ password: BY_HAND });
    };
    await failure(stack.with(program({ failing: true })).up({ atomic: true }));
    await expectKept();
    await ok(stack.with(program({ version: "2" })).up());
    await ok(withoutProgram(stack).rollback(1));
    await expectKept();
    expect(await valueOf(stack, "db", "version")).toBe("1");
    expect(JSON.stringify(stack.events)).not.toContain(BY_HAND);
  });

  test.concurrent.each([true, false])(
    "survives a rollback to a revision of release 0.1 (program: %s)",
    async (known) => {
      const stack = await stateful();
      await ok(stack.with(program()).up());
      for (const suffix of ["", "-r1"]) {
        const { data } = await api("GET", stack.headPath + suffix);
        const stored = decodeDocument(gunzipSync(Buffer.from(data.content, "base64")), "nodes");
        await stack.tamper(
          { content: JSON.stringify(stored, (key, value) => (key === "generated" ? undefined : value)) },
          suffix,
        );
      }
      await setByHand(stack);
      await ok((known ? stack.with(program()) : withoutProgram(stack)).rollback(1));
      expect(await valueOf(stack)).toBe(BY_HAND);
    },
  );

  test.concurrent("survives a change by hand while the run waits for its confirmation", async () => {
    const stack = await testStack();
    await ok(stack.with(program()).up());
    const confirm = () => setByHand(stack).then(() => true);
    expect(await failure(stack.with(program({ version: "2" })).up({ confirm }))).toContain("changed during this run");
    expect(await valueOf(stack)).toBe(BY_HAND);
  });

  test.concurrent("survives --replace, which says so, also if the run dies half way", async () => {
    const stack = await stateful();
    await ok(stack.with(program()).up());
    const [before, replace] = [await valueOf(stack), ["Secret/db"]];
    const { warnings, steps } = await ok(stack.with(program()).up({ replace }));
    expect([warnings.join(), steps[0].note]).toEqual([
      expect.stringContaining("rotation"),
      expect.stringContaining("values stay"),
    ]);
    await stack.killed(
      (via) => stack.with(program(), via).up({ replace }),
      (request) => writes(request, "/secrets/db"),
    );
    expect(await stack.get("Secret", "db")).toBeUndefined();
    await ok(stack.with(program()).up());
    expect(await valueOf(stack)).toBe(before);
  });

  test.concurrent("is made anew whenever its rotation changes, and only then", async () => {
    const stack = await testStack();
    const seen: string[] = [];
    const up = async (rotation?: string) => (
      await deploy(stack, program({ rotation })),
      seen.push(await valueOf(stack))
    );
    await up();
    const token = await valueOf(stack, "db", "token");
    await up("a");
    await up("a");
    await up("b");
    await ok(withoutProgram(stack).rollback());
    await up("b");
    await other(stack, "kubectl").patch("Secret", "db", { metadata: { annotations: { "keelson/rotation": null } } });
    await up("b");
    await up();
    expect(seen.map((value) => seen.indexOf(value))).toEqual([0, 1, 1, 3, 3, 3, 3]);
    expect([await valueOf(stack, "db", "token"), await valueOf(stack, "url", "url")]).toEqual([
      token,
      expect.stringContaining(seen[3]),
    ]);
  });

  test.concurrent("is kept by an adoption, whatever its rotation", async () => {
    const stack = await testStack();
    await other(stack, "kubectl").create({
      kind: "Secret",
      metadata: { name: "db" },
      data: { password: btoa(BY_HAND) },
    });
    await deploy(stack, program({ rotation: "a" }), undefined, { adopt: true });
    expect(await valueOf(stack)).toBe(BY_HAND);
  });
});

describe("--target", () => {
  const targets = ["Deployment/web"];
  const program =
    ({ a = "1", b = "1", script = "true" } = {}) =>
    () => {
      const envFrom = [
        { configMapRef: { name: new ConfigMap("a", { data: { a } }).metadata.name } },
        { secretRef: { name: new Secret("b", { stringData: { b } }).metadata.name } },
      ];
      const dependsOn = new Job("migrate", { spec: jobSpec(script, script === "false" ? { "exit-code": "1" } : {}) });
      new Deployment("web", { spec: workload("web", { envFrom }, { replicas: 0 }) }, { dependsOn });
    };

  test.concurrent("restarts pods only for config that is really deployed", async () => {
    const stack = await testStack();
    const up = async (settings = {}, only?: string[]) =>
      changes(await ok(stack.with(program(settings)).up({ targets: only })));
    await up();
    await other(stack, "kubectl").patch("ConfigMap", "a", { data: { added: "x" } });
    await other(stack, "kubectl").patch("Secret", "b", { data: { added: "eA==" } });
    expect([await up({}, targets), await up()]).toEqual([[], []]);
    await other(stack, "kubectl").patch("ConfigMap", "a", { data: { a: "edited" } });
    expect([await up({}, targets), await up()]).toEqual([[], ["update ConfigMap/a"]]);
    expect(await up({ a: "2" }, targets)).toEqual([]);
    expect(await up({ a: "2" }, ["ConfigMap/a"])).toEqual(["update ConfigMap/a"]);
    expect([await up({ a: "2" }, targets), await up({ a: "2" })]).toEqual([["update Deployment/web"], []]);
  });

  test.concurrent("refuses to leave out what the target waits for, even if the target is unchanged", async () => {
    const stack = await testStack();
    const up = (settings = {}) => stack.with(program(settings)).up({ targets });
    await ok(stack.with(program()).up());
    await ok(up());
    expect(await failure(up({ script: "exit 0", a: "2" }))).toMatch(/it has changed\nAdd --target Job\/\S+\/migrate$/);
    await failure(stack.with(program({ script: "false" })).up());
    expect(await failure(up({ script: "false" }))).toMatch(/migrate: .* waits for it, and it has failed/);
  });
});

describe("empty and null values in a custom resource", () => {
  const integers = (...names: string[]) => Object.fromEntries(names.map((name) => [name, { type: "integer" }]));
  const budget = { type: "object", properties: integers("min", "max") };
  const item = { type: "object", required: ["id"], properties: { id: { type: "string" }, budget } };
  const { definition, instance, kind } = customKind({
    properties: {
      budget,
      size: { type: "integer" },
      nullable: { ...budget, nullable: true },
      nested: { type: "object", properties: { budget } },
      map: { type: "object", additionalProperties: { type: "string" } },
      keyed: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"], items: item },
      set: { type: "array", "x-kubernetes-list-type": "set", items: { type: "string" } },
      atomic: { type: "array", items: budget },
      fixed: { type: "string", "x-kubernetes-validations": [{ rule: "self == oldSelf", message: "no" }] },
      either: { ...budget, maxProperties: 1 },
    },
  });
  beforeAll(async () => {
    await other({ namespace: "default" }).create(definition);
    await other({ namespace: "default" }).create(instance("bystander"));
  });
  const thing = (spec: object, options?: object) => () => void declare(instance("t", spec), options);
  const one = { min: 1 };

  test.concurrent.each<[object, object, object?]>([
    [{ budget: one }, { budget: {} }],
    [
      { budget: one, size: 1 },
      { budget: {}, size: 2 },
    ],
    [{ budget: one }, {}],
    [{ budget: one, size: 1 }, { budget: null, size: 1 }, { size: 1 }],
    [{ budget: one }, { budget: { min: null } }, { budget: {} }],
    [{ size: null, budget: {} }, { size: null, budget: one }, { budget: one }],
    [{ nullable: one }, { nullable: {} }],
    [{ nullable: one }, { nullable: null }],
    [{ nested: { budget: one } }, { nested: { budget: {} } }],
    [{ nested: { budget: one } }, { nested: {} }],
    [{ map: { "a.b/c": "1" } }, { map: {} }],
    [{ map: { "a.b/c": "1" } }, { map: { "a.b/c": null } }, { map: {} }],
    [{ free: { a: one } }, { free: { a: {} } }],
    [{ free: { a: 1 } }, { free: { a: null } }],
    [{ keyed: [{ id: "a" }] }, { keyed: [] }],
    [{ keyed: [{ id: "a" }, { id: "b", budget: one }] }, { keyed: [{ id: "b", budget: {} }] }],
    [{ set: ["a"] }, { set: [] }],
    [{ atomic: [one] }, { atomic: [{ min: null }] }, { atomic: [{}] }],
  ])("%j to %j is an ordinary update", async (before, after, stored = after) => {
    const stack = await testStack();
    await deploy(stack, thing(before));
    await deploy(stack, thing(after), [`update ${kind}/t`]);
    expect((await stack.get(kind, "t")).spec).toEqual(stored);
  });

  test.concurrent("emptying keeps what someone else has set, and works in an adoption", async () => {
    const stack = await testStack();
    await other(stack, "kubectl").create(instance("t", { budget: one, nested: { budget: one } }));
    await other(stack, "operator").patch(kind, "t", { spec: { budget: { max: 2 } } });
    await deploy(stack, thing({ budget: {}, nested: {} }), undefined, { adopt: true });
    expect((await stack.get(kind, "t")).spec).toEqual({ budget: { max: 2 }, nested: {} });
  });

  test.concurrent("--replace is advised only where it helps", async () => {
    const stack = await testStack();
    await deploy(stack, thing({ fixed: "a" }));
    await other(stack, "operator").patch(kind, "t", { spec: { either: { max: 1 } } });
    const refusal = (spec: object, options?: object) => failure(stack.with(thing(spec, options)).preview());
    expect(await refusal({ fixed: "b" })).toMatch(/operator delete what it stands for, pass --replace/);
    expect(await refusal({ fixed: "b" }, { protect: true })).not.toContain("--replace");
    expect(await refusal({ fixed: "a", either: one })).toMatch(/fields that others have set[^-]*$/);
    expect(await refusal({ fixed: "a", either: { min: 1, max: 1 } })).not.toContain("--replace");
  });
});

test.concurrent("adding a container to a Pod advises --replace, which then works", async () => {
  const stack = await testStack();
  const pod =
    (...names: string[]) =>
    () => {
      const { spec } = template();
      new Pod("p", { spec: { ...spec, containers: names.map((name) => ({ ...spec.containers[0], name })) } });
    };
  await ok(stack.with(pod("a")).up());
  expect(await failure(stack.with(pod("a", "b")).up())).toContain(`--replace Pod/${stack.namespace}/p`);
  await ok(stack.with(pod("a", "b")).up({ replace: ["Pod/p"] }));
});

test.concurrent("the printed command drops the record of the adopted release, and of no other", async () => {
  const [stack, namesake] = [await testStack(), await testStack()];
  const shell = (line: string) => execSync(line, { env: { ...process.env, KUBECONFIG: testKubeconfig() } }).toString();
  const chart = chartOf({ "templates/a.yaml": "{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } }" });
  for (const { namespace } of [stack, namesake]) shell(`helm install web ${chart} --namespace ${namespace}`);
  const { warnings } = await ok(stack.with(() => void new ConfigMap("a")).up({ adopt: true }));
  shell(/kubectl .*/.exec(warnings[0])![0]);
  expect([stack, namesake].map(({ namespace }) => shell(`helm list --short --namespace ${namespace}`))).toEqual([
    "",
    "web\n",
  ]);
});

describe("a guard that may not look", () => {
  const verbs = ["get", "list", "create", "update", "patch", "delete"];
  const limited = async (stack: TestStack, rules: { apiGroups: string[]; resources: string[] }[]) => {
    const own = [{ apiGroups: ["", "coordination.k8s.io"], resources: ["secrets", "leases", "configmaps"] }, ...rules];
    const kubeconfig = await limitedUser(
      stack.namespace,
      own.map((rule) => ({ ...rule, verbs })),
    );
    return (program?: () => unknown) => stack.with(program, { kubeconfig });
  };

  test.concurrent("refuses where a claim may be at stake, and otherwise says so", async () => {
    const stack = await testStack();
    const { definition, instance, kind } = customKind();
    await other(stack).create(definition);
    await other(stack).create(instance("bystander"));
    const as = await limited(stack, [{ apiGroups: [definition.spec.group], resources: ["things"] }]);
    const database = () => void declare(instance("db"));
    await ok(as(() => (database(), void new ConfigMap("a"))).up());
    const metadata = { name: "data", ownerReferences: [ownerReference(await stack.get(kind, "db"))] };
    await other(stack).create({ kind: "PersistentVolumeClaim", metadata, spec: claimSpec() });

    expect((await ok(as(database).up())).warnings.join()).toContain("may not list claims");
    expect(await failure(as().up())).toMatch(
      /may also delete volumes, and this user may not list claims.*--allow-data-loss/,
    );
    expect(await stack.get("PersistentVolumeClaim", "data")).toBeDefined();
  });

  test.concurrent("doesn't replace a claim that pods may be using", async () => {
    const stack = await testStack();
    const as = await limited(stack, [{ apiGroups: [""], resources: ["persistentvolumeclaims"] }]);
    const program = () => void new PersistentVolumeClaim("data", { spec: claimSpec() });
    await ok(as(program).up(NO_WAIT));
    const replace = ["PersistentVolumeClaim/data"];
    expect(await failure(as(program).up({ replace, allowDataLoss: true }))).toContain("may not list its pods");
  });
});
