import { type Cluster, type ConnectOptions, ConnectionError, connect } from "@keelson/cluster";
import type { Connection } from "@keelson/core";
import { memo } from "../model/collections";
import { DiagnosticError } from "../model/errors";
import { HOME } from "../model/identity";
import { unless } from "../refusals/answers";
import { ClusterConnection, KNOWN } from "./connection";

/** How long a cluster that may be skipped is given to answer, in milliseconds. */
const PROBE_WINDOW = 5_000;

/** The UID of each server's `kube-system`. Connections from one pool to one server have the same discovery. */
const uids = new WeakMap<Cluster["discovery"], Promise<string | undefined>>();

/** The connections of one run. Clusters are told apart by who they are, not by how they are reached. */
export class Connections {
  private readonly byId = new Map<string, ClusterConnection>();
  private readonly byKey = new Map<string, ClusterConnection>();
  private readonly clusters = new Map<string, Promise<Cluster>>();

  constructor(
    readonly home: ClusterConnection,
    private readonly options: ConnectOptions,
    /** The namespace that the user chose for the whole stack, if any. It comes before a provider's context's. */
    private readonly chosenNamespace: string | undefined,
    private readonly signal: AbortSignal,
    private readonly connectTo: (options: ConnectOptions) => Promise<Cluster> = connect,
  ) {
    this.byId.set(HOME, home);
    this.byKey.set(HOME, home);
  }

  /** A way to the cluster of an inventory entry, if the program still has one. */
  forCluster(id: string): ClusterConnection | undefined {
    return this.byId.get(id);
  }

  get(key: string): ClusterConnection {
    const found = this.byKey.get(key);
    if (!found) throw new Error(`There is no connection ${key}.`);
    return found;
  }

  all(): ClusterConnection[] {
    return [...this.byId.values()];
  }

  async open(key: string, target: Connection): Promise<ClusterConnection> {
    const cluster = await this.connect(target);
    const id = cluster === this.home.cluster ? HOME : await this.identify(cluster, target.clusterIdentifier);
    const namespace =
      target.namespace ??
      (target.ownNamespace ? undefined : this.chosenNamespace) ??
      cluster.target.namespace ??
      "default";
    const connection = new ClusterConnection(key, id, cluster, namespace, this.signal);
    if (!this.byId.has(id)) this.byId.set(id, connection);
    this.byKey.set(key, connection);
    return connection;
  }

  /** A way to a cluster: through a provider or, if the program has none any more, through the context that last led there. */
  async reach(id: string, lastContext: string | undefined): Promise<ClusterConnection | undefined> {
    if (!this.byId.has(id) && lastContext !== undefined)
      await this.open(`context:${lastContext}`, { context: lastContext }).catch(() => this.signal.throwIfAborted());
    return this.byId.get(id);
  }

  /** Asks on a connection of its own, since an outage on one of the run's ends the run. */
  async answers(target: Connection): Promise<boolean> {
    const cluster = await connect({ ...this.optionsFor(target), onOutage: undefined, retryWindow: PROBE_WINDOW });
    try {
      await cluster.discovery.version();
      return true;
    } catch (error) {
      if (error instanceof ConnectionError) return false;
      throw error;
    } finally {
      cluster.close();
    }
  }

  /** The UID of `kube-system`, if the user may read it. */
  clusterUid(cluster: Cluster): Promise<string | undefined> {
    return memo(uids, cluster.discovery, async () => {
      const address = { resource: KNOWN.namespaces, name: "kube-system" };
      try {
        return (await cluster.get(address, { signal: this.signal }).catch(unless(403)))?.metadata.uid;
      } catch (error) {
        uids.delete(cluster.discovery);
        throw error;
      }
    });
  }

  /** What other stacks know the cluster of this one's state by. */
  async homeIdentity(): Promise<string> {
    return (await this.clusterUid(this.home.cluster)) ?? this.home.cluster.target.server;
  }

  async close(): Promise<void> {
    this.home.cluster.close();
    for (const opened of await Promise.allSettled(this.clusters.values())) {
      if (opened.status === "fulfilled") opened.value.close();
    }
  }

  private optionsFor({ kubeconfig, context, cluster, contextOrCluster }: Connection): ConnectOptions {
    const ownContext = kubeconfig === undefined && !contextOrCluster ? this.options.context : undefined;
    const { options } = this;
    return {
      ...options,
      kubeconfig: kubeconfig ?? options.kubeconfig,
      context: context ?? ownContext,
      cluster,
      contextOrCluster,
    };
  }

  /** A client for a cluster, which doesn't become one of the stack's. */
  async connect(target: Connection): Promise<Cluster> {
    const { kubeconfig, context, cluster, contextOrCluster } = target;
    if (kubeconfig === "")
      throw new DiagnosticError("kubeconfig", "The kubeconfig is empty.", "Leave it out to use the stack's own.");
    const choice = [kubeconfig, context, cluster, contextOrCluster];
    if (choice.every((part) => part === undefined)) return this.home.cluster;
    return memo(this.clusters, JSON.stringify(choice), () => this.connectTo(this.optionsFor(target)));
  }

  private async identify(cluster: Cluster, identifier: string | undefined): Promise<string> {
    const [uid, homeUid] = await Promise.all([this.clusterUid(cluster), this.clusterUid(this.home.cluster)]);
    if (uid && homeUid) return uid === homeUid ? HOME : uid;
    if (cluster.target.server === this.home.cluster.target.server) return HOME;
    const id = uid ?? identifier;
    if (id) return id;
    throw new DiagnosticError(
      "kubeconfig",
      `The cluster of context "${cluster.target.context}" can't be told from others, because this user may not read ` +
        "its kube-system namespace.",
      "Give the Provider a clusterIdentifier, and keep it the same from then on.",
    );
  }
}
