import type { Certificate } from "../../model/certificates";
import { formatTime } from "../../model/drift";
import { parsePeriod } from "../../model/durations";
import { option } from "../../model/errors";
import type { Step } from "../../model/events";
import type { Session } from "../../session/session";

/** A certificate is expiring once it is near its end, or is due to be renewed. */
export function findExpiring(certificates: readonly Certificate[], { options, connections }: Session): Certificate[] {
  const within = parsePeriod(options.expiringWithin ?? "30d", option("expiringWithin"));
  const { cluster } = connections.home;
  return certificates.filter(
    ({ ends, renews }) => Math.min(Date.parse(ends) - within, Date.parse(renews)) <= cluster.now(),
  );
}

/** The step of `status` for a certificate that is expiring. One that has ended is unhealthy. */
export function certificateStep({ urn, kind, name, ends }: Certificate, { connections }: Session): Step {
  const health: Step["health"] =
    Date.parse(ends) <= connections.home.cluster.now()
      ? { state: "failed", message: `It expired at ${formatTime(ends)}. The next up renews it.` }
      : { state: "ready", message: `expires at ${formatTime(ends)}` };
  return {
    id: `value:${urn}`,
    op: "same",
    urn,
    apiVersion: "keelson/v1",
    kind,
    name,
    verified: true,
    patch: [],
    health,
  };
}

/** How to get a new certificate before it ends. */
export const renewalHint = ({ kind, name, renews }: Certificate, { connections }: Session): string =>
  Date.parse(renews) <= connections.home.cluster.now()
    ? "The next up renews it."
    : `Renew it with up ${option("replace")} ${kind}/${name}, or raise its earlyRenewalHours.`;

export const isCertificateStep = ({ id }: Step): boolean => id.startsWith("value:");
