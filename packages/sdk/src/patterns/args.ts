import type { Input, Resource, types } from "../index";

/** Fields to merge into what a component makes. Maps merge, `null` removes a field, and anything else replaces. */
export interface Overrides {
  container?: types.input.core.v1.ContainerPatch;
  pod?: types.input.core.v1.PodSpecPatch;
  configMap?: types.input.core.v1.ConfigMapPatch;
  secret?: types.input.core.v1.SecretPatch;
  serviceAccount?: types.input.core.v1.ServiceAccountPatch;
  role?: types.input.rbac.v1.RolePatch;
  roleBinding?: types.input.rbac.v1.RoleBindingPatch;
  /** Merged into each of the component's network policies. */
  networkPolicy?: types.input.networking.v1.NetworkPolicyPatch;
  service?: types.input.core.v1.ServicePatch;
  deployment?: types.input.apps.v1.DeploymentPatch;
  statefulSet?: types.input.apps.v1.StatefulSetPatch;
  job?: types.input.batch.v1.JobPatch;
  cronJob?: types.input.batch.v1.CronJobPatch;
  autoscaler?: types.input.autoscaling.v2.HorizontalPodAutoscalerPatch;
  disruptionBudget?: types.input.policy.v1.PodDisruptionBudgetPatch;
  ingress?: types.input.networking.v1.IngressPatch;
  route?: { metadata?: types.input.meta.v1.ObjectMetaPatch; spec?: object };
}

/** What every component takes. */
export interface WorkloadArgs {
  image: Input<string>;
  /** The container's command. Like `args` and `env`, it reaches the container as given: Kubernetes expands no `$(NAME)` in it. */
  command?: Input<Input<string>[]>;
  args?: Input<Input<string>[]>;
  /** A secret value, or another stack's output, goes to a Secret, and its change restarts the pods. */
  env?: Record<string, Input<string>>;
  /** Texts by their absolute path. They go to a ConfigMap or, if secret, to the Secret. A change restarts the pods. */
  files?: Record<string, Input<string>>;
  resources?: Input<types.input.core.v1.ResourceRequirements>;
  namespace?: Input<string>;
  /** Labels for all the component's objects and pods. They are no part of the selector. */
  labels?: Record<string, Input<string>>;
  /** The resources that the component connects to. They are ready first, and their network policies let it in. */
  uses?: Resource[];
  /** The resources that must be ready, or have finished, first. */
  after?: Resource[];
  /** Gives the component a ServiceAccount with these permissions in its namespace. */
  permissions?: Input<Input<types.input.rbac.v1.PolicyRule>[]>;
  /** Meets the restricted Pod Security Standard. The image must not run as root, unless `user` is given. */
  hardened?: boolean;
  /** The ID of the user and the group that the container runs as, and that owns its volumes. */
  user?: number;
  overrides?: Overrides;
}

/** What the components that listen on a port take. */
export interface ServerArgs extends WorkloadArgs {
  port: number;
  /** The path of the readiness check. Without one, a pod is ready once the port is open. */
  health?: Input<string>;
  /** Adds a network policy that admits only the components which name this one in `uses`. */
  networkPolicy?: boolean;
}

/** Scales by CPU, which needs `resources.requests.cpu`. */
export interface Autoscaling {
  min: number;
  max: number;
  /** The percentage of the request to aim at. */
  cpu: number;
}
