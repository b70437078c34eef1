import type { ReleaseBody, ReleaseRendering } from "@keelson/core";
import { regeneratedIn } from "../../features/chart-values";
import type { Action } from "../../model/actions";
import { DiagnosticError, option } from "../../model/errors";
import { formatTarget, listSome } from "../../model/identity";
import { type KeyedNode, argumentsAs, isKeyedNode } from "../../model/nodes";
import { type PlanContext, entryFor } from "../../pipeline/plan/context";
import { type ReleaseData, type ReleaseEntry, type StoredRendering, isSameRelease, releaseData } from "./entry";

export interface StoreRelease extends Action<ReleaseEntry> {
  readonly type: "store-release";
  /** The rendering, if it is not stored yet. */
  readonly rendering: ReleaseRendering | undefined;
  readonly data: ReleaseData;
}

export const isStoreRelease = (action: Action): action is StoreRelease => action.type === "store-release";

function checkTakeover(differences: string[], { session }: PlanContext): void {
  if (session.options.forceConflicts) return;
  throw new DiagnosticError(
    "helm-release",
    `The chart and its values are those of Helm's release, but give other objects than Helm has on record:${listSome(differences)}`,
    "\nIf Helm was given a post-renderer or other subcharts, give the chart the same. " +
      `To deploy these differences, pass ${option("forceConflicts")}.`,
  );
}

/** A chart's new random values belong together, as an authority's certificate and the bundle that trusts it do. */
function checkWholeRotation(node: KeyedNode, planning: PlanContext): void {
  const leftOut = planning.program.nodes
    .filter(isKeyedNode)
    .filter((other) => other.parent === node.parent && planning.isLeftOut(other.id))
    .filter((other) => regeneratedIn(other)?.paths.length && planning.inventory.entries.has(other.key));
  if (leftOut.length === 0) return;
  throw new DiagnosticError(
    "regenerated",
    `The chart gets new random values, but these objects are left out and would keep the old ones:${listSome(leftOut.map(({ identity }) => formatTarget(identity)))}`,
    `\nInclude them, or the whole chart, with ${option("targets")}.`,
  );
}

/** Storing a chart's rendering changes nothing that the user has declared, so it has no step. */
export function planRelease(node: KeyedNode & { body: ReleaseBody }, planning: PlanContext): StoreRelease {
  const { rendering } = node.body;
  const { inventory, program } = planning;
  const entry = entryFor<ReleaseEntry>(planning, node);
  // In a revision, the arguments say where the rendering is.
  const given = argumentsAs<StoredRendering>(node.inputs);
  const { namespace, release } = given;
  const own = releaseData(entry);
  const earlier = own ?? [...inventory.entries.values()].map(releaseData).find((other) => isSameRelease(other, given));
  const digest = rendering ? inventory.digestFor(node.key)(rendering) : given.digest;
  const revision = rendering?.record.version ?? given.revision;
  const isStored = !rendering || own?.digest === digest;
  if (!isStored && rendering.adopted?.differences?.length && !earlier)
    checkTakeover(rendering.adopted.differences, planning);
  const { rotation } = rendering ?? given;
  const unfinished =
    rendering && (earlier?.unfinished || earlier?.revision !== revision || earlier.rotation !== rotation);
  const finishedRotation = earlier?.unfinished ? earlier.finishedRotation : earlier?.rotation;
  if (unfinished && (rotation ?? 0) !== (finishedRotation ?? 0)) checkWholeRotation(node, planning);
  const data: ReleaseData = {
    namespace,
    release,
    chart: program.node(node.parent)?.urn ?? given.chart,
    secrets: !rendering ? given.secrets : isStored ? (own?.secrets ?? []) : [],
    digest,
    revision,
    rotation,
    lastRevision: Math.max(revision, earlier?.lastRevision ?? 0),
    unfinished: unfinished || undefined,
    finishedRotation: unfinished ? finishedRotation : undefined,
  };
  return { type: "store-release", node, steps: [], entry, data, rendering: isStored ? undefined : rendering };
}
