import { setTimeout as sleep } from "node:timers/promises";
import type { Problem } from "@keelson/readiness";
import type { ApplyContext } from "../../pipeline/apply/context";
import type { HookPhaseAction } from "./types";

// Plain `helm install` runs the post hooks without waiting, and some charts count on that: their pods wait for a Job
// that migrates the database, or that initialises the cluster.

export const isInInitContainer = ({ message }: Problem): boolean => message.includes(", init container ");

/**
 * Waits until a post phase may start. Resolves to undefined once the chart's objects are ready, or to the problem of a pod
 * that may be waiting for the hooks. An upgrade has running pods and data to lose, so it starts early only for a chart
 * whose installation has shown the need.
 */
export async function awaitTurn(
  { node, occasion, event, entry, hooks }: HookPhaseAction,
  work: ApplyContext,
): Promise<Problem | undefined> {
  const { report, signal } = work.session;
  const ready = work.needs().then(() => true);
  const titles = hooks.map(({ desired }) => desired.node.title).join(", ");
  let hasWarned = false;
  while (!(await Promise.race([ready, sleep(250, false, { signal })]))) {
    work.waiting("after the chart's objects");
    const stalls = node.needs.flatMap(({ id }) => work.waiter.stalled.get(id) ?? []);
    const inInit = stalls.find(isInInitContainer);
    const stall = occasion === "install" ? (inInit ?? stalls[0]) : entry.data?.isAwaitedByPods ? inInit : undefined;
    if (stall) {
      report.say(
        "info",
        report.clean(`Its ${event} hooks start now, since the pods may be waiting for them: ${stall.message}`),
        node,
      );
      return stall;
    }
    if (!inInit || hasWarned) continue;
    hasWarned = true;
    report.warn(
      "hook",
      node,
      report.clean(
        `Its ${event} hooks (${titles}) wait for the chart's pods, which may be waiting for them: ${inInit.message}.`,
      ),
      "If so, give the chart skipAwait: true. The hooks then run at once, as with helm without --wait.",
    );
  }
  return undefined;
}
