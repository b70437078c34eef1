import type { Redactor } from "@keelson/core";
import type { Inventory } from "./inventory";

/** Earlier secrets are kept too, since a pod may still log one. */
const KEPT = 500;
/** A longer secret is a file, and is known from the Secret that holds it. */
const LONGEST = 256;

export function storeMasking(inventory: Inventory, { roots, names }: Redactor): void {
  const { facts, digest, entries } = inventory;
  const digests = new Map(facts.masking?.digests.map(([length, text]) => [text, length]));
  for (const root of roots) if (root.length <= LONGEST) digests.set(digest(root), root.length);
  const isInUse = (part: string): boolean =>
    [...entries.values()].some(({ key, urn, component = [] }) =>
      [key, urn, ...component].some((text) => text.includes(part)),
    );
  // A revision may still hold a name that has left the stack.
  const earlier = (facts.masking?.names ?? []).filter((part) => !isInUse(part));
  const keptNames = [...earlier.slice(-KEPT), ...[...names].filter(isInUse).sort()];
  const stored = [...digests].slice(-KEPT).map(([text, length]): [number, string] => [length, text]);
  inventory.setFacts({
    masking: stored.length + keptNames.length > 0 ? { digests: stored, names: keptNames } : undefined,
  });
}

export function restoreMasking({ facts, entries }: Inventory, redactor: Redactor): void {
  for (const name of facts.masking?.names ?? []) redactor.addSecretName(name);
  for (const { name, namespace } of entries.values()) [name, namespace].forEach((part) => redactor.addPublicName(part));
}

/** The stack's secrets that stand in a text. It takes a digest of each piece, so it is for short texts such as a log's end. */
export function secretsIn(text: string, { facts, digest }: Inventory): string[] {
  const known = new Set(facts.masking?.digests.map(([, one]) => one));
  const lengths = new Set(facts.masking?.digests.map(([length]) => length));
  return [...lengths].flatMap((length) =>
    Array.from({ length: Math.max(0, text.length - length + 1) }, (_, start) =>
      text.slice(start, start + length),
    ).filter((piece) => known.has(digest(piece))),
  );
}
