const rbacGroup = "rbac.authorization.k8s.io";
const pod = (container, more) => ({
  terminationGracePeriodSeconds: 1,
  containers: [{ name: "main", image: "localhost/busybox:1", ...container }],
  ...more,
});

/** The kinds of the random objects. A new value updates some in place, and replaces the others. */
const KINDS = {
  plain: {
    ...{ apiVersion: "v1", kind: "ConfigMap", plural: "configmaps" },
    fields: (value) => ({ data: { [value]: "x" } }),
    valueOf: (live) => Object.keys(live.data).join(),
  },
  frozen: {
    ...{ apiVersion: "v1", kind: "Secret", plural: "secrets" },
    fields: (value) => ({ immutable: true, stringData: { value: `secret-${value}` } }),
    valueOf: (live) => atob(live.data.value).slice("secret-".length),
  },
  service: {
    ...{ apiVersion: "v1", kind: "Service", plural: "services" },
    fields: (value) => ({ spec: { ports: [{ name: value, port: 80 }] } }),
    valueOf: (live) => live.spec.ports.map(({ name }) => name).join(),
  },
  workload: {
    ...{ apiVersion: "apps/v1", kind: "Deployment", plural: "deployments" },
    fields(value) {
      // The selector, which can't change, does so with every other value.
      const labels = { app: `app-${Number(value.slice(1)) >> 1}` };
      return {
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod({ args: [value] }) } },
      };
    },
    valueOf: (live) => live.spec.template.spec.containers.flatMap(({ args }) => args).join(),
  },
  binding: {
    ...{ apiVersion: `${rbacGroup}/v1`, kind: "RoleBinding", plural: "rolebindings" },
    fields: (value) => ({ roleRef: { apiGroup: rbacGroup, kind: "Role", name: value } }),
    valueOf: (live) => live.roleRef.name,
  },
  claim: {
    ...{ apiVersion: "v1", kind: "PersistentVolumeClaim", plural: "persistentvolumeclaims" },
    fields: (value) => ({
      metadata: { labels: { value } },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    }),
    valueOf: (live) => live.metadata.labels.value,
  },
};

module.exports = { KINDS, pod };
