import { type Fields, getPath, groupKind as toGroupKind } from "@keelson/core";
import { memo } from "../../model/collections";
import { canonical } from "../../model/digest";
import { identityKey } from "../../model/identity";
import type { Draft } from "../../pipeline/resolve/draft";
import type { ResolveStep } from "../../pipeline/resolve/steps";
import { clash, twinsBy } from "../../pipeline/resolve/twins";

/** What a pattern's workload selects. A selector can't be changed later, so a clash can only be refused. */
function patternSelector({ declaration, identity, inputs, error }: Draft): string | undefined {
  if (error || identity?.apiVersion !== "apps/v1" || !declaration.parent?.type.startsWith("keelson:patterns:"))
    return undefined;
  return canonical([identity.cluster, identity.namespace, getPath(inputs.value, ["spec", "selector"])]);
}

const managedObject = ({ traits, identity, resolved, mergedInto, placement }: Draft): string | undefined =>
  identity &&
  resolved?.options.fieldManager &&
  !placement.renderTo &&
  !placement.skipped &&
  !mergedInto &&
  traits.arguments === "manifest"
    ? `${identityKey(identity)} ${resolved.options.fieldManager}`
    : undefined;

/** The node ports and the address that a Service asks for. A dry run doesn't see what another new Service is to get. */
function claimedAddresses({ identity, inputs, error, mergedInto, placement, traits }: Draft): string[] {
  if (
    error ||
    mergedInto ||
    placement.renderTo ||
    placement.skipped ||
    traits.arguments !== "manifest" ||
    !identity ||
    toGroupKind(identity) !== "/Service"
  )
    return [];
  const { ports, healthCheckNodePort, clusterIP } = (getPath(inputs.value, ["spec"]) ?? {}) as Fields;
  const numbers = [
    ...(Array.isArray(ports) ? ports : []).map((port) => getPath(port, ["nodePort"])),
    healthCheckNodePort,
  ];
  const claimed = numbers.flatMap((port) => (typeof port === "number" && port > 0 ? [`the node port ${port}`] : []));
  return typeof clusterIP === "string" && !["", "None"].includes(clusterIP)
    ? [...claimed, `the address ${clusterIP}`]
    : claimed;
}

/** Refuses two resources that are different objects or patches, and would still get in each other's way. */
export const refuseClashes: ResolveStep = {
  afterProgram(drafts, { report }) {
    const claimants = new Map<string, Draft>();
    for (const draft of drafts)
      for (const claimed of claimedAddresses(draft)) {
        const first = memo(claimants, `${draft.identity!.cluster} ${claimed}`, () => draft);
        if (identityKey(first.identity!) !== identityKey(draft.identity!))
          clash(
            draft,
            `It asks for ${claimed}, and so does ${report.describe(first)}.`,
            "Choose another, or leave it to the server.",
          );
      }
    // An apply takes away what its manager set before, so two resources with one manager would undo each other.
    for (const [first, ...others] of twinsBy(drafts, managedObject))
      for (const other of others)
        clash(
          other,
          `Its fieldManager is that of ${report.describe(first)}, so each would remove the other's fields.`,
          "Give it its own.",
        );
    for (const [first, ...others] of twinsBy(drafts, patternSelector))
      for (const other of others)
        clash(
          other,
          `Its pods have the labels of ${report.describe(first)}, so a Service or a disruption budget would select both.`,
          "Give one of the two another name.",
        );
  },
};
