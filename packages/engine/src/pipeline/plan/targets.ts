import { matchesWildcard } from "@keelson/core";
import { type Entry, isRecordedUnder, recordedComponents } from "../../model/entry";
import { DiagnosticError } from "../../model/errors";
import { type Identity, formatTarget, listSome } from "../../model/identity";
import { type Node, isGroupNode } from "../../model/nodes";
import { EVERYTHING, namesComponentType, namesObject, parseTarget } from "../../model/target-names";
import type { Program } from "../resolve/program";
import type { Roles } from "../role";

/** Whether an entry was recorded as part of a component, which may have stopped declaring it. */
function wasInComponent(entry: Entry, node: Node): boolean {
  return (
    isGroupNode(node) &&
    isRecordedUnder(entry, node.urn) &&
    (node.component ?? []).every((name, index) => entry.component?.[index] === name)
  );
}

function hasUrn(urn: string, program: Program | undefined): (candidate: Node | Entry) => boolean {
  const named = program?.nodes.find((node) => node.urn === urn);
  return (candidate) => {
    if (candidate.urn === urn) return true;
    if ("tag" in candidate) return named ? wasInComponent(candidate, named) : isRecordedUnder(candidate, urn);
    return named !== undefined && program?.lineage(candidate).includes(named) === true;
  };
}

/** The URNs of the components that `[Type/]name` can mean.  A role may give a component further names. */
function findComponents(target: string, candidates: readonly (Node | Entry)[], roles: Roles): string[] {
  const { type, name } = parseTarget(target);
  const hasType = (urn: string): boolean => namesComponentType(type, urn);
  const urns = candidates.flatMap((one) =>
    "tag" in one ? recordedComponents(one) : isGroupNode(one) ? [one.urn] : [],
  );
  const byName = urns.filter((urn) => hasType(urn) && matchesWildcard(name, urn.split("::").slice(3).join("::")));
  const byOtherName = candidates.flatMap((one) => {
    const other = "tag" in one ? roles(one).componentNames?.(one) : undefined;
    return other && type && hasType(other.urn) && other.names.includes(name) ? [other.urn] : [];
  });
  return [...new Set(byName.length > 0 ? byName : byOtherName)];
}

function candidateIdentity(candidate: Node | Entry): Identity | undefined {
  if ("tag" in candidate) return candidate;
  return candidate.status === "pending" ? undefined : candidate.identity;
}

function targetNames(candidates: readonly (Node | Entry)[]): string[] {
  return [...new Set(candidates.flatMap((candidate) => candidateIdentity(candidate) ?? []).map(formatTarget))];
}

function namesNothing(flag: string, target: string, candidates: readonly (Node | Entry)[]): DiagnosticError {
  const kind = `${target.split("/")[0]!.toLowerCase()}/`;
  const all = targetNames(candidates);
  const alike = all.filter((name) => name.toLowerCase().startsWith(kind));
  const examples = all.length > 0 ? `, such as:${listSome(alike.length > 0 ? alike : all)}` : ".";
  return new DiagnosticError(
    "unknown-target",
    `${flag} ${target} names nothing in this stack.`,
    `Give a URN or Kind/[namespace/]name${examples}`,
  );
}

/**
 * The nodes and entries that targets name. A target is a URN, `[Kind/[namespace/]]name`, or a component's `[Type/]name`.
 * A component stands for its descendants too. One that names nothing is an error, since a typing slip must not pass for "no changes".
 */
export function matchTargets<T extends Node | Entry>(
  flag: string,
  targets: readonly string[],
  candidates: readonly T[],
  { roles, program, onUnmatched }: { roles: Roles; program?: Program; onUnmatched?: (error: Error) => void },
): Set<T> {
  // The stack's own records have names too, but only a target that states their kind means them.
  const isListed = (one: T): boolean => !roles(one).isBookkeeping;
  const match = (target: string): T[] => {
    if (target === EVERYTHING) return [...candidates];
    const isUrn = target.startsWith("urn:");
    const isPattern = !isUrn && target.includes("*");
    const found = candidates.filter(
      isUrn
        ? hasUrn(target, program)
        : (one) => namesObject(target, candidateIdentity(one)) && (target.includes("/") || isListed(one)),
    );
    const components =
      isUrn || (found.length > 0 && target.includes("/")) ? [] : findComponents(target, candidates, roles);
    const members = components.map((urn) => candidates.filter(hasUrn(urn, program)));
    const all = new Set(members.flat());
    if (isPattern && found.length + all.size > 0) return [...found, ...all];
    const outside = found.filter((one) => !all.has(one));
    // A component may hold another of its name.
    const widest = members.find(({ length }) => length === all.size);
    if (components.length > 0 && (!widest || outside.length > 0))
      throw new DiagnosticError(
        "unknown-target",
        `${flag} ${target} could mean several ${outside.length > 0 ? "things" : "components"}.`,
        `Give its URN${outside.length > 0 ? " or its kind" : ""}:${listSome([...components, ...targetNames(outside)])}`,
      );
    if (widest?.length) return widest;
    if (found.length === 0) {
      const error = namesNothing(flag, target, candidates.filter(isListed));
      if (!onUnmatched) throw error;
      onUnmatched(error);
    }
    if (isUrn) return found;
    if (targetNames(found).length > 1) {
      throw new DiagnosticError(
        "unknown-target",
        `${flag} ${target} could mean several objects.`,
        `Add the ${target.includes("/") ? "namespace" : "kind"}:${listSome(targetNames(found))}`,
      );
    }
    // Two components may each have a value of one name.
    const values = found.filter((one) => !("tag" in one) && roles(one).location === "state");
    if (values.length > 1)
      throw new DiagnosticError(
        "unknown-target",
        `${flag} ${target} could mean several values.`,
        `Give its URN:${listSome(values.map(({ urn }) => urn))}`,
      );
    if (new Set(found.map((one) => candidateIdentity(one)?.cluster)).size > 1) {
      const urns = [...new Set(found.map(({ urn }) => urn))];
      if (urns.length > 1)
        throw new DiagnosticError(
          "unknown-target",
          `${flag} ${target} is in several clusters.`,
          `Give its URN:${listSome(urns)}`,
        );
    }
    return found;
  };
  return new Set(targets.flatMap(match));
}

/** A target that names this resource and no other. */
export function targetFor(subject: Node | Entry, { nodes }: Program): string {
  const identity = candidateIdentity(subject);
  const isNamesake = (other: Node): boolean => {
    const theirs = other.urn === subject.urn ? undefined : candidateIdentity(other);
    return identity !== undefined && theirs?.name === identity.name && formatTarget(theirs) === formatTarget(identity);
  };
  return identity && !nodes.some(isNamesake) ? formatTarget(identity) : subject.urn;
}
