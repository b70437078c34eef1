import type { Address, ApiResource, KubeObject, Mirror, Selection } from "@keelson/cluster";
import { contentMark } from "../manifests/manifest";
import { groupBy, memo } from "../model/collections";
import type { OptionNamer } from "../model/errors";
import { Owner, shortHash } from "../model/owner";
import type { StackSettings } from "../model/settings";
import { FEW_NAMESPACES } from "../pipeline/live/listings";
import { unless } from "../refusals/answers";
import { KNOWN } from "../session/connection";
import { type Driver, liveDriver } from "../session/driver";
import { Monitor } from "./monitor";
import type { Observations } from "./types";

/** What is kept of a watched object: what changes with an edit, and when it was last edited. */
type Trimmed = KubeObject & { mark: string; edited: number };

function trim(object: KubeObject): Trimmed {
  const { name, namespace, uid, resourceVersion, creationTimestamp, managedFields = [] } = object.metadata;
  const edits = managedFields.filter(({ subresource }) => subresource !== "status").map(({ time }) => time);
  return {
    ...{ apiVersion: "", kind: "", metadata: { name, namespace, uid, resourceVersion } },
    mark: shortHash(contentMark(object)),
    edited: Math.max(...[creationTimestamp, ...edits].map((time) => Date.parse(time ?? "") || 0)),
  };
}

const trimming: Driver = { ...liveDriver, connect: (options) => liveDriver.connect({ ...options, trim }) };

const OBJECT_PATH = /^\/(?:api|apis\/([^/]+))\/([^/]+)\/(?:namespaces\/([^/]+)\/)?([^/]+)\/([^/]+)$/;

/** An object that a run has looked at. `exists` is undefined if the run doesn't tell. */
type Observed = Address & { exists?: boolean };

/** Tells whether a cluster has changed in a way that outdates what a run has found there. */
export class ChangeMonitor extends Monitor {
  /** For each object: how to look at it now, and its mark when the run was last known to be current. */
  private watched = new Map<string, { look(): Trimmed | undefined; mark: string | undefined }>();
  private hasMissedChange = false;

  static async open(settings: Omit<StackSettings, "name">, nameOption: OptionNamer): Promise<ChangeMonitor> {
    return new ChangeMonitor(await Monitor.openSession({ ...settings, name: "keelson" }, nameOption, trimming));
  }

  /** Notes how the watched objects are, before a run looks at them. */
  reset(): void {
    this.hasMissedChange = false;
    for (const one of this.watched.values()) one.mark = one.look()?.mark;
  }

  /**
   * Watches what a run has looked at, in place of what was watched before.
   * @param since when that run began, by this machine's clock
   */
  watch(observations: Observations, since: number): Promise<void> {
    const { cluster } = this.session.connections.home;
    return this.worded(async () => {
      const watched: typeof this.watched = new Map();
      const byKind = groupBy(
        await this.resolve(observations),
        ({ resource }) => `${resource.apiVersion}/${resource.plural}`,
      );
      const began = cluster.now() - (Date.now() - since);
      const follow = async ([kind, objects]: [string, Observed[]]): Promise<void> => {
        for (const [{ namespace, name, exists }, mirror] of await this.follow(objects)) {
          const key = `${kind}/${namespace}/${name}`;
          const look = (): Trimmed | undefined => mirror.get(namespace, name) as Trimmed | undefined;
          const [known, live] = [this.watched.get(key), look()];
          watched.set(key, known ? { ...known, look } : { look, mark: live?.mark });
          // The watch began after the run. The server keeps the time of an edit by the second.
          if (!known && ((exists ?? !!live) !== !!live || (live && live.edited + 1_000 > began)))
            this.hasMissedChange = true;
        }
      };
      await Promise.all([...byKind].map(follow));
      this.watched = watched;
    });
  }

  /** Rejects if the server doesn't answer, since a watch on a dead connection is merely silent. */
  hasChanged(): Promise<boolean> {
    return this.worded(async () => {
      const { connections, signal } = this.session;
      await connections.home.cluster.request({ method: "GET", path: "/version", signal, urgent: true, retryUntil: 0 });
      return this.hasMissedChange || [...this.watched.values()].some(({ look, mark }) => look()?.mark !== mark);
    });
  }

  private async resolve({ objects, requests, stacks }: Observations): Promise<Observed[]> {
    const { discovery } = this.session.connections.home.cluster;
    discovery.invalidate();
    const served = (await discovery.all()).resources.filter(({ verbs }) => verbs.includes("watch"));
    const found = new Map<string, ApiResource | undefined>();
    const find = (apiVersion: string, name: string): ApiResource | undefined =>
      memo(found, `${apiVersion}/${name}`, () =>
        served.find((one) => one.apiVersion === apiVersion && [one.kind, one.plural].includes(name)),
      );
    const asked = requests.map(({ path, exists }) => {
      const [, group, version = "", namespace, plural = "", name = ""] = OBJECT_PATH.exec(path) ?? [];
      const resource = find(group ? `${group}/${version}` : version, plural);
      return { resource, namespace, name: decodeURIComponent(name), exists };
    });
    const states = stacks.map((id) => {
      const { stateNamespace: namespace, stateName: name } = Owner.parse(id);
      return { resource: KNOWN.secrets, namespace, name };
    });
    return [
      ...objects.map((one) => ({ ...one, resource: find(one.apiVersion, one.kind) })),
      ...asked,
      ...states,
    ].filter(
      // A lock is renewed all the time.
      (one): one is typeof one & Observed => one.resource !== undefined && one.resource.kind !== "Lease",
    );
  }

  /** Gives each of one kind's objects the narrowest watch that keeps the watches few. What the user may not watch is left out. */
  private async follow(objects: readonly Observed[]): Promise<[Observed, Mirror][]> {
    const { cluster } = this.session.connections.home;
    const open = async (selection: Selection): Promise<Mirror | undefined> => {
      const mirror = cluster.follow(selection);
      return mirror.synced.then(() => mirror, unless(403, 404, 405));
    };
    const { resource } = objects[0]!;
    const byNamespace = groupBy(objects, ({ namespace }) => namespace);
    const wide = byNamespace.size > FEW_NAMESPACES ? await open({ resource }) : undefined;
    const followed = [...byNamespace].map(async ([namespace, own]) => {
      const [{ name }] = own as [Observed];
      const only = own.every((one) => one.name === name) && { fieldSelector: `metadata.name=${name}` };
      const mirror = wide ?? (await open({ resource, namespace, ...only }));
      return mirror ? own.map((one): [Observed, Mirror] => [one, mirror]) : [];
    });
    return (await Promise.all(followed)).flat();
  }
}
