import type { Address, Cluster, FieldSet, KubeObject, ManagedFieldsEntry, WriteOptions } from "@keelson/cluster";
import { type Path, formatPath, getField, getPath } from "@keelson/core";
import { listKeys, validateObject } from "@keelson/schema";
import pRetry from "p-retry";
import { withValue } from "../../../manifests/edits";
import { KEY_DEFAULTS, allManaged, cutAt, declaredPart, ownedFields } from "../../../manifests/field-sets";
import { pathBeside } from "../../../manifests/ignored";
import { groupBy } from "../../../model/collections";
import { answered } from "../../../refusals/answers";
import { isRefusedFor } from "../../../refusals/reasons";
import { mergeLocally } from "../fields/local-merge";

// Kubernetes lets a container have one variable or one port twice, and charts count on that. Server-side apply can't
// express it. So such an object is applied in a dry run without the repetitions, which settles conflicts and removals.
// The outcome is written with them, and the manager is then put on record as if it had applied that.

/** Where a manifest is applied. */
export interface Destination {
  cluster: Cluster;
  address: Address;
  /** Whether a list may have one key twice. */
  mayRepeat: boolean;
}

type ApplyOptions = WriteOptions & { fieldManager: string; force?: boolean };

/** A list that has a key more than once. */
interface RepeatingList {
  path: Path;
  /** By the index of each item that repeats a key: the index of the first item with that key. */
  firsts: Map<number, number>;
}

function repeatingLists(manifest: KubeObject): RepeatingList[] {
  const findings = validateObject(manifest, { partial: true }).filter(({ repeats }) => repeats !== undefined);
  return [...groupBy(findings, ({ path }) => formatPath(path.slice(0, -1))).values()].map((group) => ({
    path: group[0]!.path.slice(0, -1),
    firsts: new Map(group.map(({ path, repeats }) => [Number(path.at(-1)), repeats!])),
  }));
}

const itemsAt = (object: KubeObject, path: Path): unknown[] => getPath(object, path) as unknown[];

/** The outcome of an apply, with all the declared items of a list that have a repeated key, in their declared order. */
function withRepetitions(merged: KubeObject, manifest: KubeObject, { path, firsts }: RepeatingList): KubeObject {
  const there = pathBeside(manifest, path, merged)!;
  const [declared, outcome] = [itemsAt(manifest, path), itemsAt(merged, there)];
  const names = path.filter((step) => typeof step === "string");
  const keys = listKeys(manifest.apiVersion, manifest.kind, names) ?? [];
  const keyOf = (item: unknown): string => JSON.stringify(keys.map((key) => getField(item, key) || KEY_DEFAULTS[key]));
  const [declaredKeys, repeated] = [declared.map(keyOf), new Set(firsts.values())];
  const items = outcome.flatMap((item, place) => {
    const index = declaredKeys.indexOf(keyOf(item));
    if (index < 0) return [item];
    if (outcome.findIndex((other) => keyOf(other) === keyOf(item)) < place) return [];
    const next = declared.findIndex((_, at) => at > index && !firsts.has(at));
    return [repeated.has(index) ? declared[index] : item, ...declared.slice(index + 1, next < 0 ? undefined : next)];
  });
  return withValue(merged, there, items);
}

/** The `managedFields` in which a manager has applied these fields, and has updated none. */
function asApplied(object: KubeObject, manager: string, fieldsV1: FieldSet): ManagedFieldsEntry[] {
  const others = (object.metadata.managedFields ?? []).filter((one) => one.manager !== manager || one.subresource);
  const { time } = object.metadata.managedFields?.findLast((one) => one.manager === manager) ?? {};
  const { apiVersion } = object;
  return [
    { manager, operation: "Apply", apiVersion, ...(time && { time }), fieldsType: "FieldsV1", fieldsV1 },
    ...others,
  ];
}

/** Controllers write to a new or changed object at once, so this starts again from what they have left. */
function record(
  { cluster, address }: Destination,
  written: KubeObject,
  fields: FieldSet,
  options: ApplyOptions,
): Promise<KubeObject> {
  const { fieldManager, signal } = options;
  return pRetry(
    async (attempt) => {
      const current = attempt === 1 ? written : await cluster.get(address, { signal });
      if (current?.metadata.uid !== written.metadata.uid || !current) return written;
      const patch = [
        { op: "replace", path: "/metadata/resourceVersion", value: current.metadata.resourceVersion },
        { op: "add", path: "/metadata/managedFields", value: asApplied(current, fieldManager, fields) },
      ];
      return cluster.patch(address, patch, { signal, fieldManager });
    },
    { retries: 20, minTimeout: 10, maxTimeout: 200, signal, shouldRetry: ({ error }) => answered(error, 404, 409) },
  );
}

async function applyInSteps(
  destination: Destination,
  manifest: KubeObject,
  lists: readonly RepeatingList[],
  { force, ...options }: ApplyOptions,
): Promise<KubeObject> {
  const { cluster, address } = destination;
  const manager = options.fieldManager;
  const unique = lists.reduce(
    (rest, { path, firsts }) =>
      withValue(
        rest,
        path,
        itemsAt(rest, path).filter((_, index) => !firsts.has(index)),
      ),
    manifest,
  );
  const live = await cluster.get(address, { signal: options.signal });
  // A Job's or a Pod's containers can't lose the repetitions even in a dry run. If more is wrong, the write will say so.
  const served = await cluster
    .apply(address, unique, { ...options, force, dryRun: true, onWarning: undefined })
    .catch((error: unknown) => {
      if (!live || !answered(error, 422)) throw error;
    });
  const merged = served ?? mergeLocally(live!, unique, (other) => other === manager);
  // The apply has not seen the repetitions, so the write must refuse an unknown field in one.
  const write = { ...options, strict: true };
  const written = live
    ? await cluster.put(
        address,
        lists.reduce((rest, list) => withRepetitions(rest, manifest, list), merged),
        write,
      )
    : await cluster.create(address, withValue(manifest, ["metadata", "resourceVersion"], undefined), write);

  const applied = (served && ownedFields(served, manager)) ?? declaredPart(allManaged(written), manifest);
  // The server records the items of a repeated key as one whole.
  const fields = lists
    .flatMap(({ path, firsts }) => [...firsts.keys()].map((index) => [...path, index]))
    .reduce((set, item) => cutAt(set, manifest, item), applied);
  if (!options.dryRun) return record(destination, written, fields, options);
  return withValue(written, ["metadata", "managedFields"], asApplied(written, manager, fields));
}

/** Server-side apply, also for a manifest whose lists repeat a key. Any other manifest takes one request. */
export async function applyManifest(
  destination: Destination,
  manifest: KubeObject,
  options: ApplyOptions,
): Promise<KubeObject> {
  try {
    return await destination.cluster.apply(destination.address, manifest, options);
  } catch (error) {
    const lists = destination.mayRepeat && isRefusedFor(error, "repeated-key") ? repeatingLists(manifest) : [];
    if (lists.length === 0) throw error;
    return applyInSteps(destination, manifest, lists, options);
  }
}
