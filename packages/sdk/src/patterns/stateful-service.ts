import { type ComponentResourceOptions, type Input, type PodDisruptionBudget, StatefulSet } from "../index";
import type { ServerArgs } from "./args";
import { makeBudget, spreading } from "./replicas";
import { Server } from "./server";
import { pathNames } from "./settings";

/** The arguments of StatefulService. */
export interface StatefulServiceArgs extends ServerArgs {
  /** Sizes by the path that they are mounted at. The path names the claim, so another path is another volume. */
  volumes?: Record<string, Input<string>>;
  storageClass?: Input<string>;
  /** The number of pods. Several are spread over the nodes, and get a disruption budget. */
  replicas?: number;
}

/** A StatefulSet with volumes, behind a headless Service. */
export class StatefulService extends Server {
  readonly statefulSet: StatefulSet;
  readonly disruptionBudget: PodDisruptionBudget | undefined;

  constructor(name: string, args: StatefulServiceArgs, opts?: ComponentResourceOptions) {
    super("StatefulService", name, args, opts, "headless");
    const { parts } = this;
    const { volumes = {}, storageClass: storageClassName, replicas } = args;
    const names = pathNames(
      Object.keys(volumes).map((path) => path.toLowerCase()),
      name,
      /[^a-z0-9]+/g,
    );
    const mounts = Object.keys(volumes).map((mountPath, index) => ({ name: names[index]!, mountPath }));
    const claims = Object.values(volumes).map((storage, index) => ({
      metadata: { name: names[index] },
      spec: { accessModes: ["ReadWriteOnce"], storageClassName, resources: { requests: { storage } } },
    }));
    const spec = {
      replicas,
      serviceName: this.service.metadata.name,
      selector: { matchLabels: this.selector },
      template: this.template({ container: this.listening, pod: spreading(parts, replicas), mounts }),
      volumeClaimTemplates: claims.length > 0 ? claims : undefined,
    };
    this.statefulSet = parts.make("statefulSet", StatefulSet, { spec }, this.podOptions);
    this.disruptionBudget = makeBudget(parts, replicas);
    parts.finish();
  }
}
