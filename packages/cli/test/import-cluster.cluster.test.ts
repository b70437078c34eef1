import { FIXED_VALUES } from "../../schema/src/catalogue/fixed-values";
import { validateObject } from "../../schema/src";
import { IMAGE, claimSpec, createNamespace, jobSpec, liveObject, until, workload } from "@test-support/objects";
import { api } from "@test-support/state";
import { deployable } from "@test-support/deployable";

const ports = [{ port: 80 }];
const web = workload(
  "web",
  {
    envFrom: [{ secretRef: { name: "db" } }],
    readinessProbe: { httpGet: { port: 80 } },
    volumeMounts: [{ name: "v", mountPath: "/v" }],
  },
  { replicas: 2 },
);
Object.assign(web.template.spec, { serviceAccountName: "web", volumes: [{ name: "v", configMap: { name: "flags" } }] });
const OBJECTS = [
  ["v1", "ServiceAccount", "web", {}],
  ["v1", "ConfigMap", "flags", { data: { text: "`${1}`\n" } }],
  ["v1", "Secret", "db", { stringData: { PASSWORD: "imported-secret", key: "line\n" } }],
  ["v1", "Service", "web", { spec: { type: "NodePort", selector: { app: "web" }, ports } }],
  ["v1", "Service", "db", { spec: { clusterIP: "None", selector: { app: "db" }, ports } }],
  ["v1", "PersistentVolumeClaim", "uploads", { spec: claimSpec() }],
  ["v1", "Pod", "debug", { spec: { containers: [{ name: "debug", image: IMAGE }] } }],
  ["apps/v1", "Deployment", "web", { spec: web }],
  [
    "apps/v1",
    "StatefulSet",
    "db",
    {
      spec: workload(
        "db",
        {},
        { serviceName: "db", volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claimSpec() }] },
      ),
    },
  ],
  ["apps/v1", "DaemonSet", "agent", { spec: workload("agent") }],
  ["batch/v1", "Job", "migrate", { spec: jobSpec() }],
  ["batch/v1", "CronJob", "nightly", { spec: { schedule: "0 0 1 1 *", jobTemplate: { spec: jobSpec() } } }],
  [
    "autoscaling/v2",
    "HorizontalPodAutoscaler",
    "web",
    {
      spec: {
        minReplicas: 2,
        maxReplicas: 3,
        scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
      },
    },
  ],
] as const;

test("a namespace becomes a program that restarts nothing when it adopts, and deploys anew elsewhere", async () => {
  const stack = await deployable();
  const namespace = await createNamespace();
  const kubectl = (args: string[], input?: string) => stack.kubectl([...args, "--namespace", namespace], input);
  const items = OBJECTS.map(([apiVersion, kind, name, rest]) => ({ apiVersion, kind, metadata: { name }, ...rest }));
  await until(() => liveObject("ServiceAccount", "default", namespace));
  await kubectl(["apply", "--filename", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  const pods = async () =>
    (await api("GET", `/api/v1/namespaces/${namespace}/pods`)).items.map(({ metadata }: any) => metadata.uid).sort();
  await until(async () => (await pods()).length >= 6);
  const generations = () =>
    Promise.all(
      items
        .slice(7, 12)
        .map(async ({ kind, metadata }) => (await liveObject(kind, metadata.name, namespace)).spec.template),
    );
  const [before, templates] = [await pods(), await generations()];

  const { code, out: program, err } = await stack.keelson("import", "cluster", "--namespace", namespace);
  expect([code, err]).toEqual([0, expect.stringContaining("dbKey: key of the Secret")]);
  expect(program.match(/(?<=new )\w+(?=\(")/g)!.sort()).toEqual(["Namespace", ...items.map(({ kind }) => kind)].sort());
  expect(program).toContain("secretRef: { name: dbSecret.metadata.name }");
  expect(program).not.toMatch(
    /imported-secret|aW1wb3J0|controller-uid|nodePort|volumeName|terminationMessage|replicas: 2|protocol|kube-api|127\.96/,
  );

  stack.write("dump.yaml", await kubectl(["get", "all", "--output", "yaml"]));
  const dumped = (await stack.keelson("import", "yaml", "dump.yaml")).out;
  expect(dumped.match(/new (Pod|ReplicaSet)\(|controller-uid|clusterIP: "1/g)).toEqual(["new Pod("]);

  const up = async (text: string, ...flags: string[]) => {
    stack.write("stack.ts", text);
    const result = JSON.parse(
      (
        await stack.keelson(
          "up",
          "--json",
          "-c",
          "dbPassword=imported-secret",
          "-c",
          `dbKey=${btoa("line\n")}`,
          ...flags,
        )
      ).out,
    );
    expect(result.errors).toEqual([]);
    return result.summary;
  };
  expect(await up(program, "--adopt")).toMatchObject({ create: 0, replace: 0 });
  expect([await pods(), await generations()]).toEqual([before, templates]);
  expect((await liveObject("Secret", "db", namespace)).data).toEqual({
    PASSWORD: btoa("imported-secret"),
    key: btoa("line\n"),
  });
  expect(await up(program.replaceAll(namespace, `${namespace}-copy`))).toMatchObject({ create: items.length + 1 });
});

test("the fixed values include the API server's, and a slip in one is an error", async () => {
  const { definitions } = await api("GET", "/openapi/v2");
  const theirs = new Map(
    Object.entries<any>(definitions).map(([name, { properties }]) => [name.split(".").slice(-3).join("."), properties]),
  );
  const fields = Object.entries(FIXED_VALUES).flatMap(([type, own]) =>
    Object.entries(own).map(([field, values]) => ({ type, field, values: values.split(" ") })),
  );
  for (const { type, field, values } of fields) {
    const schema = theirs.get(type)[field];
    expect([
      type,
      field,
      (schema.enum ?? schema.items?.enum ?? []).filter((one: string) => one && !values.includes(one)),
    ]).toEqual([type, field, []]);
  }
  const containers = [
    {
      name: "c",
      image: IMAGE,
      imagePullPolicy: "Alway",
      ports: [
        { containerPort: 80, protocol: "tcp" },
        { containerPort: 81, protocol: "QUIC" },
      ],
    },
  ];
  const findings = validateObject({ apiVersion: "v1", kind: "Pod", metadata: { name: "p" }, spec: { containers } });
  expect(findings.map(({ severity, message }) => `${severity} ${/Did you mean (\w+)/.exec(message)?.[1]}`)).toEqual([
    "error Always",
    "error TCP",
    "warning undefined",
  ]);
});
