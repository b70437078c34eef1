import type { Dice } from "@test-support/dice";
import { KINDS } from "./kinds.cjs";

/** One random object. */
export interface Item {
  kind: string;
  name: string;
  logicalName: string;
  namespace: string;
  value: string;
  /** The names of earlier items: one that it waits for, and one whose UID it carries in an annotation. */
  dependsOn?: string;
  reads?: string;
}

/** What program.cjs declares. */
export interface Spec {
  name: string;
  items: Item[];
  /** The program's own namespaces. */
  namespaces: string[];
  /** The logical name of an object that every program declares. */
  anchor: string;
  /** That of a custom resource, which comes with its CRD. */
  budget?: object;
  /** The value of a chart with hooks. */
  chart?: string;
  /** A RandomPassword. A careless program gives it no aliases, and `existing` is imported. */
  token: { name: string; round: number; isCareless?: boolean; existing?: string };
  /** The name of a Job that fails. */
  broken?: string;
}

/** Some objects go, change, get another name or namespace, or are new; and the edges are drawn anew. */
function nextItems(items: readonly Item[], namespaces: readonly string[], { below, chance, pick }: Dice): Item[] {
  // With so few names, one that has left comes back while its old object may still be there.
  const name = () => `item-${below(8)}`;
  const value = () => `v${below(4)}`;
  const kept = items
    .filter(() => !chance(0.2))
    .map((item) => ({
      ...item,
      ...(chance(0.4) && { value: value() }),
      ...(chance(0.15) && { name: name() }),
      ...(chance(0.15) && { logicalName: `renamed-${below(1e6)}` }),
      ...((chance(0.1) || !namespaces.includes(item.namespace)) && { namespace: pick(namespaces) }),
    }));
  const added = Array.from({ length: 1 + below(3) }, () => ({
    kind: pick(Object.keys(KINDS)),
    name: name(),
    logicalName: `new-${below(1e6)}`,
    namespace: pick(namespaces),
    value: value(),
  }));
  const unique = [...new Map([...added, ...kept].map((item) => [item.name, item])).values()];
  if (chance(0.3)) unique.reverse();
  const earlier = (index: number) => (index > 0 && chance(0.3) ? unique[below(index)]!.name : undefined);
  return unique.map((item, index) => ({ ...item, dependsOn: earlier(index), reads: earlier(index) }));
}

/** @param name of the stack, and of the namespace that it is deployed to */
export function nextSpec(name: string, spec: Spec | undefined, random: Dice): Spec {
  const { below, chance, pick } = random;
  const sometimes = <T>(before: T, choices: T[]) => (!spec || chance(0.4) ? pick(choices) : before);
  const namespaces = sometimes(spec?.namespaces ?? [], [[], [], [`${name}-inner`]]);
  return {
    name,
    namespaces,
    items: nextItems(spec?.items ?? [], [name, ...namespaces], random),
    anchor: `anchor-${below(3)}`,
    token: { name: `token-${below(3)}`, round: (spec?.token.round ?? 0) + Number(chance(0.25)) },
    budget: sometimes(spec?.budget, [undefined, {}, { min: 1 }, { min: 2 }]),
    chart: sometimes(spec?.chart, [undefined, "a", "b"]),
  };
}
