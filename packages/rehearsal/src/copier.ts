import { ApiError, type ApiResource, type Cluster, type KubeObject, type Selection } from "@keelson/cluster";
import { apiGroup, getField, getPath } from "@keelson/core";
import { podOwners } from "@keelson/readiness";
import { findReferences, kindFacts } from "@keelson/schema";
import { ballastFor, cleanCopy } from "./clean-copy";
import { Translation } from "./translation";
import { until } from "./until";

/** All that a rehearsal can do to the real cluster. */
export type Source = Pick<Cluster, "get" | "list" | "discovery">;

export interface Name {
  /** The API version. Without one, the real cluster's preferred version is meant. */
  apiVersion: string;
  kind: string;
  namespace?: string | undefined;
  name: string;
}

/** The kinds that are not copied: what controllers make anew, and the lock of a real run. */
const DERIVED = /^(Event|Lease|Endpoints|EndpointSlice|ControllerRevision|ReplicaSet|\w+Review)$/;

const title = ({ kind, namespace, name }: Omit<Name, "apiVersion">): string =>
  `${kind} ${namespace ? `${namespace}/` : ""}${name}`;

const isForbidden = (error: unknown): boolean => error instanceof ApiError && error.status === 403;

export const nameOf = ({ apiVersion, kind, metadata: { name, namespace } }: KubeObject): Name => ({
  apiVersion,
  kind,
  name,
  namespace,
});

export async function findResource(
  { discovery }: Source,
  { apiVersion, kind }: Pick<Name, "apiVersion" | "kind">,
): Promise<ApiResource | undefined> {
  const exact = apiVersion.endsWith("/") ? undefined : await discovery.find(apiVersion, kind);
  return exact ?? discovery.findAnyVersion(apiGroup(apiVersion), kind);
}

/** Copies each object from a cluster into a sandbox once, just before the run first needs it. */
export class Copier {
  readonly translation = new Translation();
  private readonly copies = new Map<string, Promise<KubeObject | undefined>>();
  private readonly namespaces = new Map<string, Promise<void>>();
  private readonly followed = new Set<string>();
  private readonly listings = new Map<string, Promise<KubeObject[] | undefined>>();

  /** @param own the stack's objects */
  constructor(
    readonly source: Source,
    readonly sandbox: Cluster,
    private readonly own: readonly Name[],
    readonly skip: (what: string) => void,
  ) {}

  /** Copies one object, and resolves to the original if there is one. `known` spares the request for it. */
  async copy(name: Name, known?: KubeObject): Promise<KubeObject | undefined> {
    if (DERIVED.test(name.kind) && !this.own.some((one) => title(one) === title(name))) return undefined;
    const namespace = name.kind === "Namespace" ? name.name : name.namespace;
    if (namespace) await this.prepare(namespace);
    return this.copyOnce(name, known);
  }

  /** Copies one object, and then all the objects that it names. */
  async copyWithReferences(name: Name, known?: KubeObject): Promise<void> {
    const original = await this.copy(name, known);
    if (original && !this.followed.has(title(name)) && this.followed.add(title(name)))
      await this.copyReferences(original);
  }

  async copyReferences(object: KubeObject): Promise<void> {
    const references = findReferences(object, object).map(async ({ groupKind, name, namespace, holder }) => {
      const [group = "", kind = ""] = groupKind.split("/");
      const wanted = {
        apiVersion: group ? `${group}/` : "v1",
        kind,
        name,
        namespace: namespace ?? object.metadata.namespace,
      };
      const resource = await findResource(this.source, wanted);
      if (!resource) return;
      const named = {
        ...wanted,
        apiVersion: resource.apiVersion,
        namespace: resource.namespaced ? wanted.namespace : undefined,
      };
      await this.copyWithReferences(named).catch((error: unknown) =>
        isForbidden(error) ? this.assume(named, holder) : Promise.reject(error),
      );
    });
    await Promise.all(references);
  }

  /** Lists objects of the real cluster. Returns undefined, with a note, if this user may not. */
  list(
    type: Pick<Name, "apiVersion" | "kind">,
    { namespace, labelSelector }: Omit<Selection, "resource"> = {},
  ): Promise<KubeObject[] | undefined> {
    const key = JSON.stringify([type.apiVersion, type.kind, namespace, labelSelector]);
    const read = async (): Promise<KubeObject[] | undefined> => {
      const resource = await findResource(this.source, type);
      try {
        return resource ? await this.source.list({ resource, namespace, labelSelector }) : [];
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        return void this.skip(
          `${resource?.plural}${namespace ? ` in ${namespace}` : ""}, which this user may not list`,
        );
      }
    };
    return this.listings.get(key) ?? this.listings.set(key, read()).get(key)!;
  }

  /** Copies all of a kind, but for what a controller has made. */
  async copyAll(
    type: Pick<Name, "apiVersion" | "kind">,
    selection: Omit<Selection, "resource"> = {},
  ): Promise<KubeObject[] | undefined> {
    if (DERIVED.test(type.kind)) return [];
    const all = await this.list(type, selection);
    const independent = all?.filter(
      ({ metadata }) => !metadata.ownerReferences?.some(({ controller }) => controller) || !metadata.namespace,
    );
    await Promise.all((independent ?? []).map((object) => this.copy(nameOf(object), object)));
    return all;
  }

  private copyOnce(name: Name, known?: KubeObject): Promise<KubeObject | undefined> {
    const key = `${apiGroup(name.apiVersion)}/${title(name)}`;
    const copy = async (): Promise<KubeObject | undefined> => {
      const resource = known ? undefined : await findResource(this.source, name);
      const original =
        known ?? (resource && (await this.source.get({ resource, namespace: name.namespace, name: name.name })));
      if (original && !original.metadata.deletionTimestamp) await this.create(original);
      return original;
    };
    return this.copies.get(key) ?? this.copies.set(key, copy()).get(key)!;
  }

  private async create(original: KubeObject): Promise<void> {
    const { sandbox, translation } = this;
    const name = nameOf(original);
    const resource = await sandbox.discovery.find(name.apiVersion, name.kind);
    if (!resource)
      return this.skip(`${title(name)} as it is now, since this Kubernetes version doesn't serve ${name.apiVersion}`);
    const address = { resource, namespace: name.namespace, name: name.name };
    const copy = translation.toCopy(cleanCopy(original, (uid) => translation.hasCopy(uid)));
    try {
      const made = await sandbox.create(address, copy).catch(async (error: unknown) => {
        const there = error instanceof ApiError && error.status === 409 ? await sandbox.get(address) : undefined;
        if (!there) throw error;
        // The sandbox has made its own object of this name, such as a default ServiceAccount.
        return sandbox.put(address, copy).catch(() => there);
      });
      translation.pairUids(original.metadata.uid, made.metadata.uid);
      // Whoever creates an object gets all its fields.
      const { managedFields } = copy.metadata;
      if (managedFields?.length) await sandbox.patch(address, { metadata: { managedFields } });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return this.skip(
        `${title(name)} as it is now, which could not be copied: ${error.message.replace(/\n[^]*/, "")}`,
      );
    }
    // No controller is there to set the status again.
    if (original.status && (!kindFacts(name.apiVersion, name.kind) || ["Service", "Ingress"].includes(name.kind)))
      await sandbox
        .patch(address, { status: original.status }, { subresource: "status", retryUntil: 0 })
        .catch(() => {});
  }

  /** Creates a substitute for an object that this user may not read, with the keys that are asked of it. */
  private async assume(name: Name, holder: object): Promise<void> {
    this.skip(`whether ${title(name)} exists, which this user may not read`);
    const resource = await this.sandbox.discovery.find(name.apiVersion, name.kind);
    if (!resource || !["Secret", "ConfigMap", "ServiceAccount", "Namespace"].includes(name.kind)) return;
    const keys = [holder, getField(holder, "items") ?? []]
      .flat()
      .flatMap((one) => (getField(one, "key") as string | undefined) ?? []);
    const data = keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, "c3RhbmQtaW4="])) : undefined;
    const { apiVersion, kind, ...metadata } = name;
    await this.sandbox.apply(
      { resource, ...metadata },
      { apiVersion, kind, metadata, data },
      { fieldManager: `stand-in-${keys.join()}`.slice(0, 128) },
    );
  }

  /** Copies a namespace, with everything in it that admission looks at. */
  private prepare(namespace: string): Promise<void> {
    const prepare = async (): Promise<void> => {
      const name = { apiVersion: "v1", kind: "Namespace", name: namespace };
      const exists = await this.copyOnce(name).catch(async (error: unknown) => {
        if (!isForbidden(error)) throw error;
        this.copies.set(`/${title(name)}`, Promise.resolve(undefined));
        await this.assume(name, {});
        return true;
      });
      if (!exists) return;
      const [ranges = [], quotas = []] = await Promise.all(
        ["LimitRange", "ResourceQuota"].map((kind) => this.list({ apiVersion: "v1", kind }, { namespace })),
      );
      if (quotas.length > 0) await this.addBallast(namespace);
      await Promise.all([...ranges, ...quotas].map((object) => this.copyOnce(nameOf(object), object)));
      const resource = quotas.length > 0 ? await this.sandbox.discovery.find("v1", "ResourceQuota") : undefined;
      // Until a quota has been counted, it refuses everything.
      if (resource)
        await until(
          async () =>
            (await this.sandbox.list({ resource, namespace })).every((one) => getPath(one, ["status", "used"])),
          15_000,
        );
    };
    return this.namespaces.get(namespace) ?? this.namespaces.set(namespace, prepare()).get(namespace)!;
  }

  /**
   * Adds substitutes for other people's pods, which count against the quotas too. The stack's own pods come back with
   * their workloads.
   */
  private async addBallast(namespace: string): Promise<void> {
    const own = new Set(
      this.own.filter((one) => one.namespace === namespace).map(({ kind, name }) => `${kind}/${name}`),
    );
    const isOwn = (pod: KubeObject): boolean =>
      [`Pod/${pod.metadata.name}`, ...podOwners(pod)].some((one) => own.has(one));
    const pods = ((await this.list({ apiVersion: "v1", kind: "Pod" }, { namespace })) ?? []).filter(
      (pod) => !isOwn(pod) && !["Succeeded", "Failed"].includes(getPath(pod, ["status", "phase"]) as string),
    );
    const [resource, accounts] = await Promise.all(
      ["Pod", "ServiceAccount"].map((kind) => this.sandbox.discovery.find("v1", kind)),
    );
    if (pods.length === 0 || !resource || !accounts) return;
    await until(
      async () => (await this.sandbox.get({ resource: accounts, namespace, name: "default" })) !== undefined,
      15_000,
    );
    const add = async (pod: KubeObject): Promise<void> => {
      this.copies.set(`/${title(nameOf(pod))}`, Promise.resolve(undefined));
      await this.sandbox
        .create({ resource, namespace }, ballastFor(pod))
        .catch(() => this.skip(`the room that others' pods take in the quotas of ${namespace}`));
    };
    await Promise.all(pods.map(add));
  }
}
