import { textAt } from "../fields";
import type { Facts, Observed, Verdict } from "../types";
import { waiting } from "../verdicts";

/** A Kustomization stays `Ready` on its last revision until it has noticed a new one. Any later one will do too. */
export function behindSource(object: Observed, { source, atStart }: Facts): Verdict | undefined {
  const offered = textAt(source, "status.artifact.revision");
  const [applied, before] = [object, atStart].map((one) => textAt(one, "status.lastAppliedRevision"));
  return offered && applied !== offered && applied === before
    ? waiting(`status.lastAppliedRevision is not ${offered} yet`)
    : undefined;
}
