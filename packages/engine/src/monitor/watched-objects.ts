import type { KubeObject, Mirror, Selection } from "@keelson/cluster";
import { groupKind as toGroupKind } from "@keelson/core";
import { podOwners } from "@keelson/readiness";
import { podTemplatePath } from "@keelson/schema";
import { memo } from "../model/collections";
import type { Entry } from "../model/entry";
import { isBuiltIn } from "../model/identity";
import { FEW_NAMESPACES, Selections } from "../pipeline/live/listings";
import { unless } from "../refusals/answers";
import { KNOWN, addressIn } from "../session/connection";
import type { Session } from "../session/session";

/** How long the answer for an object that no watch shows is kept, in milliseconds. */
const READ_AGAIN_AFTER = 3_000;

export const FORBIDDEN = "forbidden";
type Seen = KubeObject | typeof FORBIDDEN | undefined;

const placeOf = (entry: Entry): string => `${toGroupKind(entry)}/${entry.namespace}`;

/** A stack's live objects and their pods, through one watch for each kind and namespace. */
export class WatchedObjects {
  private readonly mirrors = new Map<string, Promise<Mirror | undefined>>();
  private readonly reads = new Map<string, { at: number; seen: Promise<Seen> }>();
  private selections: Selections;

  constructor(private readonly session: Session) {
    this.selections = new Selections(session, []);
  }

  /** Starts the watches for a new version of the stack, which may have other kinds and namespaces. */
  reset(entries: readonly Entry[]): void {
    this.mirrors.clear();
    this.reads.clear();
    this.selections = new Selections(this.session, entries);
    for (const entry of entries) if (!this.mirrors.has(placeOf(entry))) this.mirrorFor(entry).catch(() => {});
  }

  async find(entry: Entry): Promise<Seen> {
    const { home } = this.session.connections;
    const mirror = await this.mirrorFor(entry);
    const watched = mirror?.get(entry.namespace, entry.name);
    if (watched) this.reads.delete(entry.key);
    // An entry is stored before its object is created.
    if (watched || (mirror && entry.tag === "object" && !entry.uid)) return watched;
    // The object may exist without the stack's label.
    if (Date.now() - (this.reads.get(entry.key)?.at ?? 0) > READ_AGAIN_AFTER) {
      const seen = this.session
        .limit(() => home.read(entry))
        .catch((error: unknown) => unless(403)(error) ?? FORBIDDEN);
      this.reads.set(entry.key, { at: Date.now(), seen: seen as Promise<Seen> });
    }
    return this.reads.get(entry.key)!.seen;
  }

  /** The pods of these entries. */
  async podsOf(entries: readonly Entry[]): Promise<Map<Entry, KubeObject[]>> {
    const workloads = entries.filter((one) => one.namespace && (podTemplatePath(one) || !isBuiltIn(one)));
    const byName = new Map(workloads.map((one) => [`${one.namespace}/${one.kind}/${one.name}`, one]));
    const namespaces = new Set(workloads.map(({ namespace }) => namespace));
    const wide = namespaces.size > FEW_NAMESPACES ? [{ resource: KNOWN.pods }] : [];
    const mirrors = await Promise.all(
      [...namespaces].map((namespace) =>
        memo(this.mirrors, `pods ${namespace}`, () => this.follow([...wide, { resource: KNOWN.pods, namespace }])),
      ),
    );
    const pods = new Map<Entry, KubeObject[]>();
    for (const pod of [...new Set(mirrors)].flatMap((mirror) => [...(mirror?.objects() ?? [])])) {
      const [owner] = podOwners(pod).flatMap((one) => byName.get(`${pod.metadata.namespace}/${one}`) ?? []);
      if (owner) memo(pods, owner, () => []).push(pod);
    }
    return pods;
  }

  private mirrorFor(entry: Entry): Promise<Mirror | undefined> {
    const { home } = this.session.connections;
    return memo(this.mirrors, placeOf(entry), async () => {
      const resource = await home.findResource(entry);
      return resource && this.follow(this.selections.selectionsFor(home, addressIn(resource, entry)));
    });
  }

  /** The first of these that the user may list. */
  private async follow(selections: readonly Selection[]): Promise<Mirror | undefined> {
    for (const selection of selections) {
      const mirror = this.session.connections.home.cluster.follow(selection);
      if (await mirror.synced.then(() => true, unless(403, 404, 405))) return mirror;
    }
    return undefined;
  }
}
