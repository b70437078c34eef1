import { getField, getPath, groupKind as toGroupKind, isRecord } from "@keelson/core";
import { isNamedAfter } from "../../manifests/claims";
import type { Action } from "../../model/actions";
import { parseTtl } from "../../model/durations";
import { DiagnosticError, option } from "../../model/errors";
import { identityKey } from "../../model/identity";
import { ownsObject } from "../../model/nodes";
import type { Plan } from "../../model/plan";
import { unless } from "../../refusals/answers";
import { KNOWN } from "../../session/connection";
import type { Session } from "../../session/session";
import type { Inventory } from "../../state/inventory";
import { type ClaimTemplate, hasExpired, storedExpiry } from "./stored";

const shown = (time: string): string => time.replace(/\.\d+/, "");

/** When the stack is to expire after this run, if at all. Throws if it may not be given an expiry. */
export function chooseExpiry({ options, report, connections }: Session, inventory: Inventory): string | undefined {
  const { cluster } = connections.home;
  const current = storedExpiry(inventory)?.time;
  const ttl = options.ttl === undefined ? undefined : parseTtl(options.ttl, option("ttl"));
  if (ttl === "none") {
    if (current) report.say("info", "This removes the stack's expiry. It can't be given one again.");
    return undefined;
  }
  if (ttl && inventory.existed && !current)
    throw new DiagnosticError(
      "expiry",
      "The stack has no expiry, and only its first up can give it one: an expired stack is destroyed with its data.",
      `Leave ${option("ttl")} out, or destroy the stack and deploy it anew.`,
    );
  const wanted = ttl ? new Date(cluster.now() + ttl).toISOString() : current;
  if (current && wanted && wanted < current)
    report.warn(
      "expiry",
      undefined,
      `${option("ttl")} doesn't bring an expiry forward. To end the stack sooner, destroy it.`,
    );
  const time = current && wanted && wanted < current ? current : wanted;
  if (time)
    report.say("info", `The stack ${hasExpired(time, cluster) ? "has expired since" : "expires at"} ${shown(time)}.`);
  return time;
}

function templatesIn({ desired, entry }: Action): Omit<ClaimTemplate, "earlier">[] {
  if (!desired || !entry || !ownsObject(entry) || toGroupKind(entry) !== "apps/StatefulSet") return [];
  const { manifest, node } = desired;
  const templates = getPath(manifest, ["spec", "volumeClaimTemplates"]);
  const selector = getPath(manifest, ["spec", "selector", "matchLabels"]);
  const labels = Object.entries(isRecord(selector) ? selector : {}).filter(([, value]) => typeof value === "string");
  return (Array.isArray(templates) ? templates : [])
    .map((template) => getField(getField(template, "metadata"), "name"))
    .filter((name) => typeof name === "string")
    .map((name) => ({
      statefulSet: node.identity,
      urn: node.urn,
      name,
      labels: Object.fromEntries(labels) as ClaimTemplate["labels"],
    }));
}

/** Records the expiry and, before they make any claim, the templates of the plan's StatefulSets. */
export async function noteExpiry(
  time: string | undefined,
  plan: Plan,
  inventory: Inventory,
  session: Session,
): Promise<void> {
  if (!time) return inventory.setFacts({ expiry: undefined });
  const key = ({ statefulSet, name }: Omit<ClaimTemplate, "earlier">): string => `${identityKey(statefulSet)}/${name}`;
  const known = new Map(storedExpiry(inventory)?.claimTemplates.map((template) => [key(template), template]));
  const note = async (action: Action, template: Omit<ClaimTemplate, "earlier">): Promise<void> => {
    const recorded = known.get(key(template));
    // Claims keep the labels that they were made with, so only those count that all selectors have had.
    const labels = Object.entries(template.labels).filter(([name, value]) => recorded?.labels[name] === value);
    if (recorded) return void known.set(key(template), { ...recorded, labels: Object.fromEntries(labels) });
    const selection = { resource: KNOWN.claims, namespace: template.statefulSet.namespace };
    const claims = await session.connections
      .get(action.node.connectionKey)
      .cluster.list(selection, { signal: session.signal, metadataOnly: true })
      .catch(unless(403));
    if (!claims)
      return session.report.warn(
        "unchecked",
        action.node,
        "This user may not list claims, so its claims won't go with the stack.",
      );
    const earlier = claims
      .filter(({ metadata }) => isNamedAfter(template, metadata.name))
      .map(({ metadata }) => metadata.uid ?? "");
    known.set(key(template), { ...template, earlier });
  };
  await Promise.all(plan.actions.flatMap((action) => templatesIn(action).map((template) => note(action, template))));
  inventory.setFacts({ expiry: { time, claimTemplates: [...known.values()] } });
}
