import { until } from "../../cluster/test/connections";
import { testCluster, uniqueName } from "@test-support/sandbox";

// Each pod says the same thing twice: in its command for a real kubelet, and in annotations for the simulated one.
const namespace = "default";
const base = `/api/v1/namespaces/${namespace}`;
const container = (script?: string, rest = {}) => ({
  name: "main",
  image: "localhost/busybox:1",
  command: script && ["sh", "-c", script],
  ...rest,
});

async function run(spec: object, asked: Record<string, string> = {}) {
  const [cluster, name] = [await testCluster(), uniqueName("pod")];
  const annotations = Object.fromEntries(
    Object.entries(asked).map(([key, value]) => [`sandbox.keelson/${key}`, value]),
  );
  const post = (plural: string, body: object) => cluster.request({ method: "POST", path: `${base}/${plural}`, body });
  const get = (path: string) => cluster.request<any>({ method: "GET", path: `${base}/${path}` });
  await post("pods", { metadata: { name, annotations }, spec: { terminationGracePeriodSeconds: 2, ...spec } });
  return {
    post,
    log: (query: string) => get(`pods/${name}/log?${query}`),
    events: async (reason: string) =>
      (await get(`events?fieldSelector=involvedObject.name=${name},reason=${reason}`)).items,
    async status(reached: (status: any) => unknown) {
      let status: any;
      await until(async () => reached((status = (await get(`pods/${name}`)).status)));
      return status;
    },
    async remove() {
      await cluster.request({ method: "DELETE", path: `${base}/pods/${name}` });
      await until(() =>
        get(`pods/${name}`).then(
          () => false,
          ({ status }) => status === 404,
        ),
      );
    },
  };
}

const ready = (status: any) =>
  status.conditions?.some(({ type, status }: any) => type === "Ready" && status === "True");
const waiting = (reason: string) => (status: any) => status.containerStatuses?.[0].state.waiting?.reason === reason;

test.concurrent("init containers and sidecars come first, then the pod is ready, and it can be deleted", async () => {
  const initContainers = [
    container("true", { name: "init" }),
    container(undefined, { name: "side", restartPolicy: "Always" }),
  ];
  const pod = await run({ initContainers, containers: [container()] });
  expect(await pod.status(ready)).toMatchObject({
    phase: "Running",
    podIP: expect.any(String),
    initContainerStatuses: [{ state: { terminated: { exitCode: 0, reason: "Completed" } } }, { started: true }],
    containerStatuses: [{ ready: true, restartCount: 0, state: { running: {} } }],
  });
  await pod.remove();
});

test.concurrent("a crash loop shows its exit code and its logs", async () => {
  const pod = await run(
    { containers: [container("echo one; echo two; exit 3")] },
    { "exit-code": "3", logs: "one\ntwo" },
  );
  expect(await pod.status(waiting("CrashLoopBackOff"))).toMatchObject({
    phase: "Running",
    containerStatuses: [{ ready: false, lastState: { terminated: { exitCode: 3, reason: "Error" } } }],
  });
  expect(await pod.log("tailLines=1")).toBe("two\n");
  await pod.remove();
});

test.concurrent.each([
  ["0", "Never", "Succeeded"],
  ["0", "OnFailure", "Succeeded"],
  ["7", "Never", "Failed"],
])("exit code %s under the policy %s ends as %s", async (code, restartPolicy, phase) => {
  const pod = await run({ restartPolicy, containers: [container(`exit ${code}`)] }, { "exit-code": code });
  const status = await pod.status((status) => status.phase === phase);
  expect(status.containerStatuses[0].state.terminated.exitCode).toBe(Number(code));
  await pod.remove();
});

test.concurrent("a failed init container fails a pod that is never restarted", async () => {
  const spec = {
    restartPolicy: "Never",
    initContainers: [container("exit 1", { name: "init" })],
    containers: [container()],
  };
  const pod = await run(spec, { container: "init", "exit-code": "1" });
  expect(waiting("PodInitializing")(await pod.status(({ phase }) => phase === "Failed"))).toBe(true);
  await pod.remove();
});

test.concurrent.each([
  ["InvalidImageName", { image: "localhost/Not Valid" }],
  ["ImagePullBackOff", { image: "localhost/missing:1" }],
  ["ErrImageNeverPull", { image: "localhost/missing:1", imagePullPolicy: "Never" }],
])("a bad image is reported as %s", async (reason, image) => {
  const pod = await run({ containers: [container(undefined, image)] }, { "pull-error": "true" });
  const status = await pod.status(waiting(reason));
  expect([status.phase, status.containerStatuses[0].state.waiting.message]).toEqual([
    "Pending",
    expect.stringContaining(image.image),
  ]);
  await pod.remove();
});

test.concurrent("a missing ConfigMap holds a container back until it appears", async () => {
  const name = uniqueName("late");
  const pod = await run({
    containers: [container(undefined, { env: [{ name: "A", valueFrom: { configMapKeyRef: { name, key: "a" } } }] })],
  });
  const status = await pod.status(waiting("CreateContainerConfigError"));
  expect(status.containerStatuses[0].state.waiting.message).toBe(`configmap "${name}" not found`);
  await pod.post("configmaps", { metadata: { name }, data: { a: "1" } });
  await pod.status(ready);
  await pod.remove();
});

test.concurrent("a missing volume source is told in an event until it appears", async () => {
  const name = uniqueName("late");
  const volumes = [{ name: "v", secret: { secretName: name } }];
  const pod = await run({
    volumes,
    containers: [container(undefined, { volumeMounts: [{ name: "v", mountPath: "/v" }] })],
  });
  await pod.status(waiting("ContainerCreating"));
  await until(async () => (await pod.events("FailedMount")).length > 0);
  expect((await pod.events("FailedMount"))[0].message).toBe(
    `MountVolume.SetUp failed for volume "v" : secret "${name}" not found`,
  );
  await pod.post("secrets", { metadata: { name } });
  await pod.status(ready);
  await pod.remove();
});
