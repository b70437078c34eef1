import { groupKind as toGroupKind } from "@keelson/core";
import { podTemplatePath } from "@keelson/schema";
import { isFinishedJob } from "../../manifests/jobs";
import { POD_NEEDS, requires } from "../../manifests/pod-needs";
import { groupBy } from "../../model/collections";
import { type Issue, option } from "../../model/errors";
import { type Identity, formatTarget, formatTitle, nameSome } from "../../model/identity";
import { ownsObject } from "../../model/nodes";
import type { Check } from "./deletions";

const place = ({ cluster, namespace }: Identity): string => `${cluster} ${namespace}`;

/**
 * Refuses to prune what a declared workload still needs. A chart does that when it is given an `existingSecret` of its
 * own Secret's name. The pods run on, so the loss would show only at their next restart.
 */
export const checkStillNeeded: Check = ({ actions, removals, isRollback }, { options }) => {
  const pruned = removals.flatMap(({ entry, deletes }) =>
    deletes && POD_NEEDS.includes(toGroupKind(deletes.identity)) ? [{ entry, identity: deletes.identity }] : [],
  );
  if (pruned.length === 0 || isRollback || options.allowDataLoss) return [];
  const workloads = groupBy(
    actions.flatMap(({ type, node, desired, live }) => {
      const hasEnded = type === "keep-completed" || (type === "update" && live && isFinishedJob(live));
      return desired && node.identity && ownsObject(node) && podTemplatePath(desired.manifest) && !hasEnded
        ? [{ title: node.title, identity: node.identity, manifest: desired.manifest }]
        : [];
    }),
    ({ identity }) => place(identity),
  );
  // A chart may turn an object into a hook of the same name, which outlasts the pruning.
  const isMadeAgain = (identity: Identity): boolean =>
    actions.some(({ steps }) =>
      steps.some((step) => step.op === "create" && formatTitle(step) === formatTitle(identity)),
    );
  return pruned.flatMap(({ entry, identity }): Issue[] => {
    const users = (workloads.get(place(identity)) ?? []).filter(({ manifest }) => requires(manifest, identity));
    if (users.length === 0 || isMadeAgain(identity)) return [];
    const message = `It has left the program, but is still needed by ${nameSome(users.map(({ title }) => title))}.`;
    const hint = `Declare it again, or leave it in the cluster with forget ${formatTarget(identity)}. If it may go, pass ${option("allowDataLoss")}.`;
    return [{ severity: "error", code: "in-use", about: entry, message, hint }];
  });
};
