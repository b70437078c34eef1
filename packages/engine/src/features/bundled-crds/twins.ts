import type { Draft } from "../../pipeline/resolve/draft";
import { type BundledCrd, findDowngrade } from "./versions";

export const bundledCrd = ({ body, inputs }: Draft): BundledCrd | undefined =>
  body.role === "object" && body.crdsOf ? { crd: inputs.value, chart: body.crdsOf } : undefined;

/**
 * Merges the copies of one object that several charts bring in `crds/`. The first chart in the program deploys the
 * newest copy, since the other charts may depend on that chart.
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
