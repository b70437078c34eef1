import type { Cluster, KubeObject, ListOptions, Selection } from "@keelson/cluster";
import { groupBy, memo } from "../model/collections";
import { type Owner, STACK_LABEL, shortHash } from "../model/owner";

/** How many stacks read a kind by themselves, before one list is made for all. */
const OWN_READS = 3;
/** How many stacks one list is for. Each adds 19 characters to its URL, and proxies allow some 8,000. */
const PER_LIST = 250;

interface SharedList {
  asked: number;
  byStack?: Promise<Map<string | undefined, KubeObject[]>>;
}

/** One list of each kind, across the cluster, for many stacks that only read. */
export class SharedLists {
  /** Connections from one pool to one server have the same discovery. */
  private readonly lists = new WeakMap<Cluster["discovery"], Map<string, SharedList>>();
  private readonly positions: Map<string, number>;

  /** @param titles each stack as `name/stack` */
  constructor(private readonly titles: readonly string[]) {
    this.positions = new Map(titles.map((title, position) => [title, position]));
  }

  /** A stack's objects of one kind. Resolves to undefined if the stack is to read them by itself. */
  async list(
    cluster: Cluster,
    resource: Selection["resource"],
    owner: Owner,
    options: ListOptions,
  ): Promise<KubeObject[] | undefined> {
    const position = this.positions.get(owner.title);
    if (position === undefined) return undefined;
    const first = position - (position % PER_LIST);
    const lists = memo(this.lists, cluster.discovery, () => new Map<string, SharedList>());
    const shared = memo(
      lists,
      `${resource.apiVersion}/${resource.kind}/${owner.stateNamespace}/${first}`,
      (): SharedList => ({ asked: 0 }),
    );
    if (++shared.asked <= OWN_READS) return undefined;
    const hashes = (): string[] =>
      this.titles.slice(first, first + PER_LIST).map((title) => shortHash(`${owner.stateNamespace}/${title}`));
    shared.byStack ??= cluster
      .list({ resource, labelSelector: `${STACK_LABEL} in (${hashes().join()})` }, options)
      .then((objects) => groupBy(objects, ({ metadata }) => metadata.labels?.[STACK_LABEL]));
    // The user may not list across the cluster, or the run that has started the list has ended.
    const byStack = await shared.byStack.catch(() => undefined);
    const own = byStack?.get(owner.hash);
    byStack?.delete(owner.hash);
    return own;
  }
}
