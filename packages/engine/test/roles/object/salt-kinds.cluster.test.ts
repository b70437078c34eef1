import * as k from "keelson";
import { changes, liveObject, ok, testStack, uniqueName, workload } from "@test-support/stacks";

test.concurrent(
  "every kind that Salt manages is deployed, updated and removed",
  async () => {
    const stack = await testStack();
    const name = uniqueName("salt");
    const program = (round: string) => () => {
      const labels = { round };
      const wide = { metadata: { name, labels } };
      const metadata = { name: "it", namespace: name, labels };
      const { template } = workload("once");
      const job = { template: { ...template, spec: { ...template.spec, restartPolicy: "Never" } } };
      const env = { env: [{ name: "ROUND", value: round }] };
      const rules = [{ apiGroups: [""], resources: ["pods"], verbs: [round] }];
      const subjects = [{ kind: "ServiceAccount", name: "it", namespace: name }];
      const roleRef = (kind, role) => ({ apiGroup: "rbac.authorization.k8s.io", kind, name: role });
      const port = round === "get" ? 80 : 81;
      const volume = { accessModes: ["ReadWriteOnce"], storageClassName: name };

      new k.Namespace("it", wide);
      new k.Pod("it", { metadata, spec: template.spec });
      new k.PodTemplate("it", { metadata, template: workload("template", env).template });
      new k.Deployment("it", { metadata, spec: workload("deployment", env) });
      new k.StatefulSet("it", { metadata, spec: workload("stateful", env, { serviceName: "it" }) });
      new k.ReplicaSet("it", { metadata, spec: workload("replicas", {}, { replicas: port - 79 }) });
      new k.DaemonSet("it", { metadata, spec: workload("daemon", env) });
      new k.Job("it", { metadata, spec: job });
      new k.CronJob("it", {
        metadata,
        spec: { schedule: `${port - 80} 0 1 1 *`, suspend: true, jobTemplate: { spec: job } },
      });
      new k.Service("it", { metadata, spec: { selector: { app: "deployment" }, ports: [{ port }] } });
      new k.Ingress("it", { metadata, spec: { defaultBackend: { service: { name: "it", port: { number: port } } } } });
      new k.NetworkPolicy("it", {
        metadata,
        spec: { podSelector: {}, ingress: [{ from: [{ podSelector: {} }], ports: [{ port }] }] },
      });
      new k.ConfigMap("it", { metadata, data: { round } });
      new k.Secret("it", { metadata, stringData: { port: `port-${port}` } });
      new k.ServiceAccount("it", { metadata });
      new k.Role("it", { metadata, rules });
      new k.RoleBinding("it", { metadata, subjects, roleRef: roleRef("Role", "it") });
      new k.ClusterRole("it", { ...wide, rules });
      new k.ClusterRoleBinding("it", { ...wide, subjects, roleRef: roleRef("ClusterRole", name) });
      const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "it" };
      new k.HorizontalPodAutoscaler("it", { metadata, spec: { scaleTargetRef, maxReplicas: port } });
      new k.PodDisruptionBudget("it", {
        metadata,
        spec: { maxUnavailable: port, selector: { matchLabels: { app: "deployment" } } },
      });
      new k.StorageClass("it", {
        ...wide,
        provisioner: "kubernetes.io/no-provisioner",
        volumeBindingMode: "WaitForFirstConsumer",
      });
      new k.PersistentVolume("it", {
        ...wide,
        spec: { ...volume, capacity: { storage: "1Gi" }, hostPath: { path: "/data" } },
      });
      new k.PersistentVolumeClaim("it", { metadata, spec: { ...volume, resources: { requests: { storage: "1Gi" } } } });
      new k.ResourceQuota("it", { metadata, spec: { hard: { replicationcontrollers: `${port}` } } });
      new k.LimitRange("it", {
        metadata,
        spec: { limits: [{ type: "PersistentVolumeClaim", max: { storage: `${port}Gi` } }] },
      });
      new k.PriorityClass("it", { ...wide, value: 1, description: round });
      const group = `${name}.example.com`;
      const versions = [
        {
          name: "v1",
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: "object", description: round } },
        },
      ];
      new k.CustomResourceDefinition("it", {
        metadata: { name: `grains.${group}`, labels },
        spec: { group, scope: "Cluster", names: { kind: "Grain", plural: "grains" }, versions },
      });
    };
    const { steps, summary } = await ok(stack.with(program("get")).up());
    const live = () => Promise.all(steps.map((step) => liveObject(step.kind, step.name, step.namespace)));
    expect(summary.create).toBe(28);
    const uids = (await live()).map(({ metadata }) => metadata.uid);

    expect((await ok(stack.with(program("list")).up())).summary.update).toBe(28);
    expect((await live()).map(({ metadata }) => [metadata.uid, metadata.labels.round])).toEqual(
      uids.map((uid) => [uid, "list"]),
    );
    expect(changes(await ok(stack.with(program("list")).preview({ verify: true })))).toEqual([]);

    expect((await ok(stack.with().up({ allowDataLoss: true, maxDeletes: 28 }))).summary.delete).toBe(28);
    expect((await live()).filter(Boolean)).toEqual([]);
  },
  240_000,
);
