import type { Address, ApiResource, KubeObject, Selection } from "@keelson/cluster";
import { type ReadinessRule, getPath } from "@keelson/core";
import { type Facts, type Verdict, expectsReady, hasRule, verdictOf } from "@keelson/readiness";
import { diagnose } from "../apply/diagnosis";
import { compileRule, compileWaitUntil } from "../apply/wait-until";
import type { Health } from "../events";
import { CLAIM, type Identity, type ObjectName, groupKindOf, idOf, isBuiltIn } from "../identity";
import type { Declared } from "../resolve/edges";
import type { Policy } from "../resolve/node";
import { unless } from "../run/answers";
import { memo } from "../run/memo";
import type { Session } from "../run/session";
import { KNOWN, type Site, addressIn } from "../run/site";
import type { Entry } from "../state/entry";

/** A kind that the stack has in more namespaces than this is listed and watched once, across the cluster. */
export const FEW_NAMESPACES = 3;

const FORBIDDEN = "forbidden";

/** Undefined if there is no such object. */
type Lookup = KubeObject | typeof FORBIDDEN | undefined;

type Listing = Map<string, KubeObject> | undefined;

/** Reads what is live, with as few requests as it can, and judges it. */
export class Survey {
  /** For each cluster and kind: how many of the stack's objects each namespace holds. */
  private readonly spread = new Map<string, Map<string | undefined, number>>();
  private readonly listings = new Map<string, Promise<Listing>>();
  private readonly lookups = new Map<string, Promise<Lookup>>();

  constructor(
    private readonly session: Session,
    objects: Iterable<Identity>,
    private readonly declared: Declared,
    private readonly rules: ReadonlyMap<string, ReadinessRule>,
  ) {
    for (const object of objects) {
      const counts = memo(this.spread, `${object.cluster}/${groupKindOf(object)}`, () => new Map());
      counts.set(object.namespace, (counts.get(object.namespace) ?? 0) + 1);
    }
  }

  /** The selections that should hold one of the stack's objects, the widest first. A user may be refused the first. */
  selectionsFor(site: Site, { resource, namespace }: Address): Selection[] {
    const labelSelector = this.session.owner.selector;
    const wide = namespace !== undefined && (this.countsOf(site, resource)?.size ?? 0) > FEW_NAMESPACES;
    return [...(wide ? [{ resource, labelSelector }] : []), { resource, namespace, labelSelector }];
  }

  /** The live object. What a list lacks may still exist without our label, so it is then asked for by name. */
  async read(site: Site, object: ObjectName, recorded: Entry | undefined): Promise<KubeObject | undefined> {
    const resource = await site.resourceOf(object);
    if (!resource) return undefined;
    const address = addressIn(resource, object);
    const counts = this.countsOf(site, resource);
    const alone = counts?.get(address.namespace) === 1 && counts.size <= FEW_NAMESPACES;
    for (const selection of recorded && !alone ? this.selectionsFor(site, address) : []) {
      const listing = await this.list(site, selection);
      const found = listing?.get(idOf(address));
      if (found) return found;
      if (listing) break;
    }
    return this.session.limit(() => site.cluster.get(address, { signal: this.session.signal }));
  }

  /** The CRD of a custom kind: as the program declares it, else as the cluster has it, if the user may read it. */
  async definitionOf(site: Site, type: Pick<ObjectName, "apiVersion" | "kind">): Promise<object | undefined> {
    const declared = this.declared.definitionOf({ ...type, cluster: site.id, name: "" });
    if (declared)
      return { ...declared.inputs.value, apiVersion: declared.identity!.apiVersion, kind: declared.identity!.kind };
    const resource = await site.resourceOf(type);
    const live = resource && (await this.lookUp(site, KNOWN.definitions, `${resource.plural}.${resource.group}`));
    return live === FORBIDDEN ? undefined : live;
  }

  /** The test of an object's readiness: its `waitUntil`, else the program's rule for the kind, else the built-in one. */
  async judgeOf(
    site: Site,
    object: KubeObject,
    { waitUntil }: Pick<Policy, "waitUntil">,
  ): Promise<(object: KubeObject) => Verdict> {
    if (waitUntil) return compileWaitUntil(waitUntil);
    const { apiVersion, kind } = object;
    const rule = this.rules.get(`${apiVersion}/${kind}`) ?? this.rules.get(groupKindOf(object)) ?? this.rules.get(kind);
    if (rule) return compileRule(rule);
    const facts = await this.factsOf(site, object);
    return (current) => verdictOf(current, facts);
  }

  async verdictOf(site: Site, object: KubeObject, policy: Pick<Policy, "waitUntil">): Promise<Verdict> {
    return (await this.judgeOf(site, object, policy))(object);
  }

  /** The verdict, with the causes if the object is not ready. */
  async healthOf(site: Site, object: KubeObject, policy: Pick<Policy, "waitUntil">): Promise<Health> {
    const verdict = await this.verdictOf(site, object, policy);
    if (verdict.state === "ready")
      return { state: "ready", ...(verdict.note && { message: this.session.report.clean(verdict.note) }) };
    return { state: verdict.state, message: await diagnose(this.session, site, object, verdict.message) };
  }

  private async factsOf(site: Site, object: KubeObject): Promise<Facts> {
    if (groupKindOf(object) === CLAIM) {
      const name = getPath(object, ["spec", "storageClassName"]);
      if (typeof name !== "string" || !name) return { bindsOnFirstConsumer: false };
      const identity = { cluster: site.id, apiVersion: KNOWN.storageClasses.apiVersion, kind: "StorageClass", name };
      const storageClass =
        this.declared.object(identity)?.inputs.value ?? (await this.lookUp(site, KNOWN.storageClasses, name));
      if (storageClass === FORBIDDEN) return {};
      return { bindsOnFirstConsumer: storageClass?.volumeBindingMode === "WaitForFirstConsumer" };
    }
    if (groupKindOf(object) === "apps/Deployment") return { atStart: object };
    if (isBuiltIn(object) || hasRule(object.apiVersion, object.kind)) return {};
    const definition = await this.definitionOf(site, object);
    return { expectsReady: definition && expectsReady(definition, object.apiVersion.split("/").at(-1)!) };
  }

  private lookUp(site: Site, resource: ApiResource, name: string): Promise<Lookup> {
    return memo(this.lookups, `${site.id}/${resource.kind}/${name}`, () =>
      site.cluster
        .get({ resource, name }, { signal: this.session.signal })
        .catch((error: unknown) => unless(403)(error) ?? FORBIDDEN),
    );
  }

  private countsOf(site: Site, resource: ApiResource): Map<string | undefined, number> | undefined {
    return this.spread.get(`${site.id}/${groupKindOf(resource)}`);
  }

  /** Undefined if the user may not list it. */
  private list(site: Site, selection: Selection): Promise<Listing> {
    const { resource, namespace } = selection;
    return memo(this.listings, `${site.id}/${resource.apiVersion}/${resource.kind}/${namespace}`, async () => {
      const objects = await site.cluster.list(selection, { signal: this.session.signal }).catch(unless(403, 404, 405));
      return objects && new Map(objects.map((object) => [idOf(object.metadata), object]));
    });
  }
}
