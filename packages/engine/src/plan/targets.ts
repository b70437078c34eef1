import { isGroup, lineageOf, qualifiedTypeIn } from "@keelson/core";
import { type Identity, idOf, listSome, targetOf } from "../identity";
import { Node, type Program } from "../resolve/node";
import { Refusal } from "../run/report";
import type { Entry } from "../state/entry";

function isNamed(target: string, identity: Identity | undefined): boolean {
  const slash = target.indexOf("/");
  if (!identity || target.slice(0, slash).toLowerCase() !== identity.kind.toLowerCase()) return false;
  return [idOf(identity), identity.name].includes(target.slice(slash + 1));
}

/** Whether an entry was recorded as part of a component, which may have stopped declaring it. */
function wasPartOf(entry: Entry, { declaration, component = [] }: Node): boolean {
  if (!declaration || !isGroup(declaration.body)) return false;
  return (
    qualifiedTypeIn(entry.urn).startsWith(`${declaration.qualifiedType}$`) &&
    [...component, declaration.name].every((name, index) => entry.component?.[index] === name)
  );
}

function hasUrn(urn: string, program: Program | undefined): (candidate: Node | Entry) => boolean {
  const named = program?.nodes.find((node) => node.urn === urn);
  return (candidate) => {
    if (candidate.urn === urn) return true;
    if (!named?.declaration) return false;
    return candidate instanceof Node
      ? lineageOf(candidate.declaration).includes(named.declaration)
      : wasPartOf(candidate, named);
  };
}

function identityOf(candidate: Node | Entry): Identity | undefined {
  return candidate instanceof Node ? candidate.identity : candidate;
}

function spellingsOf(candidates: readonly (Node | Entry)[]): string[] {
  return [...new Set(candidates.flatMap((candidate) => identityOf(candidate) ?? []).map(targetOf))];
}

function namesNothing(flag: string, target: string, candidates: readonly (Node | Entry)[]): Refusal {
  const kind = `${target.split("/")[0]!.toLowerCase()}/`;
  const all = spellingsOf(candidates);
  const alike = all.filter((name) => name.toLowerCase().startsWith(kind));
  const examples = all.length > 0 ? `, such as:${listSome(alike.length > 0 ? alike : all)}` : ".";
  return new Refusal(`${flag} ${target} names nothing in this stack. Give a URN or Kind/[namespace/]name${examples}`);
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
  const match = (target: string): T[] => {
    const isUrn = target.startsWith("urn:");
    const found = candidates.filter(isUrn ? hasUrn(target, program) : (one) => isNamed(target, identityOf(one)));
    if (found.length === 0) throw namesNothing(flag, target, candidates);
    if (isUrn) return found;
    if (spellingsOf(found).length > 1) {
      throw new Refusal(
        `${flag} ${target} could mean several objects. Add the namespace:${listSome(spellingsOf(found))}`,
      );
    }
    if (new Set(found.map((one) => identityOf(one)!.cluster)).size > 1) {
      const urns = [...new Set(found.map(({ urn }) => urn))];
      if (urns.length > 1)
        throw new Refusal(`${flag} ${target} is in several clusters. Give its URN:${listSome(urns)}`);
    }
    return found;
  };
  return new Set(targets.flatMap(match));
}
