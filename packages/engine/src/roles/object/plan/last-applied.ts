import type { KubeObject } from "@keelson/cluster";
import { type Path, getPath, sameData } from "@keelson/core";
import { withoutIgnored } from "../../../manifests/ignored";
import { without } from "../../../manifests/manifest";
import { memo } from "../../../model/collections";
import { DiagnosticError } from "../../../model/errors";
import { OWNER_ANNOTATION, STACK_LABEL } from "../../../model/owner";
import type { PlanContext } from "../../../pipeline/plan/context";
import { pathIn } from "../../../refusals/server-paths";
import { lastGood, readListedRevision } from "../../../state/revisions";
import type { PlannedObject } from "./desired";

const byRun = new WeakMap<object, Promise<Map<string, KubeObject>>>();

async function readManifests({ session, inventory }: PlanContext): Promise<Map<string, KubeObject>> {
  const good = lastGood(inventory);
  try {
    const { nodes = [] } = good ? await readListedRevision(session, inventory, good.number) : {};
    return new Map(nodes.map(({ key, inputs }) => [key, inputs.value as KubeObject]));
  } catch (error) {
    if (error instanceof DiagnosticError) return new Map();
    throw error;
  }
}

/** The manifest as it was last applied. Only one that has changed since takes a request, for the last good revision. */
export async function readLastApplied({
  previous,
  digest,
  manifest,
  node,
  planning,
}: PlannedObject): Promise<KubeObject | undefined> {
  if (previous?.declared === undefined) return undefined;
  if (previous.declared === digest) return manifest;
  return (await memo(byRun, planning.inventory, () => readManifests(planning))).get(node.key);
}

/** Whether a manifest is the very one that the inventory has on record. A run that failed may have applied a later one. */
function isOnRecord({ previous, node, planning }: PlannedObject, { metadata, ...rest }: KubeObject): boolean {
  const orNothing = (map: object): object | undefined => (Object.keys(map).length > 0 ? map : undefined);
  const labels = orNothing(without(metadata.labels ?? {}, [STACK_LABEL]));
  const annotations = orNothing(without(metadata.annotations ?? {}, [OWNER_ANNOTATION]));
  const declared = {
    ...rest,
    metadata: {
      ...without(metadata, ["labels", "annotations"]),
      ...(labels && { labels }),
      ...(annotations && { annotations }),
    },
  };
  return (
    previous?.declared ===
    planning.inventory.digestFor(node.key)(withoutIgnored(declared as KubeObject, node.options.ignoreChanges))
  );
}

/**
 * The paths of these immutable fields, if the program has changed none of them. Their live values then come from the
 * server or from admission, at the object's creation, and a new object would only get the same again.
 */
export async function findUnchanged(
  managed: PlannedObject,
  live: KubeObject,
  fields: readonly string[],
): Promise<Path[] | undefined> {
  const { previous, digest, manifest, keptFields } = managed;
  const applied = previous?.uid === live.metadata.uid && !keptFields ? await readLastApplied(managed) : undefined;
  if (!applied || (previous?.declared !== digest && !isOnRecord(managed, applied))) return undefined;
  const paths = fields.flatMap((text) => text.replace(/^one of /, "").split(", ")).map((field) => pathIn(live, field));
  const [before, after] = [applied, manifest].map((one) => withoutIgnored(one, managed.node.options.ignoreChanges));
  const isUnchanged = (path: Path | undefined): path is Path =>
    path !== undefined &&
    getPath(manifest, path) !== undefined &&
    sameData(getPath(before, path), getPath(after, path));
  return paths.every(isUnchanged) ? paths : undefined;
}
