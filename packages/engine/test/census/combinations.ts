import type { Dice } from "@test-support/dice";

// Random specs of common kinds, each of which the server takes for a new object. They have what charts have: blank values,
// empty structs, lists in any order, and fields that exclude each other.

export function specMakers(random: Dice): Record<string, () => object> {
  const pick = (...options: any[]) => random.pick(options);
  const maybe = (...options: any[]) => pick(undefined, ...options);
  const shuffled = (items: any[]) =>
    items.reduce((list, item) => list.toSpliced(pick(...list.keys(), list.length), 0, item), []);
  const some = (...items: any[]) => shuffled(items.filter(() => random.chance(0.5)));
  const labels = { app: "web" };

  const container = (name: string, volumes: { name: string }[]) => ({
    name,
    image: pick("a", "a:1", "a:latest"),
    env: some(
      { name: "A", value: pick("1", "", null) },
      {
        name: pick("A", "B"),
        valueFrom: pick({ fieldRef: { fieldPath: "metadata.name" } }, { secretKeyRef: { name: "s", key: "k" } }),
      },
    ),
    ports: some(
      { containerPort: pick(1, 2), name: `${name}a`, protocol: maybe("UDP", null) },
      { containerPort: pick(2, 3), name: `${name}b` },
    ),
    resources: maybe(null, {}, { limits: { cpu: 1 } }, { requests: { cpu: "0.1" }, limits: null }),
    securityContext: maybe(
      {},
      { capabilities: { drop: ["ALL"] } },
      { seccompProfile: pick({ type: "RuntimeDefault" }, { type: "Localhost", localhostProfile: "a" }) },
    ),
    volumeMounts: volumes.map(({ name }, index) => ({ name, mountPath: `/${index}`, subPath: maybe("x") })),
  });
  const probe = () =>
    maybe(null, { httpGet: { port: 80 } }, { tcpSocket: { port: 80 }, periodSeconds: 3 }, { exec: { command: ["a"] } });

  function template(more: object = {}) {
    const sources = [
      {},
      { emptyDir: {} },
      { emptyDir: { medium: "Memory" } },
      { configMap: { name: "c" } },
      { secret: { secretName: "s" } },
    ];
    const volumes = some("v", "w").map((name) => ({ name, ...pick(...sources) }));
    const [first, second, third] = shuffled(["x", "y", "z"]);
    const spec = {
      volumes,
      nodeSelector: { nowhere: "yes" },
      serviceAccountName: maybe("", "other"),
      imagePullSecrets: some({ name: "p" }, { name: pick("p", "q") }),
      affinity: maybe({}, null),
      initContainers: some(container(first, [])),
      containers: [{ ...container(second, volumes), livenessProbe: probe() }, ...some(container(third, volumes))],
      ...more,
    };
    return { metadata: { labels, annotations: maybe(null, { note: "1" }) }, spec };
  }
  const workload = (spec: object) => ({ spec: { selector: { matchLabels: labels }, template: template(), ...spec } });
  const strategy = (other: string, tuning: object) =>
    maybe({}, { type: other }, { type: other, rollingUpdate: null }, { rollingUpdate: tuning });

  function service() {
    const type = maybe("ClusterIP", "NodePort", "LoadBalancer", "ExternalName", "", null);
    const sessionAffinity = maybe("None", "ClientIP");
    // The server hands a node port on by the port's name, and refuses to give one to two numbers.
    const ports = some({ name: "udp", port: 53, protocol: "UDP" }, { name: pick("a", "b"), port: pick(80, 81) });
    const spec = {
      type,
      externalName: type === "ExternalName" ? "example.com" : undefined,
      selector: maybe(null, { a: "b" }, { c: "d" }),
      ports: shuffled([{ name: "tcp", port: 53, protocol: maybe("TCP", null) }, ...ports]).map((port) => ({
        ...port,
        targetPort: maybe(90, "x", null),
        nodePort: maybe(null, 0),
      })),
      externalTrafficPolicy: ["NodePort", "LoadBalancer"].includes(type) ? maybe("Local", "Cluster") : undefined,
      sessionAffinity,
      sessionAffinityConfig: sessionAffinity === "ClientIP" ? maybe({ clientIP: { timeoutSeconds: 5 } }) : undefined,
    };
    return { spec };
  }

  const backend = () =>
    pick(
      { service: { name: "a", port: pick({ number: 80 }, { name: "http" }) } },
      { resource: { apiGroup: "example.com", kind: "A", name: "a" } },
    );
  const peers = () => maybe(null, [], [{ podSelector: {} }], [{ ipBlock: { cidr: "10.0.0.0/8" } }]);
  const target = () =>
    pick({ type: "Utilization", averageUtilization: 50 }, { type: "AverageValue", averageValue: "0.5" });
  const texts = () => Object.fromEntries(some("a", "b").map((key) => [key, pick("YQ==", "Yg==", "", null)]));

  return {
    "v1 Service": service,
    "apps/v1 Deployment": () => workload({ replicas: 0, strategy: strategy("Recreate", { maxSurge: 2 }) }),
    "apps/v1 StatefulSet": () =>
      workload({
        replicas: 0,
        updateStrategy: maybe({ type: "OnDelete" }, { rollingUpdate: { partition: 1 } }),
        persistentVolumeClaimRetentionPolicy: maybe({}, { whenDeleted: "Delete" }),
      }),
    "apps/v1 DaemonSet": () => workload({ updateStrategy: strategy("OnDelete", { maxUnavailable: 2 }) }),
    "batch/v1 CronJob": () => ({
      spec: {
        schedule: "@yearly",
        suspend: true,
        timeZone: maybe(null, "Etc/UTC"),
        jobTemplate: {
          spec: {
            completionMode: maybe("NonIndexed"),
            template: template({ restartPolicy: pick("Never", "OnFailure") }),
          },
        },
      },
    }),
    "autoscaling/v2 HorizontalPodAutoscaler": () => ({
      spec: {
        scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "none" },
        maxReplicas: 3,
        minReplicas: maybe(null, 2),
        metrics: maybe(null, [], [{ type: "Resource", resource: { name: pick("cpu", "memory"), target: target() } }]),
        behavior: maybe(
          null,
          {},
          { scaleDown: { stabilizationWindowSeconds: 5 } },
          { scaleUp: { selectPolicy: "Min" } },
        ),
      },
    }),
    "networking.k8s.io/v1 Ingress": () => {
      const rules = some({
        host: maybe("a.example.com", null),
        http: { paths: [{ path: "/", pathType: "Prefix", backend: backend() }] },
      });
      return {
        spec: {
          rules,
          defaultBackend: rules.length > 0 ? maybe(null, backend()) : backend(),
          tls: maybe(null, [], [{ secretName: "s" }]),
        },
      };
    },
    "networking.k8s.io/v1 NetworkPolicy": () => ({
      spec: {
        podSelector: maybe({}, null, { matchLabels: labels }),
        ingress: maybe(null, [], [{ from: peers() }]),
        egress: maybe(null, [], [{ to: peers() }]),
        policyTypes: maybe(null, [], ["Ingress"]),
      },
    }),
    "policy/v1 PodDisruptionBudget": () => ({
      spec: {
        selector: maybe({}, null, { matchLabels: labels }),
        ...pick({ minAvailable: pick(0, "50%"), maxUnavailable: maybe(null) }, { maxUnavailable: 1 }),
      },
    }),
    "v1 ConfigMap": () =>
      pick({ data: texts(), binaryData: maybe(null, {}) }, { binaryData: texts(), data: maybe(null, {}) }),
    "v1 Secret": () => ({
      type: maybe("", "Opaque", null),
      data: maybe(null, texts()),
      stringData: maybe(null, texts()),
    }),
    "v1 ServiceAccount": () => ({
      imagePullSecrets: maybe(null, some({ name: "p" }, { name: "q" })),
      secrets: some({ name: "a" }, { name: pick("a", "b") }),
      automountServiceAccountToken: maybe(null, false),
    }),
  };
}
