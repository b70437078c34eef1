import { type Cluster, type ConnectOptions, connect } from "@keelson/cluster";
import { type Sandbox, SandboxError, startSandbox } from "@keelson/sandbox";
import { copiedCluster } from "./copied-cluster";
import { Copier, type Name, findResource } from "./copier";
import { seed } from "./seed";

export interface RehearsalOptions {
  /** The Kubernetes version to try the stack on. @default each cluster's own */
  kubeVersion?: string | undefined;
  /** The stack's objects in its own cluster. */
  deployed: readonly Name[];
  onProgress(text: string): void;
}

interface Copy {
  sandbox: Sandbox;
  copier: Copier;
}

/** Gives a run a private copy of each cluster that it connects to. The real ones are only read. */
export class Rehearsal {
  /** What the rehearsal could not show. */
  readonly skipped = new Set<string>();
  /** The Kubernetes version of the copy of the stack's own cluster. */
  version: string | undefined;
  private readonly copies = new Map<string, Promise<Copy>>();
  private readonly sandboxes: Promise<Sandbox>[] = [];
  private readonly connections: Cluster[] = [];

  constructor(private readonly options: RehearsalOptions) {}

  readonly skip = (what: string): void => void this.skipped.add(what);

  readonly connect = async (options: ConnectOptions): Promise<Cluster> => {
    const real = await this.open({
      ...options,
      beforeWrite: () => Promise.reject(new Error("A rehearsal writes nothing to its cluster.")),
    });
    const resource = await findResource(real, { apiVersion: "v1", kind: "Namespace" });
    const system = resource && (await real.get({ resource, name: "kube-system" }).catch(() => undefined));
    const id = system?.metadata.uid ?? real.target.server;
    const deployed = this.copies.size === 0 ? this.options.deployed : [];
    const { sandbox, copier } = await (this.copies.get(id) ??
      this.copies.set(id, this.copy(real, deployed, options)).get(id)!);
    const gitVersion = this.options.kubeVersion ? undefined : await real.discovery.gitVersion();
    const { signal, concurrency, beforeWrite } = options;
    const own = await this.open({ kubeconfig: sandbox.kubeconfig, env: {}, signal, concurrency, beforeWrite });
    return copiedCluster(own, copier, { target: real.target, gitVersion });
  };

  async close(): Promise<void> {
    for (const connection of this.connections) connection.close();
    await Promise.allSettled(this.sandboxes.map(async (sandbox) => (await sandbox).stop()));
  }

  private async open(options: ConnectOptions): Promise<Cluster> {
    const cluster = await connect(options);
    this.connections.push(cluster);
    return cluster;
  }

  private async start(real: Cluster): Promise<Sandbox> {
    const { kubeVersion, onProgress } = this.options;
    const start = (version: string | undefined): Promise<Sandbox> =>
      startSandbox({ version, forCopy: true, onProgress });
    if (kubeVersion) return start(kubeVersion.replace(/^v/, ""));
    const version = /^\d+\.\d+/.exec(await real.discovery.version())?.[0];
    return start(version).catch((error: unknown) => {
      if (!(error instanceof SandboxError)) throw error;
      this.skip(`the cluster's own version, ${version}, for which there is no sandbox here`);
      return start(undefined);
    });
  }

  private async copy(real: Cluster, deployed: readonly Name[], { signal }: ConnectOptions): Promise<Copy> {
    const starting = this.start(real);
    this.sandboxes.push(starting);
    const sandbox = await starting;
    this.version ??= sandbox.version;
    this.options.onProgress(`Copying from the context ${JSON.stringify(real.target.context)}, which is only read`);
    const copier = new Copier(
      real,
      await this.open({ kubeconfig: sandbox.kubeconfig, env: {}, signal }),
      deployed,
      this.skip,
    );
    await seed(copier, deployed);
    return { sandbox, copier };
  }
}
