import fc from "fast-check";
import { ConfigMap, Deployment, Pod, Service, secret } from "keelson";
import { PolicyPack, validateResourceOfType } from "keelson/policy";
import { render } from "keelson/testing";
import { openPolicies } from "../src";
import { toSubject } from "../../engine/src/features/policies/subject";
import { IMAGE, createNamespace, failure, ok, testStack, until, workload } from "@test-support/objects";
import { api } from "@test-support/state";
import { deployable } from "@test-support/deployable";

describe("Pod Security", () => {
  const context = {
    allowPrivilegeEscalation: false,
    runAsNonRoot: true,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
  type Edit = (pod: any, container: any) => unknown;
  const inContext =
    (fields: object): Edit =>
    (_, { securityContext }) =>
      Object.assign(securityContext, fields);
  const inPod =
    (fields: object): Edit =>
    ({ spec }) =>
      Object.assign(spec, fields);
  const inPodContext =
    (fields: object): Edit =>
    ({ spec }) =>
      (spec.securityContext = { ...spec.securityContext, ...fields });
  const volume = (source: object) => inPod({ volumes: [{ name: "v", ...source }] });
  const either = [
    ...[true, false].map((runAsNonRoot) => ({ runAsNonRoot })),
    ...[0, 1000].map((runAsUser) => ({ runAsUser })),
    ...["Unconfined", "RuntimeDefault"].flatMap((type) => [
      { seccompProfile: { type } },
      { appArmorProfile: { type } },
    ]),
    ...[{ type: "container_t" }, { type: "spc_t" }, { user: "u" }, { role: "r" }, { level: "s0" }].map(
      (seLinuxOptions) => ({ seLinuxOptions }),
    ),
  ];
  const edits: Edit[] = [
    ...either.flatMap((fields) => [inContext(fields), inPodContext(fields)]),
    ...Object.keys(context).map((field) => inContext({ [field]: undefined })),
    inContext({ privileged: true, allowPrivilegeEscalation: true }),
    inContext({ allowPrivilegeEscalation: true }),
    ...["NET_BIND_SERVICE", "CHOWN", "NET_RAW", "NET_ADMIN"].map((name) =>
      inContext({ capabilities: { drop: ["ALL"], add: [name] } }),
    ),
    inContext({ capabilities: { drop: ["all"] } }),
    (pod, container) =>
      [inPod({ hostUsers: false }), inContext({ procMount: "Unmasked" })].map((edit) => edit(pod, container)),
    ...["hostNetwork", "hostPID", "hostIPC"].map((field) => inPod({ [field]: true })),
    ...[
      { hostPath: { path: "/" } },
      { emptyDir: {} },
      {},
      { nfs: { server: "s", path: "/" } },
      { secret: { secretName: "s" } },
      { image: { reference: "i" } },
    ].map(volume),
    ...["net.ipv4.tcp_rmem", "net.ipv4.tcp_keepalive_time", "kernel.msgmax"].map((name) =>
      inPodContext({ sysctls: [{ name, value: "1" }] }),
    ),
    ...[0, 80].map(
      (hostPort): Edit =>
        (_, container) =>
          (container.ports = [{ containerPort: 80, hostPort }]),
    ),
    (_, container) => (container.livenessProbe = { tcpSocket: { port: 80, host: "elsewhere" } }),
    ({ metadata }) => (metadata.annotations = { "container.apparmor.security.beta.kubernetes.io/c": "unconfined" }),
    inPod({ initContainers: [{ name: "init", image: IMAGE }] }),
    inPod({
      os: { name: "windows" },
      containers: [{ name: "c", image: IMAGE, securityContext: { runAsNonRoot: true } }],
    }),
  ];
  const choices = [
    [],
    ...edits.map((edit) => [edit]),
    ...fc.sample(fc.shuffledSubarray(edits, { minLength: 2, maxLength: 3 }), { seed: 16, numRuns: 150 }),
  ];
  const pods = choices.map((chosen) => {
    const container = { name: "c", image: IMAGE, securityContext: { ...context } };
    const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "p" }, spec: { containers: [container] } };
    for (const edit of chosen) edit(pod, container);
    return JSON.parse(JSON.stringify(pod));
  });

  test.concurrent.each(["baseline", "restricted"])("%s agrees with the API server", async (level) => {
    const path = `/api/v1/namespaces/${await createNamespace()}`;
    await api("PATCH", path, { metadata: { labels: { "pod-security.kubernetes.io/enforce": level } } });
    const verdict = (pod: object) =>
      api("POST", `${path}/pods?dryRun=All`, pod).then(
        () => "allowed",
        ({ message }) => (/violates PodSecurity/.test(message) ? "refused" : "invalid"),
      );
    await until(async () => (await verdict({ ...pods[0], spec: { ...pods[0].spec, hostPID: true } })) === "refused");
    const policies = await openPolicies([{ name: level, base: "" }], []);
    const seen = { allowed: 0, refused: 0, invalid: 0 };
    for (const pod of pods) {
      const theirs = await verdict(pod);
      seen[theirs]++;
      const findings = await policies.checkResource(
        toSubject("urn:keelson:a::b::c::p", { value: pod, secrets: [] }, { ...pod, name: "p" }),
      );
      if (theirs !== "invalid")
        expect([JSON.stringify(pod), findings.length > 0 ? "refused" : "allowed"]).toEqual([
          JSON.stringify(pod),
          theirs,
        ]);
    }
    expect(Math.min(seen.allowed, seen.refused)).toBeGreaterThan(20);
  });
});

test("production names every flaw at once, in keelson/testing too", async () => {
  const env = [
    { name: "DSN", value: secret("hunter2-policy") },
    { name: "DB_PASSWORD", value: "x1" },
    { name: "TOKEN_FILE", value: "/run/t" },
  ];
  const program = () =>
    new Deployment("web", {
      spec: workload("web", { image: "nginx:latest", securityContext: { privileged: true }, env }),
    });
  const { message } = await render(program, { policies: ["production"] }).then(
    () => new Error("passed"),
    (error) => error,
  );
  expect(message.match(/(?<=\[)\w+\/[\w-]+(?=\])/g).sort()).toEqual([
    "baseline/privileged",
    ...["no-secret-in-env", "no-secret-in-env", "pinned-images", "probes", "requests", "requests"].map(
      (name) => `production/${name}`,
    ),
  ]);
  expect(message).not.toContain("hunter2-policy");
});

test.concurrent("a value that the plan doesn't know is checked before its write", async () => {
  const validateResource = validateResourceOfType(ConfigMap, ({ data }, _, report) =>
    data?.ip?.startsWith("127.") ? report("No loopback.") : undefined,
  );
  const pack = new PolicyPack("net", {
    enforcementLevel: "mandatory",
    policies: [{ name: "address", description: "", validateResource }],
  });
  const stack = await testStack({ policies: [pack] });
  const program = () =>
    new ConfigMap("where", { data: { ip: new Service("web", { spec: { ports: [{ port: 80 }] } }).spec.clusterIP } });
  expect((await ok(stack.with(program).preview())).warnings).toEqual([expect.stringContaining("not known yet")]);
  expect(await failure(stack.with(program).up())).toContain("[net/address] No loopback.");
  expect(await stack.get("ConfigMap", "where")).toBeUndefined();
});

test.concurrent("a policy that throws stops the run, whatever its level", async () => {
  const validateResource = () => Promise.reject(new Error("broken"));
  const stack = await testStack({
    policies: [new PolicyPack("p", { policies: [{ name: "q", description: "", validateResource }] })],
  });
  expect(await failure(stack.with(() => new Pod("p", { spec: workload("p").template.spec })).up())).toContain(
    "The policy failed: broken",
  );
});

const PULUMI_PACK = `
import * as k8s from "@pulumi/kubernetes";
import { PolicyPack, remediateResourceOfType, validateResourceOfType } from "@pulumi/policy";
new PolicyPack("acme", { policies: [
  { name: "no-public", description: "", enforcementLevel: "mandatory",
    validateResource: validateResourceOfType(k8s.core.v1.Service, (service, args, report) => {
      if (service.spec?.type === args.getConfig<{ type: string }>().type) report("It is public.");
    }),
    configSchema: { properties: { type: { type: "string", default: "NodePort" } } } },
  { name: "team", description: "", enforcementLevel: "remediate",
    remediateResource: remediateResourceOfType(k8s.core.v1.ConfigMap, (map) => ({ ...map, metadata: { ...map.metadata, labels: { team: "shop" } } })) },
  { name: "small", description: "",
    validateStack: ({ resources }, report) => { if (resources.some((one) => one.type === "kubernetes:batch/v1:Job")) report("It has a Job."); } },
] });`;

const CHART = {
  "chart/Chart.yaml": "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
  "chart/templates/job.yaml": `apiVersion: batch/v1\nkind: Job\nmetadata: {name: hook, annotations: {helm.sh/hook: pre-install}}
spec: {template: {spec: {restartPolicy: Never, hostPID: true, containers: [{name: c, image: "${IMAGE}"}]}}}\n`,
};

test.concurrent(
  "Pulumi's packs run unedited, all sources add up, and an exemption is shown with its reason",
  async () => {
    const stack = await deployable({ "policy/index.ts": PULUMI_PACK, ...CHART });
    stack.write("keelson.default.yaml", `${stack.pins}policies: [./policy]\n`);
    const program = `delete process.env.KEELSON_POLICIES;
new k.ConfigMap("flags");
new k.Service("web", { spec: { type: "NodePort", ports: [{ port: 80 }] } });
new k.helm.v4.Chart("c", { chart: "./chart" });
k.run({ name: NAME });`;
    const env = { KEELSON_POLICIES: "baseline" };
    const refused = await stack.script(program, ["up", "--yes"], env);
    expect(refused.code).toBe(1);
    for (const words of [
      "[acme/no-public] It is public.",
      "stack.js:4",
      "[baseline/host-namespaces]",
      "[acme/small] It has a Job.",
    ])
      expect(refused.err).toContain(words);
    expect(await stack.configMaps()).toEqual([]);

    const scanned = await stack.script(program, ["check", "--format", "sarif", "--policy", "production"]);
    const { results } = JSON.parse(scanned.out).runs[0];
    expect(scanned.code).toBe(1);
    expect(results.map(({ ruleId }: any) => ruleId)).toEqual(
      expect.arrayContaining(["baseline/host-namespaces", "production/requests"]),
    );
    expect(results.find(({ ruleId }: any) => ruleId === "acme/no-public")).toMatchObject({
      level: "error",
      locations: [{ physicalLocation: { artifactLocation: { uri: "stack.js" }, region: { startLine: 4 } } }],
    });

    const exemptions = [
      { policy: "no-public", object: "Service/web", reason: "The edge needs it" },
      { policy: "baseline", object: "Job/hook", reason: "It reads the node" },
    ];
    stack.write(
      "keelson.default.yaml",
      `${stack.pins}policies: [./policy]\nexemptions: ${JSON.stringify(exemptions)}\n`,
    );
    expect(await stack.script(program, ["up", "--yes"], env)).toMatchObject({
      code: 0,
      err: expect.stringContaining("It is exempt: The edge needs it"),
    });
    expect((await stack.get("ConfigMap", "flags")).metadata.labels.team).toBe("shop");
  },
);
