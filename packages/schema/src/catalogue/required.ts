import { lastValue, type FieldFacts, type Timeline } from "./format";

/** Fields that OpenAPI marks as required, although the server defaults them or accepts their zero value. */
const acceptedWithout = new Set([
  "CSIDriver.spec",
  "CSINode.spec",
  "CSINodeSpec.drivers",
  "ControllerRevision.revision",
  "CustomResourceDefinitionVersion.served",
  "CustomResourceDefinitionVersion.storage",
  "DeviceClass.spec",
  "EndpointSlice.endpoints",
  "Event.involvedObject",
  "HTTPHeader.value",
  "ISCSIPersistentVolumeSource.lun",
  "ISCSIVolumeSource.lun",
  "LimitRangeSpec.limits",
  "PodFailurePolicy.rules",
  "PodFailurePolicyOnPodConditionsPattern.status",
  "PreferredSchedulingTerm.preference",
  "PriorityClass.value",
  "ResourceClaim.spec",
  "ResourceClaimTemplate.spec",
  "ResourceClaimTemplateSpec.spec",
  "ResourcePool.generation",
  "RoleRef.apiGroup",
  "ScaleIOPersistentVolumeSource.secretRef",
  "ScaleIOVolumeSource.secretRef",
  "SleepAction.seconds",
  "StorageVersion.spec",
  "StorageVersion.status",
  "Sysctl.value",
  "TokenRequest.audience",
  "TokenRequestSpec.audiences",
]);

/** Fields that OpenAPI marks as optional, although the server refuses an object without them. */
const refusedWithout = new Set([
  "CronJob.spec",
  "DaemonSet.spec",
  "Deployment.spec",
  "HorizontalPodAutoscaler.spec",
  "Job.spec",
  "ReplicaSet.spec",
  "StatefulSet.spec",
]);

/**
 * Whether the server refuses an object without this field. OpenAPI's marks have been corrected over the years while
 * the server stayed the same, so a mark that a later version dropped doesn't count.
 */
export function isRequired(type: string, field: string, facts: FieldFacts, timeline: Timeline<FieldFacts>): boolean {
  const key = `${type.slice(type.lastIndexOf(".") + 1)}.${field}`;
  if (refusedWithout.has(key)) return true;
  return facts.required === true && lastValue(timeline).required === true && !acceptedWithout.has(key);
}
