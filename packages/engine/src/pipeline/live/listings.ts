import type { Address, KubeObject, Selection } from "@keelson/cluster";
import { groupKind as toGroupKind, sameData } from "@keelson/core";
import { memo } from "../../model/collections";
import type { Entry } from "../../model/entry";
import { HOME, type Identity, type ObjectName, formatId } from "../../model/identity";
import { ownsObject } from "../../model/nodes";
import { unless } from "../../refusals/answers";
import type { ClusterConnection } from "../../session/connection";
import type { Session } from "../../session/session";

/** A kind that the stack has in more namespaces than this is listed and watched once, across the cluster. */
export const FEW_NAMESPACES = 3;
/** The server has no index of labels, and looks at every object of a kind to list some. So few are asked for by name. */
const FEW_OBJECTS = 3;
/** What a page of a list should come to, and what an ordinary object does, in kilobytes. */
const [PAGE, ORDINARY] = [10_000, 2];

/** Where a stack's objects of one kind are. */
interface Spread {
  /** By namespace: one of its objects, and how many there are. */
  namespaces: Map<string | undefined, { sample: Identity; count: number }>;
  count: number;
  kilobytes: number;
}

/** How a stack's objects are spread over kinds and namespaces, and how they are therefore best selected. */
export class Selections {
  protected readonly byKind = new Map<string, Spread>();

  constructor(
    protected readonly session: Session,
    objects: Iterable<Identity & Pick<Entry, "kilobytes">>,
  ) {
    for (const object of objects) {
      const spread = memo(this.byKind, `${object.cluster}/${toGroupKind(object)}`, () => ({
        namespaces: new Map(),
        count: 0,
        kilobytes: 0,
      }));
      memo(spread.namespaces, object.namespace, () => ({ sample: object, count: 0 })).count++;
      spread.count++;
      spread.kilobytes += object.kilobytes ?? ORDINARY;
    }
  }

  /** The selections that should hold one of the stack's objects, the widest first. A user may be refused the first. */
  selectionsFor(connection: ClusterConnection, { resource, namespace }: Address): Selection[] {
    const labelSelector = this.session.owner.selector;
    const wide =
      namespace !== undefined && (this.spreadOf(connection, resource)?.namespaces.size ?? 0) > FEW_NAMESPACES;
    return [...(wide ? [{ resource, labelSelector }] : []), { resource, namespace, labelSelector }];
  }

  protected spreadOf(connection: ClusterConnection, resource: Address["resource"]): Spread | undefined {
    return this.byKind.get(`${connection.id}/${toGroupKind(resource)}`);
  }
}

/** Neighbours mostly have the same labels and the same record of our fields, which is half of a small object. */
function shareMetadata({ metadata }: KubeObject, { metadata: neighbour }: KubeObject): void {
  for (const field of ["labels", "annotations"] as const)
    if (metadata[field] && sameData(metadata[field], neighbour[field])) metadata[field] = neighbour[field];
  metadata.managedFields?.forEach((entry, index) => {
    const fields = neighbour.managedFields?.[index]?.fieldsV1;
    if (fields && sameData(entry.fieldsV1, fields)) entry.fieldsV1 = fields;
  });
}

/** Finds an object in a list. */
type Listing = ((object: ObjectName) => KubeObject | undefined) | undefined;

/** @param isWide whether the objects are from several namespaces */
function toListing(objects: readonly KubeObject[] | undefined, isWide: boolean): Listing {
  if (!objects) return undefined;
  objects.forEach((object, index) => index > 0 && shareMetadata(object, objects[index - 1]!));
  const idOf = (object: Pick<ObjectName, "namespace" | "name">): string => (isWide ? formatId(object) : object.name);
  const byId = new Map(objects.map((object) => [idOf(object.metadata), object]));
  return (object) => byId.get(idOf(object));
}

const pageSizeFor = ({ count, kilobytes }: Spread): number => Math.ceil((PAGE * count) / kilobytes);

/** The objects that the inventory has on record, read with one labelled list for each kind. */
export class Listings extends Selections {
  private readonly lists = new Map<string, Promise<Listing>>();
  private readonly places = new Map<string, Promise<Listing>>();

  constructor(session: Session, entries: ReadonlyMap<string, Entry>) {
    super(session, [...entries.values()].filter(ownsObject));
  }

  /** Starts the lists of the stack's own cluster. Whoever needs one learns of its failure. */
  startAll(): void {
    const { home } = this.session.connections;
    for (const { sample } of [...this.byKind.values()].flatMap(({ namespaces }) => [...namespaces.values()])) {
      if (sample.cluster === HOME) this.listingFor(home, sample).catch(() => {});
    }
  }

  /** Resolves once the lists that have been started have come, or have failed. */
  settled(): Promise<unknown> {
    return Promise.allSettled(this.lists.values());
  }

  /** Finds the listing that should have an object. Resolves to undefined if the object is to be asked for by name. */
  listingFor(connection: ClusterConnection, object: ObjectName): Promise<Listing> {
    return memo(this.places, `${connection.id}/${object.apiVersion}/${object.kind}/${object.namespace}`, async () => {
      // If discovery fails, the request by name asks it again.
      const address = await connection.findAddress(object).catch(() => undefined);
      if (!address) return undefined;
      const { resource, namespace } = address;
      const spread = this.spreadOf(connection, resource);
      const shared = spread && this.session.sharedLists && (await this.sharedList(connection, resource, spread));
      if (shared) return shared;
      const isAlone = spread?.namespaces.get(namespace)?.count === 1 && spread.namespaces.size <= FEW_NAMESPACES;
      if (!spread || spread.count <= FEW_OBJECTS || isAlone) return undefined;
      for (const selection of this.selectionsFor(connection, address)) {
        const listing = await this.list(connection, selection, pageSizeFor(spread));
        if (listing) return listing;
      }
      return undefined;
    });
  }

  private sharedList(connection: ClusterConnection, resource: Address["resource"], spread: Spread): Promise<Listing> {
    return memo(this.lists, `${connection.id}/${resource.apiVersion}/${resource.kind}`, async () => {
      const { signal, sharedLists, owner } = this.session;
      return toListing(
        await sharedLists!.list(connection.cluster, resource, owner, { signal, pageSize: pageSizeFor(spread) }),
        resource.namespaced,
      );
    });
  }

  /** Lists a selection, once. Resolves to undefined if the user may not. */
  private list(connection: ClusterConnection, selection: Selection, pageSize: number): Promise<Listing> {
    const { resource, namespace } = selection;
    return memo(this.lists, `${connection.id}/${resource.apiVersion}/${resource.kind}/${namespace}`, async () => {
      const objects = await connection.cluster
        .list(selection, { signal: this.session.signal, pageSize })
        .catch(unless(403, 404, 405));
      return toListing(objects, resource.namespaced && namespace === undefined);
    });
  }
}
