import { statusIsStale } from "./conditions";
import { at, listAt } from "./fields";
import type { Observed, Verdict } from "./types";
import { unobserved } from "./verdicts";

/**
 * Judges an object only if its status describes its generation. Flux and others raise `observedGeneration` only on
 * success, so their conditions may tell of a failure of this generation before that.
 */
export function ifCurrent(object: Observed, judge: (object: Observed) => Verdict): Verdict {
  if (!statusIsStale(object)) return judge(object);
  const conditions = listAt(object, "status.conditions").filter(
    (one) => at(one, "observedGeneration") === object.metadata.generation,
  );
  const verdict = conditions.length > 0 ? judge({ ...object, status: { conditions } }) : undefined;
  return verdict && verdict.state !== "ready" ? verdict : unobserved(object);
}
