import type { RequestOptions } from "@keelson/cluster";
import { groupKindOf } from "../identity";
import { reachableFrom } from "../resolve/order";
import { answered } from "../run/answers";
import type { Managed } from "./managed";
import { isPremature, isUnchecked } from "./refusals";

export function dryRunOptions({ planning, node }: Managed): RequestOptions & { dryRun: true } {
  const { signal, report } = planning.session;
  return {
    dryRun: true,
    signal,
    onWarning: (text) => report.warn(report.clean(text), node),
    // A plan doesn't wait for a webhook: this very run may be what mends it.
    onRetry(error) {
      if (isPremature(error)) throw error;
    },
  };
}

/** Whether a refused dry run says nothing about the object, so that the plan goes on with the step unverified. */
export async function isInconclusive(managed: Managed, error: unknown): Promise<boolean> {
  const { planning, node } = managed;
  const { report } = planning.session;
  if (isPremature(error)) {
    report.warn(`The server can't check it now: ${report.clean(error.message)}`, node);
    return true;
  }
  if (!answered(error, 400, 403, 404, 422, 500)) return false;
  if (isUnchecked(managed) || (await managed.definitionChanges())) return true;
  if (!answered(error, 403, 404) || /denied the request|denied request|violates PodSecurity/.test(error.message))
    return false;
  const readOnly = /cannot (create|patch|update) resource|attempting to grant RBAC/.test(error.message);
  // A new namespace gets its default account, and a new quota its usage, a moment after it is made.
  const settling = /status unknown for quota|service account \S+\/default:/.test(error.message);
  if (settling || (readOnly && planning.command === "preview")) return true;
  return /exceeded quota|failed quota/.test(error.message) ? awaitsLimits(managed) : planning.awaitsChanges(node);
}

/** Whether a quota, or a LimitRange that gives defaults, is changed before this object. No other change makes room. */
async function awaitsLimits({ planning, node }: Managed): Promise<boolean> {
  const limits = [...reachableFrom(node.needs.keys(), (need) => need.needs.keys())].filter(
    ({ identity }) => identity && ["/ResourceQuota", "/LimitRange"].includes(groupKindOf(identity)),
  );
  const plans = await Promise.all(limits.map((limit) => planning.planOf(limit)));
  return plans.some(({ steps }) => steps.some(({ op }) => op !== "same"));
}
