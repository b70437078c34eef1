import type { Address, ApiResource, KubeObject, Selection } from "@keelson/cluster";
import { type ReadinessRule, getPath, groupKind as toGroupKind } from "@keelson/core";
import {
  type Facts,
  type Verdict,
  assess,
  hasRule,
  judgeReadiness,
  needsSurroundings,
  statusHints,
  withoutGrace,
} from "@keelson/readiness";
import { findReferences } from "@keelson/schema";
import { memo } from "../../model/collections";
import type { Entry } from "../../model/entry";
import type { Health } from "../../model/events";
import { type ObjectName, PVC, isBuiltIn } from "../../model/identity";
import { type ResolvedNode, isKeyedNode, ownsObject } from "../../model/nodes";
import { unless } from "../../refusals/answers";
import { type ClusterConnection, KNOWN } from "../../session/connection";
import type { Session } from "../../session/session";
import type { DeclaredObjects } from "../resolve/declared-objects";
import type { Program } from "../resolve/program";
import { NOTHING, diagnose, readSurroundings } from "./diagnosis";
import { Listings, Selections } from "./listings";
import { type Judge, findOwnTest } from "./wait-until";

const FORBIDDEN = "forbidden";
/** The sandbox's name in its kubeconfig. No operator runs in its pods. */
const SANDBOX = "keelson-sandbox";

/** The answer to a request by name: the object, a refusal, or undefined if there is no such object. */
type Lookup = KubeObject | typeof FORBIDDEN | undefined;

/** Reads what is live, with as few requests as it can, and judges it. */
export class LiveObjects {
  private selections: Selections | undefined;

  private readonly lookups: Map<string, Promise<Lookup>>;

  private readonly declared: DeclaredObjects;
  private readonly rules: ReadonlyMap<string, ReadinessRule>;

  /** @param earlier that of an earlier round of the same plan, whose answers still hold */
  constructor(
    readonly session: Session,
    readonly program: Program,
    readonly entries: ReadonlyMap<string, Entry>,
    private readonly listings = new Listings(session, entries),
    earlier?: LiveObjects,
  ) {
    this.declared = program.declared;
    this.rules = program.code.readinessRules;

    this.lookups = earlier?.lookups ?? new Map();
  }

  /** For watching the stack's objects, those that it is about to create included. */
  selectionsFor(connection: ClusterConnection, address: Address): Selection[] {
    const { session, program, entries } = this;
    this.selections ??= new Selections(session, [
      ...[...entries.values()].filter(ownsObject),
      ...program.nodes
        .filter(isKeyedNode)
        .flatMap((node) => (ownsObject(node) && !entries.has(node.key) ? [node.identity] : [])),
    ]);
    return this.selections.selectionsFor(connection, address);
  }

  /** The live object. What a list lacks may still exist without our label, so it is then asked for by name. */
  async read(
    connection: ClusterConnection,
    object: ObjectName,
    recorded: Entry | undefined,
  ): Promise<KubeObject | undefined> {
    const listed = recorded && (await this.listings.listingFor(connection, object))?.(object);
    if (listed) return listed;
    const address = await connection.findAddress(object);
    return address && this.session.limit(() => connection.cluster.get(address, { signal: this.session.signal }));
  }

  /** The CRD of a custom kind: as the program declares it, else as the cluster has it, if the user may read it. */
  async findDefinition(
    connection: ClusterConnection,
    type: Pick<ObjectName, "apiVersion" | "kind">,
  ): Promise<object | undefined> {
    const declared = this.declared.definition({ ...type, cluster: connection.id });
    if (declared)
      return { ...declared.inputs.value, apiVersion: declared.identity.apiVersion, kind: declared.identity.kind };
    const planned = this.session.upstream?.definition({ ...type, cluster: connection.id });
    if (planned) return planned;
    const resource = await connection.findResource(type);
    const live = resource && (await this.lookUp(connection, KNOWN.definitions, `${resource.plural}.${resource.group}`));
    return live === FORBIDDEN ? undefined : live;
  }

  /** The test of an object's readiness: its `waitUntil`, else the program's rule for the kind, else the built-in one. */
  async readinessTest(
    connection: ClusterConnection,
    object: KubeObject,
    node: ResolvedNode | undefined,
  ): Promise<Judge> {
    const waitUntil = node && this.program.code.tests(node);
    if (!this.session.driver.canJudge(object, { hasOwnTest: waitUntil !== undefined }))
      return () => ({ state: "ready" });
    const own = findOwnTest(object, waitUntil, this.rules);
    if (own) return own;
    const facts = await this.readinessFacts(connection, object);
    return (current) => judgeReadiness(current, facts);
  }

  /** The verdict on an object as it is, for a caller that doesn't wait. */
  async judgeReadiness(
    connection: ClusterConnection,
    object: KubeObject,
    node: ResolvedNode | undefined,
  ): Promise<Verdict> {
    return withoutGrace((await this.readinessTest(connection, object, node))(object));
  }

  /** How an object is doing, with the causes if it is not well. */
  async assessHealth(
    connection: ClusterConnection,
    object: KubeObject,
    node: ResolvedNode | undefined,
  ): Promise<Health> {
    const verdict = await this.judgeReadiness(connection, object, node);
    const surroundings = needsSurroundings(object, verdict)
      ? await readSurroundings(this.session, connection, object)
      : NOTHING;
    const { state, message, problems } = assess(object, verdict, surroundings);
    if (state === "ready") return { state, ...(message && { message: this.session.report.clean(message) }) };
    return { state, message: await diagnose(this.session, connection, object, message!, { surroundings, problems }) };
  }

  /** A class as the program leaves it. It is empty if there is none, and undefined if this user may not look. */
  async findStorageClass(connection: ClusterConnection, name: string): Promise<Record<string, unknown> | undefined> {
    const { apiVersion, kind } = KNOWN.storageClasses;
    const found =
      this.declared.object({ cluster: connection.id, apiVersion, kind, name })?.inputs.value ??
      (await this.lookUp(connection, KNOWN.storageClasses, name));
    return found === FORBIDDEN ? undefined : (found ?? {});
  }

  private async readinessFacts(connection: ClusterConnection, object: KubeObject): Promise<Facts> {
    if (toGroupKind(object) === PVC) {
      const name = getPath(object, ["spec", "storageClassName"]);
      if (typeof name !== "string" || !name) return { bindsOnFirstConsumer: false };
      const storageClass = await this.findStorageClass(connection, name);
      return storageClass ? { bindsOnFirstConsumer: storageClass.volumeBindingMode === "WaitForFirstConsumer" } : {};
    }
    if (toGroupKind(object) === "apps/Deployment") return { atStart: object };
    if (isBuiltIn(object) || hasRule(object.apiVersion, object.kind)) return {};
    const known = {
      atStart: object,
      withoutOperators: connection.cluster.target.cluster === SANDBOX,
      source: await this.findSource(connection, object),
    };
    const definition = await this.findDefinition(connection, object);
    if (definition) return { ...known, hints: statusHints(definition, object.apiVersion.split("/").at(-1)!) };
    const hasStatus = (await connection.findResource(object))?.subresources?.some(({ name }) => name === "status");
    return { ...known, hints: { reported: hasStatus ? "perhaps" : "never" } };
  }

  /** The object whose content a custom resource must have taken up, if it names one that this user may read. */
  private async findSource(connection: ClusterConnection, object: KubeObject): Promise<KubeObject | undefined> {
    const reference = findReferences(object, object).find(({ isSource }) => isSource);
    if (!reference) return undefined;
    const { groupKind, name, namespace = object.metadata.namespace } = reference;
    const [group = "", kind = ""] = groupKind.split("/");
    const resource = await connection.cluster.discovery.findAnyVersion(group, kind);
    return (
      resource &&
      connection.cluster.get({ resource, namespace, name }, { signal: this.session.signal }).catch(unless(403))
    );
  }

  private lookUp(connection: ClusterConnection, resource: ApiResource, name: string): Promise<Lookup> {
    return memo(this.lookups, `${connection.id}/${resource.kind}/${name}`, () =>
      connection.cluster
        .get({ resource, name }, { signal: this.session.signal })
        .catch((error: unknown) => unless(403)(error) ?? FORBIDDEN),
    );
  }
}
