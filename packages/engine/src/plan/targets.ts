import { lineageOf } from "@keelson/core";
import { type Identity, idOf, listSome, targetOf } from "../identity";
import { Node, type Program } from "../resolve/node";
import { Refusal } from "../run/report";
import type { Entry } from "../state/entry";

function isNamed(target: string, identity: Identity | undefined): boolean {
  const slash = target.indexOf("/");
  if (!identity || target.slice(0, slash).toLowerCase() !== identity.kind.toLowerCase()) return false;
  return [idOf(identity), identity.name].includes(target.slice(slash + 1));
}

/**
 * The nodes and entries that targets name. A target is a URN, which covers a component's descendants too, or
 * `Kind/[namespace/]name`. One that names nothing is an error, since a typing slip must not pass for "no changes".
 */
export function matchTargets<T extends Node | Entry>(
  flag: string,
  targets: readonly string[],
  candidates: readonly T[],
  program?: Program,
): Set<T> {
  const identityOf = (candidate: T): Identity | undefined =>
    candidate instanceof Node ? candidate.identity : candidate;
  const urnsOf = (candidate: T): string[] => {
    const lineage = candidate instanceof Node && program ? lineageOf(candidate.declaration?.parent) : [];
    return [candidate.urn, ...lineage.map((declaration) => program!.nodeOf(declaration).urn)];
  };
  return new Set(
    targets.flatMap((target) => {
      const isUrn = target.startsWith("urn:");
      const found = candidates.filter((candidate) =>
        isUrn ? urnsOf(candidate).includes(target) : isNamed(target, identityOf(candidate)),
      );
      const spell = (list: readonly T[]): string[] => [
        ...new Set(list.flatMap((one) => (identityOf(one) ? [targetOf(identityOf(one)!)] : []))),
      ];
      if (found.length === 0) {
        const alike = spell(candidates).filter((name) =>
          name.toLowerCase().startsWith(`${target.split("/")[0]!.toLowerCase()}/`),
        );
        const known = alike.length > 0 ? alike : spell(candidates);
        throw new Refusal(
          `${flag} ${target} names nothing in this stack. Give a URN or Kind/[namespace/]name${known.length ? `, such as:${listSome(known)}` : "."}`,
        );
      }
      if (!isUrn && spell(found).length > 1)
        throw new Refusal(`${flag} ${target} could mean several objects. Add the namespace:${listSome(spell(found))}`);
      return found;
    }),
  );
}
