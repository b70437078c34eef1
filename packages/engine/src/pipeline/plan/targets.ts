import { qualifiedTypeIn, shortType } from "@keelson/core";
import { type Entry, isRecordedUnder, recordedComponents } from "../../model/entry";
import { DiagnosticError, option } from "../../model/errors";
import { type Identity, formatTarget, listSome } from "../../model/identity";
import { type Node, isGroupNode, nodeKey } from "../../model/nodes";
import { reachableFrom } from "../../model/order";
import type { RunOptions } from "../../model/settings";
import { EVERYTHING, matchesName, namesObject, parseTarget } from "../../model/target-names";
import { releaseData } from "../../roles/release/entry";
import type { Program } from "../resolve/program";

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

/** The URNs of the components that `[Type/]name` can mean. A chart also goes by its release's `[namespace/]name`. */
function findComponents(target: string, candidates: readonly (Node | Entry)[]): string[] {
  const { type, name } = parseTarget(target);
  const hasType = (urn: string): boolean =>
    type === undefined ||
    shortType(qualifiedTypeIn(urn)).toLowerCase() === type ||
    (type === "chart" && /helm\.sh\/v3:Release$/.test(qualifiedTypeIn(urn)));
  const urns = candidates.flatMap((one) =>
    "tag" in one ? recordedComponents(one) : isGroupNode(one) ? [one.urn] : [],
  );
  const byName = urns.filter((urn) => hasType(urn) && matchesName(name, urn.split("::").slice(3).join("::")));
  const byRelease = candidates.flatMap((one) => {
    const data = "tag" in one ? releaseData(one) : undefined;
    return data && type && hasType(data.chart) && [data.release, `${data.namespace}/${data.release}`].includes(name)
      ? [data.chart]
      : [];
  });
  return [...new Set(byName.length > 0 ? byName : byRelease)];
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
  const all = targetNames(candidates).filter((name) => !/^(Rendering|HelmRecords)\//.test(name));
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
  program?: Program,
  onUnmatched = (error: Error): void => {
    throw error;
  },
): Set<T> {
  const match = (target: string): T[] => {
    if (target === EVERYTHING) return [...candidates];
    const isUrn = target.startsWith("urn:");
    const isPattern = !isUrn && target.includes("*");
    const found = candidates.filter(
      isUrn ? hasUrn(target, program) : (one) => namesObject(target, candidateIdentity(one)),
    );
    const components = isUrn || (found.length > 0 && target.includes("/")) ? [] : findComponents(target, candidates);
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
    if (found.length === 0) onUnmatched(namesNothing(flag, target, candidates));
    if (isUrn) return found;
    if (targetNames(found).length > 1) {
      throw new DiagnosticError(
        "unknown-target",
        `${flag} ${target} could mean several objects.`,
        `Add the ${target.includes("/") ? "namespace" : "kind"}:${listSome(targetNames(found))}`,
      );
    }
    // Two components may each have a value of one name.
    const values = found.filter((one) => !("tag" in one) && one.body.role === "value");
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

/** Whether an entry is what a node deployed earlier, under its present URN or a former one. */
export function isDeployedBy(entry: Entry, node: Node): boolean {
  return [node.urn, ...node.aliases].some(
    (urn) => entry.urn === urn || (node.body.role === "deferred" && isRecordedUnder(entry, urn)),
  );
}

/** What `--target` and `--replace` name in a program, as far as that is resolved. */
export class Targeting {
  /** The targets that name nothing. A program that is still growing may yet declare it. */
  readonly unmatched: Error[] = [];
  /** Whether what a callback has yet to declare is part of the run. */
  readonly takesNewResources: boolean = true;
  /** With `--target`: the nodes to act on, and the entries that may be pruned. */
  private readonly selected: ReadonlySet<Node | Entry> | undefined;
  private readonly replaced: ReadonlySet<Node>;

  constructor(
    { targets, exclude = [], replace = [] }: RunOptions,
    program: Program,
    entries: ReadonlyMap<string, Entry>,
  ) {
    const note = (error: Error): void => void this.unmatched.push(error);
    const candidates = [...program.nodes, ...entries.values()];
    const pending = program.nodes.filter(({ status }) => status === "pending");
    const isAwaited = (candidate: Node | Entry): boolean =>
      !("tag" in candidate) || pending.some((node) => isDeployedBy(candidate, node));
    const replaced = [...matchTargets(option("replace"), replace, candidates.filter(isAwaited), program, note)];
    this.replaced = new Set(replaced.filter((one): one is Node => !("tag" in one)));
    if (!targets) return;

    const isLacking = (node: Node): boolean =>
      // What a chart has generated for the targets must be stored, for the run that deploys the rest.
      node.body.role === "release" || !entries.get(nodeKey(node) ?? "")?.declared;
    // The targets, and what they need that has not been deployed yet.
    const wanted = reachableFrom<Node | Entry>(
      [...matchTargets(option("targets"), targets, candidates, program, note), ...replaced],
      (subject): Node[] => {
        if ("tag" in subject) {
          const read = program.nodes.filter((node) => subject.callbackReads?.includes(node.urn) && isLacking(node));
          return [...read, ...pending.filter((node) => isDeployedBy(subject, node))];
        }
        const parent = program.node(subject.parent);
        // A target that fails because its component did must fail the run, with that component's error.
        const failed = parent && parent.status !== "resolved" ? [parent] : [];
        return [...subject.needs.flatMap(({ id }) => program.node(id) ?? []).filter(isLacking), ...failed];
      },
    );
    const excluded = matchTargets(option("exclude"), exclude, candidates, program, note);
    this.selected = new Set([...wanted].filter((one) => !excluded.has(one)));
    this.takesNewResources = targets.includes(EVERYTHING);
  }

  get isPartial(): boolean {
    return this.selected !== undefined;
  }

  /** The keys of all that it includes. */
  get keys(): string[] {
    return [...(this.selected ?? [])].flatMap((one) => ("tag" in one ? one.key : (nodeKey(one) ?? [])));
  }

  includes(subject: Node | Entry): boolean {
    return this.selected?.has(subject) ?? true;
  }

  isReplaced(node: Node): boolean {
    return this.replaced.has(node);
  }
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
