import { until } from "../../cluster/test/connections";
import { testCluster, uniqueName } from "@test-support/sandbox";

async function create(apiVersion: string, kind: string, fields: object, annotations = {}) {
  const cluster = await testCluster();
  const resource = (await cluster.discovery.find(apiVersion, kind))!;
  const address = { resource, namespace: "default", name: uniqueName("simulated") };
  await cluster.create(address, { metadata: { name: address.name, annotations }, ...fields });
  return {
    name: address.name,
    patch: (patch: object) => cluster.patch(address, patch),
    remove: () => cluster.delete(address),
    async when(reached: (object: any) => unknown) {
      let object: any;
      await until(async () => reached((object = await cluster.get(address))));
      return object;
    },
  };
}

const containers = [{ name: "main", image: "app" }];
const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
const main = (pod: any) => pod.status.containerStatuses?.[0] ?? { state: {} };

test.concurrent("a claim is bound and grown, and its volume goes with it", async () => {
  const pvc = await create("v1", "PersistentVolumeClaim", { spec: claim });
  const { spec } = await pvc.when(({ status }) => status.phase === "Bound");
  await pvc.patch({ spec: { resources: { requests: { storage: "2Gi" } } } });
  await pvc.when(({ status }) => status.capacity.storage === "2Gi");
  const cluster = await testCluster();
  const volume = { resource: (await cluster.discovery.find("v1", "PersistentVolume"))!, name: spec.volumeName };
  expect(await cluster.get(volume)).toMatchObject({
    spec: { storageClassName: "standard", capacity: { storage: "2Gi" } },
  });
  await pvc.remove();
  await until(async () => !(await cluster.get(volume)));
});

test.concurrent("a claim that waits for its first consumer is bound when a pod comes", async () => {
  const late = await create("storage.k8s.io/v1", "StorageClass", {
    provisioner: "disks.example",
    volumeBindingMode: "WaitForFirstConsumer",
  });
  const pvc = await create("v1", "PersistentVolumeClaim", { spec: { ...claim, storageClassName: late.name } });
  const pod = await create("v1", "Pod", {
    spec: { containers, volumes: [{ name: "v", persistentVolumeClaim: { claimName: pvc.name } }] },
  });
  await pod.when((pod) => main(pod).ready);
  expect((await pvc.when(Boolean)).status.phase).toBe("Bound");
});

test.concurrent("load balancers and Ingresses get an address", async () => {
  const exposed = [
    await create("v1", "Service", { spec: { type: "LoadBalancer", ports: [{ port: 80 }] } }),
    await create("networking.k8s.io/v1", "Ingress", {
      spec: { defaultBackend: { service: { name: "a", port: { number: 80 } } } },
    }),
  ];
  for (const each of exposed) {
    expect((await each.when(({ status }) => status.loadBalancer.ingress)).status.loadBalancer.ingress[0].ip).toMatch(
      /^198\.19\./,
    );
  }
});

test.concurrent("a container that crashes twice heals", async () => {
  const pod = await create(
    "v1",
    "Pod",
    { spec: { containers } },
    { "sandbox.keelson/exit-code": "1", "sandbox.keelson/failures": "2" },
  );
  expect(main(await pod.when((pod) => main(pod).ready)).restartCount).toBe(2);
});

test.concurrent("a slow start and a failing probe last until their annotations go", async () => {
  const pod = await create("v1", "Pod", { spec: { containers } }, { "sandbox.keelson/start-delay": "forever" });
  await pod.when((pod) => main(pod).state.waiting?.reason === "ContainerCreating");
  await pod.patch({
    metadata: { annotations: { "sandbox.keelson/start-delay": null, "sandbox.keelson/never-ready": "true" } },
  });
  expect(main(await pod.when((pod) => main(pod).state.running)).ready).toBe(false);
  await pod.patch({ metadata: { annotations: null } });
  await pod.when((pod) => main(pod).ready);
});

test.concurrent("a task runs for as long as it is asked to, up to its deadline", async () => {
  const spec = { containers, restartPolicy: "Never", activeDeadlineSeconds: 1 };
  const pod = await create("v1", "Pod", { spec }, { "sandbox.keelson/run-time": "1h" });
  expect((await pod.when(({ status }) => status.phase === "Failed")).status.reason).toBe("DeadlineExceeded");
});

test.concurrent("a misspelt annotation is reported, not ignored", async () => {
  const pod = await create("v1", "Pod", { spec: { containers } }, { "sandbox.keelson/exitcode": "1" });
  expect(main(await pod.when((pod) => main(pod).state.waiting?.message)).state.waiting.message).toContain(
    "exitcode is unknown",
  );
});

test.concurrent("a load balancer that is held pending gets its address only when it is let go", async () => {
  const service = { spec: { type: "LoadBalancer", ports: [{ port: 80 }] } };
  const held = await create("v1", "Service", service, { "sandbox.keelson/pending": "true" });
  await (await create("v1", "Service", service)).when(({ status }) => status.loadBalancer.ingress);
  expect((await held.when(Boolean)).status.loadBalancer).toEqual({});
  await held.patch({ metadata: { annotations: null } });
  await held.when(({ status }) => status.loadBalancer.ingress);
});
