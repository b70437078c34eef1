import { type Footprint, type Migrant, type Transfer, groupBy } from "@keelson/engine";

/** Entries that go from one stack to another before either is deployed. */
export interface Move<T> {
  from: T;
  to: T;
  keys: Set<string>;
}

type Planned = { readonly footprint: Footprint | undefined };

export const toTransfer = ({ from, to, keys }: Move<Planned>): Transfer & { keys: string[] } => ({
  from: from.footprint!.id,
  to: to.footprint!.id,
  keys: [...keys],
});

/** The names by which two stacks can tell that they mean one object. A URN counts only within an environment. */
const namesOf = ({ cluster, id }: Footprint, { key, urns }: Migrant, byUrnToo: boolean): string[] => [
  `${cluster} ${key}`,
  ...(byUrnToo ? urns.map((urn) => `${cluster} ${id.split("/").at(-1)} ${urn}`) : []),
];

/** Whether a resource that is no object, such as a generated value or a chart's hooks, is the same in both programs. */
const isSameResource = (leaving: Migrant, arriving: Migrant): boolean =>
  leaving.tag === arriving.tag && leaving.tag !== "object" && arriving.urns.includes(leaving.urns[0]!);

/**
 * Adds to the moves what leaves one stack's program and enters another's. An object is known by its name in the
 * cluster or, if that is automatic, by its URN. Any other resource is known only by its URN, which two programs may share by chance, so it goes only along
 * with an object. Returns whether anything was added.
 */
export function findMoves<T extends Planned>(stacks: readonly T[], moves: Move<T>[]): boolean {
  const planned = stacks.filter(({ footprint }) => footprint);
  const count = (): number => moves.reduce((sum, { keys }) => sum + keys.size + 1, 0);
  const before = count();
  const add = (from: T, to: T, keys: readonly string[]): void => {
    let move = moves.find((one) => one.from === from && one.to === to);
    if (!move) moves.push((move = { from, to, keys: new Set() }));
    for (const key of keys) if (!moves.some((one) => one.from === from && one.keys.has(key))) move.keys.add(key);
  };
  const arrivals = groupBy(
    planned.flatMap((stack) =>
      stack.footprint!.arriving.flatMap((migrant) =>
        namesOf(stack.footprint!, migrant, migrant.keyStem !== undefined).map((name) => ({ stack, migrant, name })),
      ),
    ),
    ({ name }) => name,
  );
  for (const stack of planned) {
    const { cluster, leaving, transfer } = stack.footprint!;
    const party = (id: string): T | undefined =>
      planned.find(({ footprint }) => footprint!.id === id && footprint!.cluster === cluster);
    // A run that was killed has left this move half done.
    const [from, to] = transfer?.keys ? [party(transfer.from), party(transfer.to)] : [];
    if (from && to) add(from, to, transfer!.keys!);
    for (const one of leaving) {
      const candidates = namesOf(stack.footprint!, one, true).flatMap((name) => arrivals.get(name) ?? []);
      const arrival = candidates.find(({ migrant }) => migrant.key === one.key || one.key.startsWith(migrant.keyStem!));
      if (arrival && arrival.stack !== stack) add(stack, arrival.stack, [one.key]);
    }
  }
  for (const { from, to } of moves) {
    const [leaving, arriving] = [from.footprint?.leaving ?? [], to.footprint?.arriving ?? []];
    add(
      from,
      to,
      leaving.filter((one) => arriving.some((other) => isSameResource(one, other))).map(({ key }) => key),
    );
  }
  return count() > before;
}
