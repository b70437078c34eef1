import type { Cluster, Discovery, KubeObject, Mirror, Selection } from "@keelson/cluster";
import { apiGroup, errorMessage } from "@keelson/core";
import { judgeReadiness, needsSurroundings } from "@keelson/readiness";
import { STACK_LABEL, type WatchedObject, contentMark, memo, shortHash } from "../../engine/src/controlling";
import type { Access } from "./access";

/** What changes when someone edits an object or its health changes, and not with each report of its status. */
export function changeMark(object: KubeObject): string {
  let state = "";
  try {
    const verdict = judgeReadiness(object);
    state = `${verdict.state} ${needsSurroundings(object, verdict)}`;
  } catch {
    // A custom resource's status may have any shape.
  }
  return shortHash(contentMark(object) + state);
}

/** All that is kept of a watched object. No Secret's data stays in memory. */
function trim(object: KubeObject): KubeObject {
  const { name, namespace, uid, resourceVersion } = object.metadata;
  return { apiVersion: "", kind: "", metadata: { name, namespace, uid, resourceVersion }, mark: changeMark(object) };
}

/** A cluster-scoped object is watched by name. An account seldom may list its whole kind, and would see every stack's objects there. */
const filterFor = ({ namespace, name, isLabelled }: WatchedObject): Omit<Selection, "resource"> =>
  isLabelled && namespace
    ? { labelSelector: STACK_LABEL }
    : { fieldSelector: `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}` };

const watchKey = (object: WatchedObject): string =>
  JSON.stringify([object.apiVersion, object.kind, object.namespace, filterFor(object)]);

/** The most watches that one stack may take. */
const MOST_WATCHES = 5_000;

interface SharedWatch {
  users: number;
  opened: Promise<{ cluster: Cluster; mirror: Mirror }>;
}

/** The watches of all stacks. The stacks of one account share a watch for each kind and namespace. */
export class Watches {
  private readonly shared = new Map<string, SharedWatch>();

  constructor(
    private readonly access: Access,
    private readonly discovery: Discovery,
  ) {}

  get count(): number {
    return this.shared.size;
  }

  /**
   * Follows one object. Resolves, once no change of it can be missed, to the function that stops.
   * @param onChange told whether more has changed than the details of the object's status
   */
  async follow(account: string, object: WatchedObject, onChange: (isNotable: boolean) => void): Promise<() => void> {
    const { namespace, name } = object;
    const key = `${account} ${watchKey(object)}`;
    const watch = memo(this.shared, key, () => ({ users: 0, opened: this.open(account, object) }));
    const release = (): void => {
      if (--watch.users > 0) return;
      this.shared.delete(key);
      watch.opened.then(
        ({ cluster }) => cluster.close(),
        () => {},
      );
    };
    watch.users++;
    const { mirror } = await watch.opened.catch((error: unknown) => (release(), Promise.reject(error)));
    let mark = mirror.get(namespace, name)?.mark;
    const unsubscribe = mirror.subscribe(
      (now, deleted) => {
        const earlier = mark;
        mark = deleted ? undefined : now.mark;
        onChange(deleted || mark !== earlier);
      },
      { namespace, name },
    );
    return () => (unsubscribe(), release());
  }

  private async open(account: string, object: WatchedObject): SharedWatch["opened"] {
    const { apiVersion, kind, namespace } = object;
    const resource =
      (await this.discovery.find(apiVersion, kind)) ??
      (await this.discovery.findAnyVersion(apiGroup(apiVersion), kind));
    if (!resource) throw new Error("The cluster doesn't serve that kind.");
    const cluster = await this.access.connectToWatch(account, trim);
    const mirror = cluster.follow({ resource, namespace, ...filterFor(object) });
    await mirror.synced.catch((error: unknown) => (cluster.close(), Promise.reject(error)));
    return { cluster, mirror };
  }
}

/** The objects that one stack follows. */
export class StackWatches {
  private readonly stops = new Map<string, () => void>();
  private isClosed = false;

  constructor(
    private readonly watches: Watches,
    private readonly onChange: (key: string, isNotable: boolean) => void,
  ) {}

  /** Follows these objects and no others. Resolves to what can't be watched, and why. */
  async set(account: string, objects: readonly WatchedObject[]): Promise<string[]> {
    const needed = new Set(objects.map(watchKey)).size;
    if (needed > MOST_WATCHES) {
      this.keepOnly(() => false);
      return [`Its objects would need ${needed} watches, and one stack may take ${MOST_WATCHES}. Split the stack.`];
    }
    const wanted = new Map(
      objects.map((object) => [`${account} ${object.apiVersion} ${object.isLabelled} ${object.key}`, object]),
    );
    const failures = new Set<string>();
    await Promise.all(
      [...wanted]
        .filter(([id]) => !this.stops.has(id))
        .map(([id, { key, ...object }]) =>
          this.watches
            .follow(account, { key, ...object }, (isNotable) => this.onChange(key, isNotable))
            .then(
              (stop) => this.stops.set(id, stop),
              (error: unknown) =>
                failures.add(`Changes to its ${object.kind} objects can't be watched: ${errorMessage(error)}`),
            ),
        ),
    );
    this.keepOnly((id) => wanted.has(id) && !this.isClosed);
    return [...failures];
  }

  close(): void {
    this.isClosed = true;
    this.keepOnly(() => false);
  }

  private keepOnly(isWanted: (id: string) => boolean): void {
    for (const [id, stop] of this.stops) if (!isWanted(id) && this.stops.delete(id)) stop();
  }
}
