import { groupKind } from "@keelson/data";
import { conventions } from "./conventions";
import { numberAt } from "./fields";
import { address, apiService, claim, definition, namespace, quota, secret, service, volume } from "./infrastructure";
import { findOperatorRule } from "./operators";
import type { Facts, Observed, Verdict } from "./types";
import { ready, waiting, type Rule } from "./verdicts";
import { daemonSet, deployment, job, pod, replicaSet, statefulSet } from "./workloads";

/**
 * The rule for kinds whose status tells of things outside their control: metrics, other objects' pods, an approver, a
 * machine.
 */
const atOnce: Rule = () => ready();

const rules = new Map<string, Rule>([
  ["apps/Deployment", deployment],
  ["apps/StatefulSet", statefulSet],
  ["apps/DaemonSet", daemonSet],
  ["apps/ReplicaSet", replicaSet],
  ["/ReplicationController", replicaSet],
  ["batch/Job", job],
  ["/Pod", pod],
  ["/Service", service],
  ["networking.k8s.io/Ingress", address],
  ["/PersistentVolumeClaim", claim],
  ["/PersistentVolume", volume],
  ["apiextensions.k8s.io/CustomResourceDefinition", definition],
  ["apiregistration.k8s.io/APIService", apiService],
  ["/Namespace", namespace],
  ["/Secret", secret],
  ["/ResourceQuota", quota],
  ["autoscaling/HorizontalPodAutoscaler", atOnce],
  ["policy/PodDisruptionBudget", atOnce],
  ["batch/CronJob", atOnce],
  ["/Node", atOnce],
  ["certificates.k8s.io/CertificateSigningRequest", atOnce],
  ["admissionregistration.k8s.io/ValidatingAdmissionPolicy", atOnce],
  ["flowcontrol.apiserver.k8s.io/FlowSchema", atOnce],
  ["resource.k8s.io/ResourceClaim", atOnce],
]);

/** Whether a built-in kind has a readiness rule of its own. */
export function hasRule(apiVersion: string, kind: string): boolean {
  return rules.has(groupKind({ apiVersion, kind }));
}

/** What the object's own state says about its current generation. */
export function judgeReadiness(object: Observed, facts: Facts = {}): Verdict {
  const rule = rules.get(groupKind(object)) ?? findOperatorRule(object) ?? conventions;
  const verdict = rule(object, facts);
  if (!object.metadata.deletionTimestamp || verdict.state === "failed") return verdict;
  const expired =
    rule === job &&
    numberAt(object, "spec.ttlSecondsAfterFinished") !== undefined &&
    verdict.state === "ready" &&
    verdict.note === undefined;
  return expired ? verdict : waiting("it is being deleted");
}
