import { type Entry, isRecordedUnder } from "../../model/entry";
import { option } from "../../model/errors";
import { type Node, isDeferred, nodeKey } from "../../model/nodes";
import { reachableFrom } from "../../model/order";
import type { RunOptions } from "../../model/settings";
import { EVERYTHING } from "../../model/target-names";
import type { Program } from "../resolve/program";
import type { Roles } from "../role";
import { matchTargets } from "./targets";

/** Whether an entry is what a node deployed earlier, under its present URN or a former one. */
export function isDeployedBy(entry: Entry, node: Node): boolean {
  return [node.urn, ...node.aliases].some(
    (urn) => entry.urn === urn || (isDeferred(node) && isRecordedUnder(entry, urn)),
  );
}

export const keyOf = (subject: Node | Entry): string | undefined => ("tag" in subject ? subject.key : nodeKey(subject));

/** What `--target` and `--replace` name in a program, as far as that is resolved. */
export class Targeting {
  /** The targets that name nothing. A program that is still growing may yet declare it. */
  readonly unmatched: Error[] = [];
  /** Whether what a callback has yet to declare is part of the run. */
  readonly takesNewResources: boolean = true;
  /** Whether `--target` names something, and nothing but what the run must leave out. */
  readonly namesOnlyLeftOut: boolean = false;
  /** With `--target`: the nodes to act on, and the entries that may be pruned. */
  private readonly selected: ReadonlySet<Node | Entry> | undefined;
  private readonly replaced: ReadonlySet<Node>;

  constructor(
    { targets, exclude = [], replace = [] }: RunOptions,
    program: Program,
    entries: ReadonlyMap<string, Entry>,
    roles: Roles,
    leftOut?: ReadonlySet<string>,
  ) {
    const matching = { roles, program, onUnmatched: (error: Error): void => void this.unmatched.push(error) };
    const candidates = [...program.nodes, ...entries.values()];
    const pending = program.nodes.filter(({ status }) => status === "pending");
    const isAwaited = (candidate: Node | Entry): boolean =>
      !("tag" in candidate) || pending.some((node) => isDeployedBy(candidate, node));
    const replaced = [...matchTargets(option("replace"), replace, candidates.filter(isAwaited), matching)];
    this.replaced = new Set(replaced.filter((one): one is Node => !("tag" in one)));
    if (!targets) return;

    const isLacking = (node: Node): boolean =>
      roles(node).whenUntargeted === "join" || !entries.get(nodeKey(node) ?? "")?.declared;
    // The targets, and what they need that has not been deployed yet.
    const wanted = reachableFrom<Node | Entry>(
      [...matchTargets(option("targets"), targets, candidates, matching), ...replaced],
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
    const excluded = matchTargets(option("exclude"), exclude, candidates, matching);
    this.selected = new Set([...wanted].filter((one) => !excluded.has(one) && !leftOut?.has(keyOf(one) ?? "")));
    this.takesNewResources = targets.includes(EVERYTHING);
    this.namesOnlyLeftOut =
      !this.takesNewResources && leftOut !== undefined && wanted.size > 0 && this.keys.length === 0;
  }

  get isPartial(): boolean {
    return this.selected !== undefined;
  }

  /** The keys of all the nodes and entries that the run includes. */
  get keys(): string[] {
    return [...(this.selected ?? [])].flatMap((one) => keyOf(one) ?? []);
  }

  includes(subject: Node | Entry): boolean {
    return this.selected?.has(subject) ?? true;
  }

  isReplaced(node: Node): boolean {
    return this.replaced.has(node);
  }
}
