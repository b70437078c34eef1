import type { KubeObject, Mirror } from "./types";

type Listener = (object: KubeObject, deleted: boolean) => void;

/** The key under which listeners to all objects are kept. Every object's key has a slash. */
const EVERY = "";

/** The copy that a watch keeps current, and its subscribers. */
export class Store implements Mirror {
  readonly synced: Promise<void>;
  private byKey = new Map<string, KubeObject>();
  private readonly listeners = new Map<string, Set<Listener>>();

  /** `fill` resolves once it has stored the first list. */
  constructor(
    private readonly namespaced: boolean,
    fill: (store: Store) => Promise<void>,
    private readonly trim = (object: KubeObject): KubeObject => object,
  ) {
    this.synced = fill(this);
  }

  get(namespace: string | undefined, name: string): KubeObject | undefined {
    return this.byKey.get(this.mirrorKey({ namespace, name }));
  }

  objects(): Iterable<KubeObject> {
    return { [Symbol.iterator]: () => this.byKey.values() };
  }

  subscribe(listener: Listener, only?: { namespace?: string | undefined; name: string }): () => void {
    const key = only ? this.mirrorKey(only) : EVERY;
    const group = this.listeners.get(key) ?? new Set();
    const subscription: Listener = (object, deleted) => listener(object, deleted);
    this.listeners.set(key, group.add(subscription));
    return () => {
      if (group.delete(subscription) && group.size === 0) this.listeners.delete(key);
    };
  }

  record(whole: KubeObject, deleted: boolean): void {
    const object = this.trim(whole);
    const key = this.mirrorKey(object.metadata);
    if (deleted) this.byKey.delete(key);
    else this.byKey.set(key, object);
    this.notify(key, object, deleted);
  }

  /** Takes a fresh list, and reports how it differs. An object that was made anew is reported as deleted first. */
  replace(objects: KubeObject[]): void {
    const before = this.byKey;
    this.byKey = new Map(objects.map((object) => [this.mirrorKey(object.metadata), this.trim(object)]));
    for (const [key, old] of before) {
      const now = this.byKey.get(key);
      if (!now || now.metadata.uid !== old.metadata.uid) this.notify(key, old, true);
    }
    for (const [key, object] of this.byKey) {
      const version = object.metadata.resourceVersion;
      if (!version || before.get(key)?.metadata.resourceVersion !== version) this.notify(key, object, false);
    }
  }

  private mirrorKey({ namespace, name }: { namespace?: string | undefined; name: string }): string {
    return `${this.namespaced ? (namespace ?? "") : ""}/${name}`;
  }

  private notify(key: string, object: KubeObject, deleted: boolean): void {
    for (const listener of [...(this.listeners.get(key) ?? []), ...(this.listeners.get(EVERY) ?? [])]) {
      try {
        listener(object, deleted);
      } catch (error) {
        // A listener's bug must surface as itself, and not pass for a broken watch that is quietly resumed.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
