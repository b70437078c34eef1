import type { Address, KubeObject, Selection } from "@keelson/cluster";
import type { ClusterConnection } from "../../session/connection";

const TICK = 500;

/** What is known of one object: its latest state, and whether that was its last. */
export interface Sighting {
  object: KubeObject | undefined;
  gone: boolean;
}

function isOlder(candidate: KubeObject, known: KubeObject | undefined): boolean {
  const [theirs, ours] = [candidate, known].map((object) => object?.metadata.resourceVersion ?? "");
  if (/^\d+$/.test(theirs!) && /^\d+$/.test(ours!)) return BigInt(theirs!) < BigInt(ours!);
  return (candidate.metadata.generation ?? 0) < (known?.metadata.generation ?? 0);
}

/**
 * Yields an object's state at once, on each change, and twice a second, for as long as the caller reads.
 * @param selections the shared watches that should show it, in order of preference. Without a usable one, it is polled.
 * @param known a state already seen. A watch may lag behind our own write, and must not take us back before it.
 */
export async function* observe(
  connection: ClusterConnection,
  address: Address,
  selections: readonly Selection[],
  known: KubeObject | undefined,
  signal: AbortSignal,
): AsyncGenerator<Sighting, never> {
  const byName = { ...address, fieldSelector: `metadata.name=${address.name.replace(/[\\,=]/g, "\\$&")}` };
  const remaining = [...selections, byName];
  let latest: Sighting = { object: known, gone: false };
  let wake = (): void => {};
  let unsubscribe = (): void => {};
  /** Whether the watch shows the object. Until it does, only a request by name can tell that it is gone. */
  let watched = false;
  let finished = false;
  let fresh = false;
  /** Whether the object may be gone, and so is asked for without delay. */
  let suspect = false;

  const see = (object: KubeObject, deleted: boolean): void => {
    if (isOlder(object, latest.object)) return;
    // An object that loses our label leaves the selection just as a deleted one does.
    [latest, watched, fresh] = [{ object, gone: false }, !deleted, true];
    if (deleted) suspect = true;
    wake();
  };
  const followNext = (): void => {
    unsubscribe();
    watched = false;
    const selection = remaining.shift();
    if (!selection || finished) return;
    const mirror = connection.cluster.follow(selection);
    unsubscribe = mirror.subscribe(see, address);
    mirror.synced.then(() => {
      const object = mirror.get(address.namespace, address.name);
      if (object) return see(object, false);
      suspect ||= known === undefined || known.metadata.deletionTimestamp !== undefined;
      wake();
    }, followNext);
  };

  followNext();
  try {
    for (let unseenTicks = 0; ;) {
      signal.throwIfAborted();
      if (suspect || (!watched && unseenTicks > 0)) {
        const left = suspect && latest.object !== known;
        suspect = false;
        const object = await connection.cluster.get(address, { signal });
        if (!object) latest = { object: latest.object, gone: true };
        else if (!isOlder(object, latest.object)) latest = { object, gone: false };
        if (object && !watched && left && remaining.length > 0) followNext();
      }
      fresh = false;
      yield latest;
      if (fresh || suspect) continue;
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        wake = resolve;
        timer = setTimeout(() => resolve(void unseenTicks++), TICK);
      });
      clearTimeout(timer);
    }
  } finally {
    finished = true;
    unsubscribe();
  }
}
