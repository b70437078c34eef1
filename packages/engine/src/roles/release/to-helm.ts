import type { KubeObject, RequestOptions } from "@keelson/cluster";
import type { Fields, LiveObject } from "@keelson/core";
import { helmFormats } from "@keelson/sources";
import type { MetadataPatch } from "../../features/shared-objects/annotations";
import { difference, ownedFields, ownedPart, toFieldSet, union } from "../../manifests/field-sets";
import type { Removal } from "../../model/actions";
import { type Entry, isRecordedUnder } from "../../model/entry";
import { DiagnosticError } from "../../model/errors";
import type { Step } from "../../model/events";
import { formatTitle } from "../../model/identity";
import { OWNER_ANNOTATION, type Owner, STACK_LABEL } from "../../model/owner";
import { makeStep, withStepIds } from "../../model/steps";
import type { ApplyContext } from "../../pipeline/apply/context";
import { type ClusterConnection, KNOWN } from "../../session/connection";
import type { Session } from "../../session/session";
import type { Inventory } from "../../state/inventory";
import { helmRecordsData, readHelmRecords } from "../helm-records/entry";
import { listHelmRecords } from "../helm-records/plan";
import { UNLABELLED } from "../object/apply/disown";
import { type ObjectEntry, objectEntry } from "../object/entry";
import { managedFieldsGivenTo } from "../object/fields/handover";
import { patchMetadata } from "../object/requests/metadata-patch";
import { type ReleaseData, type ReleaseEntry, isFromChart, isSameRelease, releaseData } from "./entry";
import { readRendering } from "./renderings";

const HELM = "helm";
/** On the records, so that a hand-over which was cut short can be finished. */
const HANDED_OVER_BY = "keelson/handed-over-by";
const OWNERSHIP_FIELDS = union([
  toFieldSet(["metadata", "labels", STACK_LABEL]),
  toFieldSet(["metadata", "annotations", OWNER_ANNOTATION]),
]);

/** The planned return of one release to Helm. */
export interface HandOver {
  /** The entry of the rendering. */
  entry: Entry;
  release: ReleaseData;
  connection: ClusterConnection;
  /** All the entries of the chart. */
  entries: Entry[];
  /** The records that are yet to be created, oldest first, and a step for each. */
  records: LiveObject[];
  steps: Step[];
}

/** Helm lists neither the objects of `crds/` nor a namespace that it has created. */
function isInManifest(entry: Entry): boolean {
  const object = objectEntry(entry);
  return object !== undefined && !object.shared && !object.data?.crdsOf;
}

/** What the stack has applied, which transformations may have made differ from the rendering. */
function deployedManifest(entry: ObjectEntry, live: KubeObject, owner: Owner): LiveObject {
  const fields = difference(ownedFields(live, entry.manager ?? owner.manager) ?? {}, OWNERSHIP_FIELDS);
  const { metadata, ...rest } = ownedPart(live, { ".": {}, ...fields }, true) as { metadata?: Fields };
  const { apiVersion, kind, name, namespace } = entry;
  return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }), ...metadata }, ...rest };
}

function createRecord(
  { connection, release }: HandOver,
  record: LiveObject,
  options: RequestOptions & { dryRun?: boolean },
): Promise<unknown> {
  const resource = record.kind === "Secret" ? KNOWN.secrets : KNOWN.configMaps;
  return connection.cluster.create({ resource, namespace: release.namespace }, record, {
    ...options,
    fieldManager: HELM,
  });
}

async function planHandOver(
  entry: Entry,
  release: ReleaseData,
  inventory: Inventory,
  session: Session,
): Promise<HandOver> {
  const { connections, owner, report, signal } = session;
  const title = `${release.namespace}/${release.release}`;
  const connection = connections.forCluster(entry.cluster);
  if (!connection)
    throw new DiagnosticError(
      "no-provider",
      `The release ${title} is in another cluster, so this needs the program, for its Provider.`,
    );
  const entries = [...inventory.entries.values()].filter((other) => isRecordedUnder(other, release.chart));
  if (entries.some((other) => other !== entry && other.tag === "release"))
    throw new DiagnosticError(
      "helm-release",
      `The last run stopped while it was renaming the release ${title}.`,
      "Run up first.",
    );
  const [rendering, retired, existing, { composeRecords }] = await Promise.all([
    readRendering(inventory.store, release, { signal }),
    readHelmRecords(
      inventory.store,
      entries.find((other) => isSameRelease(helmRecordsData(other), release)),
      { signal },
    ),
    listHelmRecords(connection, release, signal),
    helmFormats(),
  ]);
  if (!rendering) throw notRendered();
  if (existing.some(({ metadata }) => metadata.annotations?.[HANDED_OVER_BY] !== owner.id))
    throw new DiagnosticError(
      "helm-release",
      `Helm has a release ${title} already, and its records are not overwritten.`,
      "Retire them with up --adopt first, or forget the chart without handing it over.",
    );
  if (release.unfinished)
    report.warn(
      "helm-release",
      undefined,
      `The last run of ${title} didn't succeed, so its objects may not all match the values in Helm's record.`,
    );

  const lives = await Promise.all(
    entries.filter(isInManifest).map(async (one) => ({ one, live: await connection.read(one) })),
  );
  const objects = lives.flatMap(({ one, live }) =>
    live && owner.owns(live, one.uid) ? [deployedManifest(one, live, owner)] : [],
  );
  const records = composeRecords(rendering, objects, retired as LiveObject[])
    .filter(({ metadata }) => !existing.some((other) => other.metadata.name === metadata.name))
    .map((record) => ({ ...record, metadata: { ...record.metadata, annotations: { [HANDED_OVER_BY]: owner.id } } }));
  const steps = records.map(({ apiVersion, kind, metadata: { name } }) =>
    makeStep("create", entry, { apiVersion, kind, name, note: "Helm's record" }),
  );
  const handOver = { entry, release, connection, entries, records, steps: withStepIds(entry.key, steps) };
  await Promise.all(records.map((record) => createRecord(handOver, record, { signal, dryRun: true })));
  return handOver;
}

const notRendered = (): DiagnosticError =>
  new DiagnosticError(
    "helm-release",
    "The stack has no rendering of that chart stored, which Helm's record is made from.",
    "Run up first.",
  );

/** Plans to give Helm the charts that these entries make up. It writes nothing. */
export async function planHandOvers(
  targets: readonly Entry[],
  inventory: Inventory,
  session: Session,
): Promise<HandOver[]> {
  const handOvers = await Promise.all(
    targets.flatMap((entry) => {
      const release = releaseData(entry);
      return release ? [planHandOver(entry, release, inventory, session)] : [];
    }),
  );
  const stray = targets.find((entry) => !handOvers.some(({ entries }) => entries.includes(entry)));
  if (!stray) return handOvers;
  if (
    isFromChart(stray) &&
    ![...inventory.entries.values()].some((other) => isRecordedUnder(stray, releaseData(other)?.chart ?? ""))
  )
    throw notRendered();
  throw new DiagnosticError(
    "unknown-target",
    `Only a whole chart can be handed to Helm, and ${formatTitle(stray)} is ${isFromChart(stray) ? "just a part of one" : "no chart"}.`,
    "Name it as Chart/NAME.",
  );
}

/** One step of a hand-over: creating Helm's records, or giving it one object. */
interface HandOverRemoval extends Removal<ReleaseEntry> {
  readonly type: "create-helm-records" | "give-to-helm";
  readonly handOver: HandOver;
}

/**
 * The removals that hand a release over. The records come first, so that no object is ever without an owner.
 * @param forgotten gives the removal that only forgets an entry
 */
export function handOverRemovals(handOver: HandOver, forgotten: (entry: Entry, note?: string) => Removal): Removal[] {
  const { entry: rendering, entries, steps } = handOver;
  const own = { role: "release", handOver };
  const records = { ...forgotten(rendering), ...own, type: "create-helm-records", steps, isSequence: true };
  const others = entries
    .filter((entry) => entry !== rendering)
    .map((entry) => ({
      ...(isInManifest(entry)
        ? { ...forgotten(entry, "handed to Helm"), ...own, type: "give-to-helm" }
        : forgotten(entry)),
      follows: rendering.key,
    }));
  return [records, ...others];
}

/** Makes an object Helm's, fields and all. Helm 4 would otherwise meet a conflict in each value that it changes. */
async function giveToHelm(
  entry: ObjectEntry,
  { connection, release }: HandOver,
  owner: Owner,
  request: RequestOptions,
): Promise<void> {
  const marks = { "meta.helm.sh/release-name": release.release, "meta.helm.sh/release-namespace": release.namespace };
  const change = (live: KubeObject): MetadataPatch | undefined =>
    owner.owns(live, entry.uid)
      ? {
          labels: { ...UNLABELLED.labels, "app.kubernetes.io/managed-by": "Helm" },
          annotations: { ...UNLABELLED.annotations, ...marks },
          managedFields: managedFieldsGivenTo(live, entry.manager ?? owner.manager, HELM, OWNERSHIP_FIELDS),
        }
      : undefined;
  await patchMetadata({ connection, object: entry, fieldManager: HELM }, change, request);
}

export async function executeHandOver(
  { type, entry, handOver }: HandOverRemoval,
  _connection: ClusterConnection,
  work: ApplyContext,
): Promise<void> {
  if (type === "give-to-helm")
    return work.write((request) => giveToHelm(entry as Entry, handOver, work.session.owner, request));
  for (const record of handOver.records) {
    await work.write((request) => createRecord(handOver, record, request));
    work.endStep();
  }
}
