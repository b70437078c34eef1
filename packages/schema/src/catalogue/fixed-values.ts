const PROTOCOLS = "TCP UDP SCTP";
const PULL_POLICIES = "Always IfNotPresent Never";
const ACCESS_MODES = "ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod";
const EFFECTS = "NoSchedule PreferNoSchedule NoExecute";
const PROFILES = "RuntimeDefault Localhost Unconfined";
const PREEMPTION = "PreemptLowerPriority Never";
const WEBHOOK = {
  failurePolicy: "Fail Ignore",
  matchPolicy: "Equivalent Exact",
  sideEffects: "None NoneOnDryRun Some Unknown",
};
const CONTAINER = { imagePullPolicy: PULL_POLICIES, terminationMessagePolicy: "File FallbackToLogsOnError" };

/**
 * The allowed values of fields, by type and field. The published OpenAPI documents leave enums out, so a test holds
 * these against an API server's.
 */
export const FIXED_VALUES: Record<string, Record<string, string>> = {
  "core.v1.Container": CONTAINER,
  "core.v1.EphemeralContainer": CONTAINER,
  "core.v1.ContainerPort": { protocol: PROTOCOLS },
  "core.v1.EndpointPort": { protocol: PROTOCOLS },
  "core.v1.ServicePort": { protocol: PROTOCOLS },
  "core.v1.HTTPGetAction": { scheme: "HTTP HTTPS" },
  "core.v1.PodSpec": {
    restartPolicy: "Always OnFailure Never",
    dnsPolicy: "ClusterFirst ClusterFirstWithHostNet Default None",
    preemptionPolicy: PREEMPTION,
  },
  "core.v1.PodSecurityContext": {
    fsGroupChangePolicy: "Always OnRootMismatch",
    supplementalGroupsPolicy: "Merge Strict",
  },
  "core.v1.SecurityContext": { procMount: "Default Unmasked" },
  "core.v1.SeccompProfile": { type: PROFILES },
  "core.v1.AppArmorProfile": { type: PROFILES },
  "core.v1.VolumeMount": { mountPropagation: "None HostToContainer Bidirectional" },
  "core.v1.HostPathVolumeSource": {
    type: "Directory DirectoryOrCreate File FileOrCreate Socket CharDevice BlockDevice",
  },
  "core.v1.ImageVolumeSource": { pullPolicy: PULL_POLICIES },
  "core.v1.Taint": { effect: EFFECTS },
  "core.v1.Toleration": { effect: EFFECTS, operator: "Equal Exists Lt Gt" },
  "core.v1.NodeSelectorRequirement": { operator: "In NotIn Exists DoesNotExist Gt Lt" },
  "core.v1.TopologySpreadConstraint": {
    whenUnsatisfiable: "DoNotSchedule ScheduleAnyway",
    nodeAffinityPolicy: "Honor Ignore",
    nodeTaintsPolicy: "Honor Ignore",
  },
  "core.v1.ServiceSpec": {
    type: "ClusterIP NodePort LoadBalancer ExternalName",
    sessionAffinity: "None ClientIP",
    externalTrafficPolicy: "Cluster Local",
    internalTrafficPolicy: "Cluster Local",
    ipFamilies: "IPv4 IPv6",
    ipFamilyPolicy: "SingleStack PreferDualStack RequireDualStack",
  },
  "core.v1.PersistentVolumeClaimSpec": { accessModes: ACCESS_MODES, volumeMode: "Filesystem Block" },
  "core.v1.PersistentVolumeSpec": {
    accessModes: ACCESS_MODES,
    volumeMode: "Filesystem Block",
    persistentVolumeReclaimPolicy: "Retain Delete Recycle",
  },
  "meta.v1.LabelSelectorRequirement": { operator: "In NotIn Exists DoesNotExist" },
  "apps.v1.DeploymentStrategy": { type: "RollingUpdate Recreate" },
  "apps.v1.DaemonSetUpdateStrategy": { type: "RollingUpdate OnDelete" },
  "apps.v1.StatefulSetUpdateStrategy": { type: "RollingUpdate OnDelete" },
  "apps.v1.StatefulSetSpec": { podManagementPolicy: "OrderedReady Parallel" },
  "apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy": {
    whenDeleted: "Retain Delete",
    whenScaled: "Retain Delete",
  },
  "batch.v1.JobSpec": { completionMode: "NonIndexed Indexed", podReplacementPolicy: "TerminatingOrFailed Failed" },
  "batch.v1.CronJobSpec": { concurrencyPolicy: "Allow Forbid Replace" },
  "batch.v1.PodFailurePolicyRule": { action: "FailJob FailIndex Ignore Count" },
  "autoscaling.v2.MetricSpec": { type: "Resource ContainerResource Pods Object External" },
  "autoscaling.v2.MetricTarget": { type: "Utilization Value AverageValue" },
  "autoscaling.v2.HPAScalingPolicy": { type: "Pods Percent" },
  "autoscaling.v2.HPAScalingRules": { selectPolicy: "Max Min Disabled" },
  "networking.v1.HTTPIngressPath": { pathType: "Prefix Exact ImplementationSpecific" },
  "networking.v1.NetworkPolicyPort": { protocol: PROTOCOLS },
  "networking.v1.NetworkPolicySpec": { policyTypes: "Ingress Egress" },
  "discovery.v1.EndpointPort": { protocol: PROTOCOLS },
  "discovery.v1.EndpointSlice": { addressType: "IPv4 IPv6 FQDN" },
  "policy.v1.PodDisruptionBudgetSpec": { unhealthyPodEvictionPolicy: "IfHealthyBudget AlwaysAllow" },
  "rbac.v1.RoleRef": { kind: "Role ClusterRole" },
  "rbac.v1.Subject": { kind: "ServiceAccount User Group" },
  "scheduling.v1.PriorityClass": { preemptionPolicy: PREEMPTION },
  "storage.v1.StorageClass": {
    reclaimPolicy: "Delete Retain Recycle",
    volumeBindingMode: "Immediate WaitForFirstConsumer",
  },
  "apiextensions.v1.CustomResourceDefinitionSpec": { scope: "Namespaced Cluster" },
  "admissionregistration.v1.ValidatingWebhook": WEBHOOK,
  "admissionregistration.v1.MutatingWebhook": { ...WEBHOOK, reinvocationPolicy: "Never IfNeeded" },
  "admissionregistration.v1.RuleWithOperations": { operations: "CREATE UPDATE DELETE CONNECT *" },
  "admissionregistration.v1.ValidatingAdmissionPolicySpec": { failurePolicy: "Fail Ignore" },
  "admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec": { validationActions: "Deny Warn Audit" },
};

export const fixedValues = (type: string, field: string): string[] | undefined =>
  FIXED_VALUES[type]?.[field]?.split(" ");
