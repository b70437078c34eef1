import { memo } from "../../model/collections";
import { DiagnosticError } from "../../model/errors";
import type { Report } from "../../session/report";
import type { Draft } from "./draft";

/** Two or more drafts that declare the same thing. */
export type Twins = [Draft, ...Draft[]];

export function clash(draft: Draft, message: string, hint: string): void {
  draft.error ??= new DiagnosticError("duplicate", message, hint);
}

/** The groups of two or more. */
export function twinsBy(drafts: readonly Draft[], key: (draft: Draft) => string | undefined): Twins[] {
  const firsts = new Map<string, Draft>();
  const twins = new Map<Draft, Twins>();
  for (const draft of drafts) {
    const shared = key(draft);
    if (shared === undefined) continue;
    const first = firsts.get(shared);
    if (first) memo(twins, first, (): Twins => [first]).push(draft);
    else firsts.set(shared, draft);
  }
  return [...twins.values()];
}

export function refuseTwin(draft: Draft, first: Draft, report: Report): void {
  clash(
    draft,
    `The same thing is declared by ${report.describe(first)}.`,
    "Remove one of the two, or give it another name.",
  );
}
