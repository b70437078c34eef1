import { once, setMaxListeners } from "node:events";
import type { KubeObject } from "@keelson/cluster";
import { KNOWN } from "../../engine/src/controlling";
import type { Access } from "./access";
import { Events, type Log } from "./events";
import type { Metrics } from "./metrics";
import { Queue } from "./queue";
import type { Scope } from "./scope";
import { type Shared, StackLoop } from "./stack-loop";
import { type Listing, summarySelector, toListing } from "./summaries";
import { Watches } from "./watches";

/** The least time between two refreshes of discovery, in milliseconds. */
const KINDS_EVERY = 5_000;

function trim(configMap: KubeObject): KubeObject {
  const { name, namespace, uid, resourceVersion } = configMap.metadata;
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, namespace, uid, resourceVersion },
    listing: toListing(configMap),
  };
}

export interface Term {
  access: Access;
  metrics: Metrics;
  log: Log;
  /** Aborts when this replica stops leading. */
  signal: AbortSignal;
  /** Called once the stacks have been listed. */
  onListed(count: number): void;
}

/** Looks after the stacks of a scope, for as long as this replica leads. */
export async function lead(scope: Scope, { access, metrics, log, signal, onListed }: Term): Promise<void> {
  setMaxListeners(0, signal);
  const [own, watching] = await Promise.all([access.connect(), access.connectToWatch(undefined, trim)]);
  const stacks = new Map<string, StackLoop>();
  const watches = new Watches(access, own.discovery);
  let refreshed = Date.now();
  const shared: Shared = {
    ...{ access, watches, signal, queue: new Queue(), events: new Events(access, own, log) },
    refreshKinds() {
      if (Date.now() - refreshed < KINDS_EVERY) return;
      refreshed = Date.now();
      own.discovery.invalidate();
    },
    count: (stack, result, amount) => metrics.count(stack.listing.owner, result, amount),
  };

  function takeIn({ metadata, ...rest }: KubeObject, isDeleted: boolean, lane: "routine" | "changed"): void {
    const key = `${metadata.namespace}/${metadata.name}`;
    const [known, listing] = [stacks.get(key), isDeleted ? undefined : (rest.listing as Listing | undefined)];
    if (known && listing) return known.update(listing);
    if (known) {
      void known.stop();
      stacks.delete(key);
      metrics.forget(known.listing.owner);
      log(`${known.listing.owner.id}: It has gone, or is no longer this controller's.`);
    } else if (listing) {
      if (lane === "changed") shared.refreshKinds();
      metrics.add(listing.owner);
      stacks.set(key, new StackLoop(listing, shared)).get(key)!.request(lane);
    }
  }

  try {
    const namespaces = scope.watchNamespaces?.length ? [...new Set(scope.watchNamespaces)] : [undefined];
    const mirrors = namespaces.map((namespace) =>
      watching.follow({ resource: KNOWN.configMaps, namespace, labelSelector: summarySelector(scope) }),
    );
    await Promise.all(mirrors.map(({ synced }) => synced));
    for (const mirror of mirrors) {
      for (const summary of mirror.objects()) takeIn(summary, false, "routine");
      mirror.subscribe((summary, isDeleted) => takeIn(summary, isDeleted, "changed"));
    }
    metrics.leading = { stacks, watches };
    onListed(stacks.size);
    if (!signal.aborted) await once(signal, "abort");
    // The runs that are under way get their time to save and unlock, while this replica still has the Lease.
    watching.close();
    await Promise.all([...stacks.values()].map((stack) => stack.stop()));
  } finally {
    metrics.leading = undefined;
    watching.close();
    own.close();
  }
}
