import { ConfigMap, Deployment, HorizontalPodAutoscaler, Secret, StackReference, tls } from "keelson";
import { flagName, hasDrifted, loadMonitors } from "@keelson/engine";
import { NO_WAIT, other } from "@test-support/objects";
import {
  broken,
  changes,
  failure,
  history,
  limitedUser,
  maps,
  ok,
  stateful,
  testKubeconfig,
  until,
  workload,
} from "@test-support/state";

const TIME = expect.stringMatching(/^\d{4}-.*Z$/);
const HERE = expect.stringMatching(/status\.cluster\.test\.ts:\d+$/);
const reader = (namespace: string, resources: string[]) =>
  limitedUser(namespace, [{ apiGroups: ["", "apps", "autoscaling"], resources, verbs: ["get", "list", "watch"] }]);
const codes = ({ diagnostics }) => diagnostics.filter(({ severity }) => severity === "error").map(({ code }) => code);

const web =
  (options = {}, spec = {}) =>
  () =>
    void new Deployment("web", { spec: workload("web", {}, spec) }, options);
const scale = (stack, replicas: number) => stack.kubectl(["scale", "deployment/web", `--replicas=${replicas}`]);

/** The stack as the web view has it, once drift has been measured or can't be. */
async function inWebView(stack) {
  const { StackMonitor } = await loadMonitors();
  const monitor = await StackMonitor.open(
    { name: stack.name, stateNamespace: stack.namespace, kubeconfig: testKubeconfig() },
    flagName,
  );
  try {
    return await until(async () => {
      const snapshot = await monitor.snapshot();
      return snapshot.drift.state !== "measuring" && snapshot;
    });
  } finally {
    await monitor.close();
  }
}

test.concurrent.each([0, 3])(
  "scaling to %d by hand is drift, though the program declares no replicas",
  async (replicas) => {
    const stack = await stateful();
    await ok(stack.with(web()).up());
    await scale(stack, replicas);
    const additions = [{ path: "spec.replicas", value: replicas, manager: "unknown" }];
    for (const program of [web(), undefined]) {
      const result = await stack.with(program, { program }).status({ failOn: ["drift"] });
      expect([result.steps[0].additions, codes(result)]).toMatchObject([additions, expect.arrayContaining(["drift"])]);
    }
    const viewer = await reader(stack.namespace, ["configmaps", "deployments"]);
    expect((await stack.with(undefined, { kubeconfig: viewer }).status()).steps.map(hasDrifted)).toEqual([true]);
    expect((await inWebView(stack)).objects[0].drifted).toBe(true);

    expect(changes(await ok(stack.with(web()).up(NO_WAIT)))).toEqual([]);
    expect(changes(await ok(stack.with(web()).up({ removeAdditions: true })))).toEqual(["update Deployment/web"]);
    expect((await stack.get("Deployment", "web")).spec.replicas).toBe(1);
    await ok(stack.with(web()).status({ failOn: ["drift"] }));
  },
);

test.concurrent.each([
  [
    "an autoscaler has the workload",
    () => {
      web()();
      new HorizontalPodAutoscaler("web", {
        spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" } },
      });
    },
  ],
  ["the field is ignored", web({ ignoreChanges: ["spec.replicas"] })],
  ["the program says so too", web({}, { replicas: 0 })],
])("scaling to zero is no drift if %s", async (_, program) => {
  const stack = await stateful();
  await ok(stack.with(program).up(NO_WAIT));
  await scale(stack, 0);
  expect((await stack.with(program).status()).steps.filter(hasDrifted)).toEqual([]);
});

test.concurrent(
  "each drifted field has its author, its time and its line, whoever has changed it and whoever asks",
  async () => {
    const stack = await stateful();
    const program = () => void new ConfigMap("a", { data: { one: "1", two: "2", three: "3", blank: "" } });
    await ok(stack.with(program).up());
    await other(stack, "kubectl-edit").patch("ConfigMap", "a", { data: { one: "x", three: null } });
    await other(stack, "operator").patch("ConfigMap", "a", { data: { blank: "filled in" } });
    const byHand = [
      { path: "data.one", before: "x", after: "1", drift: "kubectl-edit", time: TIME },
      { path: "data.three", after: "3", drift: true },
    ];
    expect((await ok(stack.with(program).preview())).steps[0]).toMatchObject({ location: HERE, changes: byHand });

    await other(stack, "operator").patch("ConfigMap", "a", { data: { two: "y" } });
    expect(await failure(stack.with(program).preview())).toMatch(/ts:\d+\): data.two is managed by operator, .* UTC\)/);
    const all = [byHand[0], { path: "data.two", before: "y", after: "2", drift: "operator", time: TIME }, byHand[1]];
    const readOnly = await reader(stack.namespace, ["configmaps", "secrets"]);
    for (const more of [{ program }, { program: undefined }, { program, kubeconfig: readOnly }]) {
      const [step] = (await ok(stack.with(undefined, more).status())).steps;
      expect(step).toMatchObject({ location: HERE, changes: expect.arrayContaining(all) });
      expect(step.changes).toHaveLength(3);
    }
    expect((await inWebView(stack)).objects[0].drifted).toBe(true);

    const viewer = stack.with(undefined, { kubeconfig: await reader(stack.namespace, ["configmaps"]) });
    expect((await ok(viewer.status())).steps[0].changes).toEqual([
      { path: "data.one", before: "x", drift: "kubectl-edit", time: TIME },
    ]);
  },
);

test.concurrent("a change of the program is no drift, also in a field that another manager shares", async () => {
  const stack = await stateful();
  await ok(stack.with(maps({ a: "1" })).up());
  await other(stack, "kubectl").apply({ kind: "ConfigMap", metadata: { name: "a" }, data: { value: "1" } });
  const { steps } = await ok(stack.with(maps({ a: "2" })).status({ failOn: ["drift"] }));
  expect(steps[0].changes).toEqual([{ path: "data.value", before: "1", after: "2" }]);
});

test.concurrent("where nothing can be compared, nobody is told that there is no drift", async () => {
  const stack = await stateful();
  await failure(stack.with(() => (maps({ a: "1" })(), void broken())).up());
  const result = await stack.with(undefined, { program: undefined }).status({ failOn: ["drift"], targets: ["a"] });
  expect([result.steps[0].unchecked, codes(result)]).toEqual([
    expect.stringContaining("no good revision"),
    ["unchecked"],
  ]);
  expect((await inWebView(stack)).drift).toEqual({
    state: "failed",
    message: expect.stringContaining("no good revision"),
  });

  await ok(stack.with(maps({ a: "1" })).up());
  const viewer = stack.with(undefined, { kubeconfig: await reader(stack.namespace, ["configmaps"]) });
  await ok(viewer.status({ failOn: ["stale", "expiring"] }));
  expect(await failure(viewer.status({ failOn: ["drift"] }))).toContain("can't be ruled out");
});

test.concurrent(
  "a program that catches up with a hot fix makes a revision, so that nothing takes the fix back",
  async () => {
    const stack = await stateful();
    await ok(stack.with(maps({ a: "1" })).up());
    await other(stack, "kubectl-edit").patch("ConfigMap", "a", { data: { value: "fixed" } });
    for (let run = 0; run < 2; run++) expect(changes(await ok(stack.with(maps({ a: "fixed" })).up()))).toEqual([]);
    expect(await history(stack.with())).toEqual(["1 ok", "2 ok"]);
    expect(changes(await ok(stack.with(undefined, { program: undefined }).status()))).toEqual([]);
  },
);

test.concurrent("a certificate is expiring near its end or once it is due, and unhealthy after it", async () => {
  const stack = await stateful();
  const program =
    (validityPeriodHours: number, earlyRenewalHours = 0) =>
    () => {
      const { privateKeyPem } = new tls.PrivateKey("key", { algorithm: "ECDSA" });
      const cert = new tls.SelfSignedCert("ca", {
        privateKeyPem,
        validityPeriodHours,
        earlyRenewalHours,
        allowedUses: [],
        subject: { commonName: "ca" },
      });
      new Secret("ca", { stringData: { pem: cert.certPem } });
    };
  const viewer = await reader(stack.namespace, ["configmaps"]);
  const status = async (options = {}) => {
    const [whole, bySummary] = await Promise.all(
      [testKubeconfig(), viewer].map((kubeconfig) =>
        stack.with(undefined, { program: undefined, kubeconfig }).status({ failOn: ["expiring"], ...options }),
      ),
    );
    expect([bySummary.errors, bySummary.certificates]).toEqual([whole.errors, whole.certificates]);
    return whole;
  };
  await ok(stack.with(program(24 * 40)).up());
  expect(await status()).toMatchObject({ ok: true, certificates: [{ name: "ca", ends: TIME }] });
  expect((await status({ expiringWithin: "6w" })).errors).toEqual([
    expect.stringMatching(/^SelfSignedCert ca expires at .* up --replace SelfSignedCert\/ca/),
  ]);
  await ok(stack.with(program(24 * 40, 24 * 41)).up());
  expect(await until(async () => (await status()).errors[0])).toContain("The next up renews it");
  await ok(stack.with(program(0)).up());
  const expired = await until(async () => (await status({ failOn: [] })).errors[0]);
  expect(expired).toMatch(/^SelfSignedCert ca is not healthy: It expired at/);
  expect((await inWebView(stack)).expiring).toEqual([expect.stringContaining("SelfSignedCert ca: It expired at")]);
});

test.concurrent("an older output of another stack fails only where that is asked for", async () => {
  const source = await stateful();
  const stack = await stateful({ stateNamespace: source.namespace });
  await ok(source.with(() => ({ host: "one" })).up());
  await ok(
    stack
      .with(() => void new ConfigMap("a", { data: { host: new StackReference(source.name).requireOutput("host") } }))
      .up(),
  );
  const deployed = stack.with(undefined, { program: undefined });
  await ok(deployed.status({ failOn: ["stale"] }));
  await ok(source.with(() => ({ host: "two" })).up());
  await ok(deployed.status({ failOn: ["drift"] }));
  expect(codes(await deployed.status({ failOn: ["stale"] }))).toEqual(["stale-output"]);
  expect(await failure(deployed.status({ failOn: ["drfit" as "drift"] }))).toContain(
    'takes drift, stale, expiring, and not "drfit"',
  );
});
