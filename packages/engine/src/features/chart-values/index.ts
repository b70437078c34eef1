import type { KubeObject } from "@keelson/cluster";
import { type Path, type Regenerated, groupKind as toGroupKind } from "@keelson/core";
import { pathBeside } from "../../manifests/ignored";
import { DiagnosticError, option } from "../../model/errors";
import type { Change } from "../../model/events";
import { SECRET, formatTarget } from "../../model/identity";
import type { ResolvedNode } from "../../model/nodes";
import type { PlannedObject } from "../../roles/object/plan/desired";
import { releaseData } from "../../roles/release/entry";

export const regeneratedIn = ({ body }: ResolvedNode): Regenerated | undefined =>
  body.role === "object" ? body.regenerated : undefined;

/** The random values that would take the place of ones in use, though nobody has asked for that. */
function lostPaths({ node, identity, planning }: PlannedObject): Path[] {
  const { paths = [], kept = [], lost = [], rotation, id = "" } = regeneratedIn(node) ?? {};
  if (planning.isReplaced(node)) return [];
  if (!planning.isRollback) return lost;
  if (toGroupKind(identity) !== SECRET || !id) return [];
  const present = [...planning.inventory.entries.values()]
    .map((entry) => (entry.cluster === identity.cluster ? releaseData(entry) : undefined))
    .find((data) => data && id.startsWith(`${data.namespace}/${data.release}/`));
  // A rotation that no run has finished may be taken back.
  const isSame =
    (rotation !== undefined && rotation === present?.rotation) ||
    (present?.unfinished && rotation === present.finishedRotation);
  return isSame ? [] : [...paths, ...kept].filter(([field]) => field !== "metadata");
}

/** Where a new rendering puts new values into the planned object. Drift is repaired to the old ones, and so has none. */
export function regeneratedPaths(managed: PlannedObject, planned: KubeObject): Path[] {
  const { node, manifest, previous, digest, planning } = managed;
  if (previous?.declared === digest) return [];
  const lost = lostPaths(managed);
  return (lost.length > 0 || planning.isRollback ? lost : (regeneratedIn(node)?.paths ?? [])).flatMap((path) => {
    const sent = path[0] === "stringData" && toGroupKind(manifest) === SECRET ? ["data", ...path.slice(1)] : path;
    const found = pathBeside(manifest, sent, planned);
    return found ? [found] : [];
  });
}

export function regenerationNote(node: ResolvedNode, changes: readonly Change[] = []): string | undefined {
  return changes.some(({ regenerated }) => regenerated) ? `random values in ${regeneratedIn(node)?.file}` : undefined;
}

/** Refuses to put a chart's random value in the place of one in use. */
export function refuseLostValues(managed: PlannedObject, changes: readonly Change[] = []): void {
  const paths = changes
    .filter(({ regenerated, before }) => regenerated && before !== undefined)
    .map(({ path }) => path);
  if (paths.length === 0 || lostPaths(managed).length === 0) return;
  const replace = `${option("replace")} ${formatTarget(managed.identity)}`;
  throw managed.planning.isRollback
    ? new DiagnosticError(
        "regenerated",
        `That revision has another random ${paths.join(", ")} than is in use now.`,
        `To bring the earlier value back, pass ${replace}. To keep the present one, run up with the earlier program.`,
      )
    : new DiagnosticError(
        "regenerated",
        `The chart would put a new random value in ${paths.join(", ")}, and the one in use can't be kept.`,
        `For a new one, pass ${replace}. To keep it, set it in the chart's values, or give this object ignoreChanges in a transformation.`,
      );
}
