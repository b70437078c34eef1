import {
  type Footprint,
  type FootprintObject,
  HOME,
  formatTitle,
  groupBy,
  keysMeantBy,
  listSome,
  memo,
  orderBreakingCycles,
} from "@keelson/engine";

/** What the order of stacks is found from. */
export interface Orderable {
  readonly title: string;
  readonly footprint: Footprint | undefined;
  /** The stacks that its StackReferences name, each as `name/stack`. */
  readonly facts?: { sources: readonly string[] } | undefined;
}

/** Why one stack comes after another. */
export interface Dependency {
  /** Completes "A … B". */
  reason: string;
  /** Whether the stack can't be deployed before the other. One that only names an object can, and does if a cycle calls for it. */
  isFirm: boolean;
  readsOutputs?: boolean;
  /** Set if the settings give it, under `needs`. */
  isDeclared?: boolean;
  /** The keys of the other's objects that the stack needs, as the other has them. */
  keys: Set<string>;
}

export interface Order<T> {
  /** Each stack after those that it depends on. */
  stacks: T[];
  dependencies: Map<T, Map<T, Dependency>>;
  /** The cycles, and what two stacks both claim. */
  errors: string[];
}

/** A stack's key as all stacks can compare it, with the cluster's identity in place of `home`. */
export const globalKey = ({ cluster }: Pick<Footprint, "cluster">, key: string): string =>
  key.startsWith(`${HOME}/`) ? cluster + key.slice(HOME.length) : key;

export const localKey = ({ cluster }: Pick<Footprint, "cluster">, key: string): string =>
  key.startsWith(`${cluster}/`) ? HOME + key.slice(cluster.length) : key;

interface Declaration<T> {
  stack: T;
  object: FootprintObject;
}

/** By the key of an object, or of the kind that it defines: who declares it. The stack that owns it comes first. */
function indexObjects<T extends Orderable>(stacks: readonly T[]): Map<string, Declaration<T>[]> {
  const index = new Map<string, Declaration<T>[]>();
  for (const stack of stacks) {
    for (const object of stack.footprint?.objects ?? []) {
      for (const key of object.defines ? [object.key, object.defines] : [object.key]) {
        const declarations = memo(index, globalKey(stack.footprint!, key), (): Declaration<T>[] => []);
        declarations[object.isShared ? "push" : "unshift"]({ stack, object });
      }
    }
  }
  return index;
}

function findClashes<T extends Orderable>(
  stacks: readonly T[],
  index: ReadonlyMap<string, Declaration<T>[]>,
  place: (stack: T) => string,
): string[] {
  const planned = stacks.filter(({ footprint }) => footprint);
  const namesakes = [...groupBy(planned, ({ footprint }) => `${footprint!.cluster}/${footprint!.id}`).values()].filter(
    ({ length }) => length > 1,
  );
  if (namesakes.length > 0)
    return namesakes.map(
      (same) =>
        `${same.map(place).join(" and ")} are both the stack ${same[0]!.title}, and would prune each other's objects. Give each program its own name in run().`,
    );
  const contested = [...index.values()]
    .map((all) => all.filter(({ object }) => !object.isShared))
    .filter(({ length }) => length > 1);
  const byRivals = groupBy(contested, (owners) =>
    owners
      .map(({ stack }) => stack.title)
      .sort()
      .join(" and "),
  );
  return [...byRivals].map(([rivals, all]) => {
    const titles = new Set(all.map(([first]) => formatTitle(first!.object.identity)));
    return `${rivals} both declare:${listSome([...titles])}\nKeep each in one program. The other can read it with get(), or change it with a patch.`;
  });
}

function findDependencies<T extends Orderable>(
  stacks: readonly T[],
  index: ReadonlyMap<string, Declaration<T>[]>,
  declared: (stack: T) => readonly T[],
): Order<T>["dependencies"] {
  const byTitle = groupBy(stacks, ({ title }) => title);
  const dependenciesOf = (stack: T): Map<T, Dependency> => {
    const found = new Map<T, Dependency>();
    const add = (other: T, reason: string, isFirm: boolean, more?: Partial<Dependency>): Dependency | undefined =>
      other === stack
        ? undefined
        : Object.assign(
            memo(found, other, (): Dependency => ({ reason, isFirm, keys: new Set() })),
            more,
          );
    const { footprint, facts } = stack;
    const addObject = (key: string, verb: string, isFirm: boolean): void => {
      const [first] = index.get(globalKey(footprint!, key)) ?? [];
      if (first)
        add(first.stack, `${verb} ${formatTitle(first.object.identity)} of`, isFirm)?.keys.add(first.object.key);
    };

    // The firm reasons come first, since the first reason for each stack is the one that counts.
    const reads = (footprint?.contract.reads ?? []).flatMap(({ cluster, source }) =>
      (byTitle.get(source.slice(source.indexOf("/") + 1)) ?? []).filter(
        (other) => !other.footprint || other.footprint.cluster === (cluster === HOME ? footprint!.cluster : cluster),
      ),
    );
    for (const other of [...(facts?.sources ?? []).flatMap((title) => byTitle.get(title) ?? []), ...reads])
      add(other, "reads the outputs of", true, { readsOutputs: true });
    for (const other of declared(stack)) add(other, "needs, by its settings,", true, { isDeclared: true });
    if (!footprint) return found;
    for (const key of footprint.requires) addObject(key, "needs", true);
    for (const key of footprint.contract.uses.flatMap(keysMeantBy)) addObject(key, "names", false);
    for (const { key, isShared } of footprint.objects) if (isShared) addObject(key, "shares", false);
    addObject(`${HOME}//Namespace//${footprint.id.split("/")[0]}`, "keeps its state in", false);
    return found;
  };
  return new Map(stacks.map((stack) => [stack, dependenciesOf(stack)]));
}

/**
 * Finds the order of stacks from their plans.
 * @param declared the stacks that one needs by its settings
 * @param place where a stack's program is, for messages
 */
export function findOrder<T extends Orderable>(
  stacks: readonly T[],
  declared: (stack: T) => readonly T[],
  place: (stack: T) => string,
): Order<T> {
  const index = indexObjects(stacks);
  const dependencies = findDependencies(stacks, index, declared);
  const errors = findClashes(stacks, index, place);
  const ordered = orderBreakingCycles(
    stacks,
    (stack) => dependencies.get(stack)!.keys(),
    (_from, _to, cycle) => {
      const edges = cycle.map((from, at) => {
        const to = cycle[(at + 1) % cycle.length]!;
        return { from, to, ...dependencies.get(from)!.get(to)! };
      });
      const weak = edges.findLast(({ isFirm }) => !isFirm);
      if (!weak) {
        const lines = edges.map(({ from, reason, to }) => `${from.title} ${reason} ${to.title}`);
        errors.push(
          `These stacks need each other, so none can go first:${listSome(lines, Infinity)}\nMove what they share to a stack of its own.`,
        );
      }
      const { from, to } = weak ?? edges.at(-1)!;
      dependencies.get(from)!.delete(to);
    },
  );
  return { stacks: ordered, dependencies, errors };
}

/** By stack: those that depend on it. */
export function findDependents<T>({ stacks, dependencies }: Order<T>): Map<T, T[]> {
  const dependents = new Map(stacks.map((stack): [T, T[]] => [stack, []]));
  for (const stack of stacks) for (const other of dependencies.get(stack)!.keys()) dependents.get(other)!.push(stack);
  return dependents;
}
