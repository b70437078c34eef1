import { getPath, plural } from "@keelson/core";
import type { Effect } from "../../model/events";
import { type ObjectChange, inWords } from "./changes";
import { podTemplate, runningPods, strategyFor, wantedPods } from "./workloads";

function whyNoPods({ op, after }: ObjectChange, wanted: number): string {
  if (op === "replace") return "it is deleted first";
  if (getPath(after, ["spec", "strategy", "type"]) === "Recreate") return "its strategy is Recreate";
  return wanted === 1 && after?.kind !== "Deployment" ? "its only pod stops first" : "maxUnavailable covers them all";
}

/** How many pods a change restarts or stops, and whether there is a moment with none. */
export function restartEffects(change: ObjectChange): Effect[] {
  const { op, before, orphans } = change;
  const running = podTemplate(before) ? runningPods(before) : 0;
  if (running === 0) return [];
  const wanted = wantedPods(change);
  if (op === "delete")
    return orphans ? [] : [{ type: "downtime", severity: "info", message: `stops ${plural(running, "pod")}` }];
  if (wanted === 0)
    return [
      {
        type: "downtime",
        severity: "warning",
        message: `stops ${running === 1 ? "its only pod" : `all its ${running} pods`}`,
      },
    ];
  const { replaced, unavailable } = strategyFor(change);
  if (replaced === 0) return [];
  const restart: Effect = {
    type: "restart",
    severity: "info",
    message: `restarts ${plural(replaced, "pod")}`,
    pods: replaced,
  };
  if (before?.kind === "Job")
    return [{ ...restart, severity: "warning", message: `cuts ${plural(replaced, "running pod")} short` }];
  // What may be unavailable counts from the new size.
  const isDown = op === "replace" || (replaced >= Math.min(running, wanted) && unavailable >= wanted);
  return isDown
    ? [
        restart,
        { type: "downtime", severity: "warning", message: `no pod runs for a moment: ${whyNoPods(change, wanted)}` },
      ]
    : [restart];
}

export function growthEffects({ growth }: ObjectChange): Effect[] {
  if (!growth) return [];
  const claims =
    growth.claims.length > 0 ? `grows ${plural(growth.claims.length, "claim")} (${inWords(growth.claims)}), and ` : "";
  return [{ type: "grow", severity: "info", message: `${claims}is created again over its running pods` }];
}
