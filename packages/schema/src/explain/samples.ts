import type { JsonObject } from "../json";

const labels = { app: "example" };
const containers = [{ name: "web", image: "nginx:1.28" }];
const template = { metadata: { labels }, spec: { containers } };
const workload = { spec: { selector: { matchLabels: labels }, template } };
const job = {
  spec: { template: { spec: { restartPolicy: "Never", containers: [{ name: "task", image: "busybox" }] } } },
};
const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get", "list"] }];
const binding = (kind: string): JsonObject => ({
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind, name: "example" },
  subjects: [{ kind: "ServiceAccount", name: "example", namespace: "default" }],
});
const podRules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }];
const webhooks = [
  {
    name: "pods.example.com",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: { service: { namespace: "default", name: "example" } },
    rules: podRules,
  },
];
const devices = { requests: [{ name: "gpu", exactly: { deviceClassName: "gpu.example.com" } }] };
const access = { resourceAttributes: { verb: "get", resource: "pods", namespace: "default" } };

/** Examples for the kinds whose required fields alone make no valid or no useful object, by `Kind` or `group/Kind`. */
export const samples: Record<string, JsonObject> = {
  APIService: {
    metadata: { name: "v1.example.com" },
    spec: {
      group: "example.com",
      version: "v1",
      groupPriorityMinimum: 1000,
      versionPriority: 10,
      service: { namespace: "default", name: "example" },
    },
  },
  Binding: { target: { kind: "Node", name: "worker-1" } },
  CSIDriver: { spec: { attachRequired: false } },
  ClusterRole: { rules },
  ClusterRoleBinding: binding("ClusterRole"),
  ConfigMap: { data: { LOG_LEVEL: "info" } },
  ControllerRevision: { revision: 1, data: { replicas: 2 } },
  CronJob: { spec: { schedule: "0 3 * * *", jobTemplate: job } },
  CustomResourceDefinition: {
    metadata: { name: "widgets.example.com" },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
    },
  },
  DaemonSet: workload,
  Deployment: workload,
  EndpointSlice: { addressType: "IPv4", endpoints: [{ addresses: ["192.0.2.1"] }], ports: [{ port: 80 }] },
  Event: { involvedObject: { kind: "Pod", namespace: "default", name: "example" }, reason: "Checked" },
  "events.k8s.io/Event": {
    eventTime: "2030-01-01T00:00:00.000000Z",
    regarding: { kind: "Pod", namespace: "default", name: "example" },
    reportingController: "example.com/checker",
    reportingInstance: "checker-1",
    type: "Normal",
    action: "Check",
    reason: "Checked",
  },
  HorizontalPodAutoscaler: {
    spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "example" }, maxReplicas: 5 },
  },
  IPAddress: { metadata: { name: "192.0.2.1" }, spec: { parentRef: { resource: "services", name: "example" } } },
  Ingress: { spec: { defaultBackend: { service: { name: "example", port: { number: 80 } } } } },
  IngressClass: { spec: { controller: "example.com/ingress" } },
  Job: job,
  Lease: { spec: { holderIdentity: "example", leaseDurationSeconds: 15 } },
  LimitRange: { spec: { limits: [{ type: "Container", default: { memory: "256Mi" } }] } },
  LocalSubjectAccessReview: { spec: { user: "example", ...access } },
  MutatingAdmissionPolicy: {
    spec: {
      matchConstraints: { resourceRules: podRules },
      reinvocationPolicy: "Never",
      mutations: [
        {
          patchType: "ApplyConfiguration",
          applyConfiguration: { expression: "Object{spec: Object.spec{enableServiceLinks: false}}" },
        },
      ],
    },
  },
  MutatingAdmissionPolicyBinding: { spec: { policyName: "example" } },
  MutatingWebhookConfiguration: { webhooks },
  NetworkPolicy: { spec: { podSelector: { matchLabels: labels }, ingress: [{ from: [{ podSelector: {} }] }] } },
  PersistentVolume: {
    spec: { accessModes: ["ReadWriteOnce"], capacity: { storage: "1Gi" }, hostPath: { path: "/srv/example" } },
  },
  PersistentVolumeClaim: { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } },
  Pod: { spec: { containers } },
  PodDisruptionBudget: { spec: { maxUnavailable: 1, selector: { matchLabels: labels } } },
  PodTemplate: { template },
  FlowSchema: { spec: { priorityLevelConfiguration: { name: "workload-low" } } },
  PriorityClass: { value: 1000 },
  PriorityLevelConfiguration: { spec: { type: "Limited", limited: { limitResponse: { type: "Reject" } } } },
  ReplicaSet: workload,
  ReplicationController: { spec: { selector: labels, template } },
  ResourceClaim: { spec: { devices } },
  ResourceClaimTemplate: { spec: { spec: { devices } } },
  ResourceQuota: { spec: { hard: { pods: 10 } } },
  ResourceSlice: {
    spec: { driver: "gpu.example.com", nodeName: "worker-1", pool: { name: "worker-1", resourceSliceCount: 1 } },
  },
  Role: { rules },
  RoleBinding: binding("Role"),
  Secret: { stringData: { password: "change-me" } },
  SelfSubjectAccessReview: { spec: access },
  SelfSubjectRulesReview: { spec: { namespace: "default" } },
  Service: { spec: { selector: labels, ports: [{ port: 80 }] } },
  ServiceCIDR: { spec: { cidrs: ["192.0.2.0/24"] } },
  StatefulSet: { spec: { serviceName: "example", ...workload.spec } },
  StorageClass: { provisioner: "disk.example.com" },
  SubjectAccessReview: { spec: { user: "example", ...access } },
  TokenReview: { spec: { token: "example" } },
  ValidatingAdmissionPolicy: {
    spec: {
      matchConstraints: { resourceRules: podRules },
      validations: [{ expression: "has(object.metadata.labels)" }],
    },
  },
  ValidatingAdmissionPolicyBinding: { spec: { policyName: "example", validationActions: ["Deny"] } },
  ValidatingWebhookConfiguration: { webhooks },
  VolumeAttachment: {
    spec: { attacher: "disk.example.com", nodeName: "worker-1", source: { persistentVolumeName: "example" } },
  },
  VolumeAttributesClass: { driverName: "disk.example.com", parameters: { iops: "3000" } },
};
