import type { Facts, Observed, Verdict } from "./types";

export type Rule = (object: Observed, facts: Facts) => Verdict;

export function ready(note?: string): Verdict {
  return note === undefined ? { state: "ready" } : { state: "ready", note };
}

export function waiting(message: string, progress?: { done: number; total: number }): Verdict {
  return progress ? { state: "waiting", message, progress } : { state: "waiting", message };
}

export function failed(message: string): Verdict {
  return { state: "failed", message };
}

export function unobserved(object: Observed): Verdict {
  return waiting(`its controller has not yet seen generation ${object.metadata.generation ?? 1}`);
}
