import type { Draft } from "../../pipeline/resolve/draft";
import { type BundledCrd, findDowngrade } from "./versions";

export const bundledCrd = ({ body, inputs }: Draft): BundledCrd | undefined =>
  body.role === "object" && body.crdsOf ? { crd: inputs.value, chart: body.crdsOf } : undefined;

/**
 * Of the charts that bring one object in `crds/`, the first in the program deploys it, since the others may depend on
 * that one. It deploys the newest copy.
 */
export function settleBundled(twins: readonly Draft[]): void {
  const [first, ...others] = twins.toSorted(
    (a, b) => (a.declaration.parent?.index ?? 0) - (b.declaration.parent?.index ?? 0),
  );
  if (!first) return;
  for (const other of others) {
    other.mergedInto = first;
    const [ours, theirs] = [bundledCrd(first), bundledCrd(other)];
    if (ours && theirs && findDowngrade(theirs, ours) && !findDowngrade(ours, theirs))
      first.amend({ inputs: other.inputs, body: other.body });
  }
}
