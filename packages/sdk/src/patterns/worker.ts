import type { ComponentResourceOptions, Deployment, HorizontalPodAutoscaler, PodDisruptionBudget } from "../index";
import type { Autoscaling, WorkloadArgs } from "./args";
import { makeBudget, makeDeployment, spreading } from "./replicas";
import { Workload } from "./workload";

/** The arguments of Worker. */
export interface WorkerArgs extends WorkloadArgs {
  /** The number of pods. Several are spread over the nodes, and get a disruption budget. */
  replicas?: number | Autoscaling;
}

/** A process that keeps running, and that nothing connects to. */
export class Worker extends Workload {
  readonly deployment: Deployment;
  readonly autoscaler: HorizontalPodAutoscaler | undefined;
  readonly disruptionBudget: PodDisruptionBudget | undefined;

  constructor(name: string, args: WorkerArgs, opts?: ComponentResourceOptions) {
    super("Worker", name, args, opts);
    const { parts } = this;
    const template = this.template({ pod: spreading(parts, args.replicas) });
    [this.deployment, this.autoscaler] = makeDeployment(parts, args.replicas, template, this.podOptions);
    this.disruptionBudget = makeBudget(parts, args.replicas);
    parts.finish();
  }
}
