import type { KubeObject } from "@keelson/cluster";
import type { ChartVersion } from "@keelson/core";
import { objectProperties } from "../../manifests/properties";
import { option } from "../../model/errors";
import { describeOwner } from "../../model/owner";
import { makeStep } from "../../model/steps";
import type { PlannedObject } from "../../roles/object/plan/desired";
import type { ObjectAction } from "../../roles/object/types";
import { findDowngrade, findLoss } from "./versions";

/** Leaves an object of a chart's `crds/` as it is. What reads it sees the live one. */
function leave({ node, secrets }: PlannedObject, live: KubeObject, note: string): ObjectAction {
  return {
    type: "none",
    node,
    live,
    steps: [makeStep("same", node, { note })],
    properties: objectProperties(live, secrets),
  };
}

/** Leaves a CRD as it is that somebody else has installed. As in Helm, that is no obstacle. */
export function leaveOthersCrd(managed: PlannedObject, live: KubeObject): ObjectAction {
  const { node, manifest, session } = managed;
  const missing = findLoss(manifest, live);
  const owner = session.report.clean(describeOwner(live));
  if (missing)
    session.report.warn(
      "crd-left",
      node,
      `It belongs to ${owner}, and is left as it is, though it lacks ${missing}, which the chart's copy has.`,
      `Upgrade it there, or take it over with ${option("adopt")}.`,
    );
  return leave(managed, live, `left to ${owner}`);
}

/** Leaves the live CRD as it is if the chart's copy is older. Returns undefined if the chart's copy may be applied. */
export function avoidDowngrade(
  managed: PlannedObject,
  live: KubeObject,
  chart: ChartVersion,
): ObjectAction | undefined {
  const { node, manifest, previous, digest, session } = managed;
  // An earlier chart may well bring the very same copy.
  const recorded = previous?.declared === digest ? undefined : previous?.data?.crdsOf;
  const downgrade = findDowngrade({ crd: live, chart: recorded }, { crd: manifest, chart });
  if (!downgrade) return undefined;
  const { report, options } = session;
  if (options.allowDataLoss)
    return void report.warn("crd-downgrade", node, `It is downgraded: the chart's copy ${downgrade}.`);
  report.warn(
    "crd-downgrade",
    node,
    `It is left as it is, since the chart's copy ${downgrade}.`,
    `To downgrade it, pass ${option("allowDataLoss")}.`,
  );
  const action = leave(managed, live, "newer than the chart's copy");
  return previous ? { ...action, entry: { ...managed.entry, data: previous.data } } : action;
}
