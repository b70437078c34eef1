import type { Cluster, KubeObject, ListOptions, Selection } from "@keelson/cluster";
import { groupBy, memo } from "../model/collections";
import { type Owner, STACK_LABEL } from "../model/owner";

/** How many stacks list one kind in one place by themselves, before one list is made for all. */
const OWN_LISTS = 2;

interface Place {
  asked: number;
  byStack?: Promise<Map<string | undefined, KubeObject[]>>;
}

/**
 * The server has no index of labels, and looks at every object of a kind to list one stack's. So many stacks that only
 * read, and that keep their objects in one namespace, share one list.
 */
export class SharedLists {
  /** Connections from one pool to one server have the same discovery. */
  private readonly places = new WeakMap<Cluster["discovery"], Map<string, Place>>();

  async list(cluster: Cluster, selection: Selection, { hash }: Owner, options: ListOptions): Promise<KubeObject[]> {
    const { resource, namespace } = selection;
    const places = memo(this.places, cluster.discovery, () => new Map<string, Place>());
    const place = memo(places, `${resource.apiVersion}/${resource.kind}/${namespace}`, (): Place => ({ asked: 0 }));
    if (++place.asked <= OWN_LISTS) return cluster.list(selection, options);
    place.byStack ??= cluster
      .list({ ...selection, labelSelector: STACK_LABEL }, options)
      .then((objects) => groupBy(objects, ({ metadata }) => metadata.labels?.[STACK_LABEL]));
    // The list ends with the run that has started it.
    const byStack = await place.byStack.catch(() => undefined);
    const own = byStack?.get(hash);
    byStack?.delete(hash);
    return own ?? cluster.list(selection, options);
  }
}
