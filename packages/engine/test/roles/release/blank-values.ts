import { chartOf, release, runHelm, yamlOf } from "@test-support/helm";
import { NO_WAIT, changes, claimSpec, deploy, failure, testStack, idleDeployment } from "@test-support/objects";

// Templates leave values blank, and repeat keys. Helm 3 installs all of these, where a plain server-side apply refuses
// them or gives another result.

const service = (spec: object) => ({ apiVersion: "v1", kind: "Service", spec: { clusterIP: "None", ...spec } });
const volumeClaimTemplates = [{ metadata: { name: "data", labels: { tier: null } }, spec: claimSpec() }];

const OBJECTS = {
  "null-protocol": idleDeployment({ ports: [{ containerPort: 80, protocol: null }] }),
  "empty-protocol": idleDeployment({ ports: [{ containerPort: 80, protocol: "" }] }),
  "null-secret-name": idleDeployment({}, { imagePullSecrets: [{ name: null }] }),
  "null-secrets": idleDeployment({}, { imagePullSecrets: [null, {}] }),
  "null-argument": idleDeployment({ args: ["a", null] }),
  "repeated-variable": idleDeployment({ env: ["1", "2"].map((value) => ({ name: "A", value })) }),
  "repeated-port": idleDeployment({ ports: ["http", "metrics"].map((name) => ({ name, containerPort: 80 })) }),
  "null-ports": service({ ports: null, selector: null }),
  "blank-port": service({ ports: [{ port: 80, protocol: null, targetPort: "", nodePort: null }] }),
  "null-label": {
    ...idleDeployment({}),
    kind: "StatefulSet",
    spec: { ...idleDeployment({}).spec, volumeClaimTemplates },
  },
};

const chartWith = (objects: object, labels: object = {}) =>
  chartOf({
    "templates/all.yaml": yamlOf(
      ...Object.entries(objects).map(([name, one]) => ({ ...one, metadata: { name, labels } })),
    ),
  });
const specsIn = (stack) =>
  Promise.all(Object.entries(OBJECTS).map(async ([name, { kind }]) => (await stack.get(kind, name)).spec));

test.concurrent(
  "blank values and repeated keys give what Helm gives, and neither an upgrade nor a takeover changes that",
  async () => {
    const [theirs, ours] = [await testStack(), await testStack()];
    const chart = chartWith(OBJECTS);
    await runHelm(theirs, "install", "demo", chart);
    const expected = await specsIn(theirs);

    await deploy(ours, release(chart));
    expect(await specsIn(ours)).toEqual(expected);
    const upgrade = await deploy(ours, release(chartWith(OBJECTS, { chart: "2" })));
    expect(changes(upgrade).filter((step) => !step.startsWith("update "))).toEqual([]);
    expect(await specsIn(ours)).toEqual(expected);
    await deploy(theirs, release(chart), undefined, { ...NO_WAIT, adopt: true });
    expect(await specsIn(theirs)).toEqual(expected);
  },
);

test.concurrent("a chart's unknown field is refused, with a remedy for those who can't edit the chart", async () => {
  const chart = chartWith({ web: idleDeployment({ securityContext: { fsGroup: 1 } }) });
  expect(await failure((await testStack()).with(release(chart)).preview())).toMatch(
    /fsGroup is not a field.*transformations/,
  );
});
