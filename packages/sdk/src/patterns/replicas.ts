import {
  Deployment,
  HorizontalPodAutoscaler,
  PodDisruptionBudget,
  log,
  output,
  type CustomResourceOptions,
  type types,
} from "../index";
import type { Autoscaling } from "./args";
import type { Parts } from "./parts";

type Replicas = number | Autoscaling | undefined;

const areSeveral = (replicas: Replicas = 1): boolean => (typeof replicas === "number" ? replicas : replicas.max) > 1;

/** The constraints that spread several replicas over the nodes where possible, and never hold a pod back. */
export function spreading(
  { selector }: Parts,
  replicas: Replicas,
): Pick<types.input.core.v1.PodSpec, "topologySpreadConstraints"> {
  const across = (topologyKey: string): types.input.core.v1.TopologySpreadConstraint => ({
    topologyKey,
    maxSkew: 1,
    whenUnsatisfiable: "ScheduleAnyway",
    labelSelector: { matchLabels: selector },
  });
  return areSeveral(replicas)
    ? { topologySpreadConstraints: ["topology.kubernetes.io/zone", "kubernetes.io/hostname"].map(across) }
    : {};
}

/** One pod at a time may be evicted, so a drain is never blocked for good. */
export function makeBudget(parts: Parts, replicas: Replicas): PodDisruptionBudget | undefined {
  // One pod of a Job among the selected ones, even a finished pod, makes the budget allow no eviction at all.
  const matchExpressions = [{ key: "job-name", operator: "DoesNotExist" }];
  const spec = { maxUnavailable: 1, selector: { matchLabels: parts.selector, matchExpressions } };
  return areSeveral(replicas) ? parts.make("disruptionBudget", PodDisruptionBudget, { spec }) : undefined;
}

/** An autoscaler aims at a share of the pod's request, so every container needs one. A limit stands in for a request. */
function checkCpuRequests(parts: Parts): void {
  const { resources, overrides } = parts.args;
  const main = parts.override("container", { name: parts.name, resources });
  const given = [{ name: main.name, resources: main.resources }, overrides?.pod?.containers ?? []];
  void output(given).apply(
    (containers) => {
      const lacking = (
        containers.flat() as { name: string; resources?: Record<string, { cpu?: unknown } | undefined> }[]
      )
        .filter(({ resources }) => !resources?.requests?.cpu && !resources?.limits?.cpu)
        .map(({ name }) => name);
      if (lacking.length > 0)
        void log.warn(
          `It will never scale, unless a LimitRange gives it a CPU request. Set resources.requests.cpu for ${lacking.join(" and ")}.`,
          parts.component,
        );
    },
    { declares: false },
  );
}

export function makeDeployment(
  parts: Parts,
  replicas: Replicas,
  template: types.input.core.v1.PodTemplateSpec,
  opts: CustomResourceOptions,
): [Deployment, HorizontalPodAutoscaler | undefined] {
  const spec = {
    replicas: typeof replicas === "object" ? undefined : replicas,
    selector: { matchLabels: parts.selector },
    template,
  };
  const deployment = parts.make("deployment", Deployment, { spec }, opts);
  if (typeof replicas !== "object") return [deployment, undefined];
  checkCpuRequests(parts);
  const autoscaler = parts.make("autoscaler", HorizontalPodAutoscaler, {
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: deployment.metadata.name },
      minReplicas: replicas.min,
      maxReplicas: replicas.max,
      metrics: [
        {
          type: "Resource",
          resource: { name: "cpu", target: { type: "Utilization", averageUtilization: replicas.cpu } },
        },
      ],
    },
  });
  return [deployment, autoscaler];
}
