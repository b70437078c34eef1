import type { Facts, Observed, Verdict } from "./types";

export type Rule = (object: Observed, facts: Facts) => Verdict;

export function ready(note?: string): Verdict {
  return note === undefined ? { state: "ready" } : { state: "ready", note };
}

export function readyBy(basis: string): Verdict {
  return { state: "ready", basis };
}

export function waiting(message: string, progress?: { done: number; total: number }): Verdict {
  return progress ? { state: "waiting", message, progress } : { state: "waiting", message };
}

export function failing(message: string): Verdict {
  return { state: "waiting", message, failing: true };
}

export function failed(message: string): Verdict {
  return { state: "failed", message };
}

export function unobserved(object: Observed): Verdict {
  return waiting(`its controller has not yet seen generation ${object.metadata.generation ?? 1}`);
}

/** The verdict on an object whose controller is sure to report on it, and has not yet. */
export function unreported(message: string, { withoutOperators, hints }: Facts): Verdict {
  return withoutOperators && !hints?.conditions?.includes("Ready")
    ? { state: "waiting", message, otherwise: ready(message) }
    : waiting(`${message}; is its controller running?`);
}

/** The verdict for a caller that doesn't wait. */
export function withoutGrace(verdict: Verdict): Verdict {
  return verdict.state === "waiting" && verdict.otherwise ? withoutGrace(verdict.otherwise) : verdict;
}

/** The gravest of several verdicts, and the first of those that are equally grave. */
export function gravest(verdicts: readonly Verdict[]): Verdict | undefined {
  const gravity = (verdict: Verdict): number =>
    verdict.state === "ready" ? 0 : verdict.state === "failed" ? 3 : verdict.failing ? 2 : 1;
  return verdicts.toSorted((a, b) => gravity(b) - gravity(a))[0];
}
