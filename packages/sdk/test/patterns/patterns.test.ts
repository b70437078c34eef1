import { readFileSync } from "node:fs";
import {
  ConfigMap,
  Deployment,
  GeneratedSecret,
  NetworkPolicy,
  Secret,
  StackReference,
  StatefulSet,
  interpolate,
  output,
  random,
  secret,
  unsecret,
} from "keelson";
import { ScheduledTask, StatefulService, Task, WebService, Worker } from "keelson/patterns";
import { render } from "keelson/testing";
import { ROOT } from "@test-support/project";

const image = "shop:1";
const kinds = ({ objects }: { objects: { kind: string }[] }) => objects.map(({ kind }) => kind).sort();

test("the three-tier example is at most 30 lines", () => {
  expect(readFileSync(`${ROOT}/examples/three-tier/stack.ts`, "utf8").split("\n").length).toBeLessThanOrEqual(30);
});

test("nothing is imposed", async () => {
  const rendered = await render(() => void new Worker("w", { image }));
  expect(kinds(rendered)).toEqual(["Deployment"]);
  expect(rendered.get(Deployment, "w").spec.template.spec).toEqual({ containers: [{ name: "w", image }] });
});

test("secrets of every origin go to the Secret, and nothing else does", async () => {
  const rendered = await render(() => {
    const generated = new GeneratedSecret("made", { keys: ["token"] });
    const password = new random.RandomPassword("pw", { length: 16 }).result;
    const env = {
      A: "plain",
      B: output("known"),
      C: secret("s3cret"),
      D: interpolate`db://${password}`,
      E: generated.data.token,
    };
    new Worker("w", { image, env, files: { "/etc/app.ini": "a=1", "/etc/key.pem": secret("key") } });
  });
  const { env, volumeMounts } = rendered.get(Deployment, "w").spec.template.spec.containers[0];
  expect(env.map(({ name, value, valueFrom }) => value ?? `${valueFrom.secretKeyRef.name}/${name}`)).toEqual([
    "plain",
    "known",
    "w/C",
    "w/D",
    "w/E",
  ]);
  expect(Object.keys(rendered.get(Secret, "w").data).sort()).toEqual(["C", "D", "E", "file.etc-key.pem"]);
  expect(rendered.get(ConfigMap, "w").data).toEqual({ "file.etc-app.ini": "a=1" });
  expect(volumeMounts.map(({ name, mountPath }) => `${name} ${mountPath}`)).toEqual([
    "files /etc/app.ini",
    "secret-files /etc/key.pem",
  ]);
});

test("each option makes its objects, in order, and hardened meets the restricted standard", async () => {
  const rendered = await render(
    () => {
      const common = { image, hardened: true, namespace: "shop" };
      const db = new StatefulService("db", {
        ...common,
        port: 5432,
        volumes: { "/var/lib/Data": "1Gi" },
        networkPolicy: true,
      });
      const migrate = new Task("migrate", { ...common, uses: [db] });
      const permissions = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
      const route = { host: "shop.example.com", gateway: { name: "edge" } };
      new WebService("web", {
        ...common,
        port: 80,
        replicas: { min: 2, max: 4, cpu: 70 },
        route,
        permissions,
        after: [migrate],
      });
      new ScheduledTask("report", { ...common, namespace: "other", schedule: "@daily", uses: [db] });
    },
    { policies: ["restricted"] },
  );
  expect(kinds(rendered).join(" ")).toBe(
    "CronJob Deployment HTTPRoute HorizontalPodAutoscaler Job NetworkPolicy NetworkPolicy NetworkPolicy PodDisruptionBudget Role RoleBinding Service Service ServiceAccount StatefulSet",
  );
  const order = rendered.objects.map(({ kind }) => kind).filter((kind) => /^(StatefulSet|Job|Deployment)$/.test(kind));
  expect(order).toEqual(["StatefulSet", "Job", "Deployment"]);
  expect(rendered.get(StatefulSet, "db").spec.volumeClaimTemplates[0].metadata.name).toBe("var-lib-data");
  expect(rendered.get(NetworkPolicy, "shop/report-to-db").spec.ingress).toMatchObject([
    {
      from: [{ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "other" } } }],
      ports: [{ port: 5432 }],
    },
  ]);
  expect(rendered.warnings).toEqual([expect.stringContaining("resources.requests.cpu")]);
});

test("an override reaches any field, and keeps the wiring", async () => {
  const { get } = await render(() => {
    const overrides = {
      container: {
        readinessProbe: null!,
        env: [{ name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }],
      },
      pod: { containers: [{ name: "sidecar", image }], nodeSelector: { disk: "ssd" } },
      deployment: { spec: { minReadySeconds: 5 } },
    };
    new WebService("web", { image, port: 80, env: { A: "1" }, overrides });
  });
  const { minReadySeconds, template } = get(Deployment, "web").spec;
  expect([minReadySeconds, template.spec.nodeSelector]).toEqual([5, { disk: "ssd" }]);
  expect(template.spec.containers).toMatchObject([{ env: [{ name: "A" }, { name: "POD" }] }, { name: "sidecar" }]);
  expect(template.spec.containers[0].readinessProbe).toBeUndefined();
});

test.each([WebService, Worker, StatefulService])(
  "nothing of a %p selects the pods of a task of its name",
  async (Server) => {
    const { objects } = await render(() => {
      new Server("shop", { image, port: 80, replicas: 2, networkPolicy: true });
      new Task("shop", { image });
      new ScheduledTask("shop", { image, schedule: "@daily" });
    });
    const specs = objects.map(({ spec }) => spec as any);
    const pods = specs.flatMap((spec) => (spec.jobTemplate?.spec ?? spec).template?.metadata.labels ?? []);
    const selectors = specs.flatMap(({ selector, podSelector, template, ingress }) => [
      ...[selector?.matchLabels ?? selector ?? podSelector?.matchLabels ?? []].flat(),
      ...(template?.spec.topologySpreadConstraints ?? []).map(({ labelSelector }) => labelSelector.matchLabels),
      ...(ingress ?? []).map(({ from }) => from[0].podSelector.matchLabels),
    ]);
    const selected = (selector: object) =>
      pods.filter((labels) => Object.entries(selector).every(([key, value]) => labels[key] === value));
    expect([new Set(pods.map((labels) => JSON.stringify(labels))).size, selectors.length > 3]).toEqual([3, true]);
    for (const selector of selectors) {
      expect(selector).toEqual({ "app.kubernetes.io/name": "shop", "app.kubernetes.io/instance": "shop" });
      expect(selected(selector)).toHaveLength(1);
    }
  },
);

test("another stack's output goes to the Secret, unless it is unsecret", async () => {
  const { get } = await render(() => {
    const other = new StackReference("other");
    const env = { A: other.getOutput("a"), B: interpolate`db://${other.outputs.b}`, C: unsecret(other.getOutput("c")) };
    new Worker("w", { image, env, files: { "/key": other.requireOutput("key").apply(String) } });
  });
  expect(Object.keys(get(Secret, "w").data)).toEqual(["A", "B", "file.key"]);
});

test.each<[() => unknown, string]>([
  [() => new Worker("My App", { image }), "can't name a workload"],
  [() => new Worker("w", { image, labels: { "app.kubernetes.io/name": "x" } }), "selects its pods"],
  [() => [new Worker("w", { image }), new StatefulService("w", { image, port: 1 })], "would select both"],
  [() => [new Worker("w", { image }), new WebService("w", { image, port: 1 })], "The same thing is declared"],
  [() => [new StatefulService("w", { image, port: 1 }), new WebService("w", { image, port: 1 })], "The same thing"],
  [() => new Worker("w", { image, files: { "etc/a": "" } }), "must be absolute"],
  [() => new Worker("w", { image, overrides: { service: {} } }), "makes no service to override"],
])("a mistake is refused, case %#", async (program, words) => {
  await expect(render(() => void program())).rejects.toThrow(words);
});

test.each([
  [{ resources: { requests: { memory: "1Gi" } } }, "for w."],
  [{ resources: Promise.resolve({ limits: { memory: "1Gi" } }) }, "for w."],
  [{ resources: { requests: { cpu: "1" } }, overrides: { pod: { containers: [{ name: "side" }] } } }, "for side."],
  [{ resources: { limits: { cpu: "1" } } }, undefined],
  [{ overrides: { container: { resources: { requests: { cpu: "1" } } } } }, undefined],
])("an autoscaler needs a CPU request of every container: case %#", async (args: object, lacking) => {
  const { warnings } = await render(
    () => new Worker("w", { image: "w", replicas: { min: 1, max: 3, cpu: 70 }, ...args }),
  );
  expect(warnings).toEqual(lacking ? [expect.stringContaining(`Set resources.requests.cpu ${lacking}`)] : []);
});
