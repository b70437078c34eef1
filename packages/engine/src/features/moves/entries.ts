import { mapLeaves } from "@keelson/core";
import { NONE } from "../../model/collections";
import { type Entry, isRecordedUnder, makeEntry } from "../../model/entry";
import type { Transfer } from "../../model/footprint";
import { Owner, urnPrefix } from "../../model/owner";
import type { Roles } from "../../pipeline/role";
import { objectEntry } from "../../roles/object/entry";
import type { Session } from "../../session/session";
import { Inventory } from "../../state/inventory";

// What a move does to the two inventories. Nothing here is stored: a plan can assume a move, and the move itself saves.

const isShared = (entry: Entry): boolean => objectEntry(entry)?.shared === true;

/** Gives the URNs in a value, and the names of state Secrets, the form that they have in another stack. */
export function respell<T>(value: T, source: Inventory, target: Inventory): T {
  const [from, to] = [source.owner, target.owner];
  const [oldPrefix, newPrefix] = [urnPrefix(from.name, from.stack), urnPrefix(to.name, to.stack)];
  const respelt = (text: string): string =>
    text.startsWith(`${from.stateName}-`)
      ? target.store.secrets.nameFor(source.store.secrets, text)
      : text.replaceAll(oldPrefix, newPrefix);
  return mapLeaves(value, (leaf) => (typeof leaf === "string" ? respelt(leaf) : leaf)) as T;
}

export const entriesOf = ({ entries }: Inventory, { keys }: Transfer): Entry[] =>
  keys ? keys.flatMap((key) => entries.get(key) ?? []) : [...entries.values()];

export const documentsOf = (entries: readonly Entry[], roles: Roles): string[] =>
  entries.flatMap((entry) => roles(entry).documents?.(entry) ?? NONE);

/** The entries that the target has already. Both stacks may need a shared object. */
export const findClashes = (entries: readonly Entry[], source: Inventory, target: Inventory): Entry[] =>
  entries.filter((entry) => !isShared(entry) && target.entries.has(respell(entry.key, source, target)));

/** Puts entries of the source into the target. Doing that again changes nothing. */
export function receive(
  entries: readonly Entry[],
  source: Inventory,
  target: Inventory,
  { isRename = false } = {},
): void {
  const keys = new Set<string>();
  for (const entry of entries) {
    const { digestKey = source.facts.digestKey } = entry;
    const own = makeEntry<Entry>(respell(entry, source, target), {
      digestKey: digestKey === target.facts.digestKey ? undefined : digestKey,
    });
    if (!isShared(entry) || !target.entries.has(own.key)) target.put(own);
    keys.add(own.key);
  }
  const { installed, contexts, forgotten, masking, movedIn = [], movedOut, revisions } = target.facts;
  const others = (list: readonly string[]): string[] => list.filter((key) => !keys.has(key));
  const urns = new Set(entries.map(({ urn }) => respell(urn, source, target)));
  const charts = source.facts.installed.filter((urn) => entries.some((entry) => isRecordedUnder(entry, urn)));
  const names = (source.facts.masking?.names ?? []).filter((part) =>
    entries.some(({ key, urn }) => (key + urn).includes(part)),
  );
  const arrival = {
    from: source.owner.id,
    keys: isRename ? [] : [...keys],
    afterRevision: revisions.at(-1)?.number ?? 0,
    unclaimed: [...keys],
  };
  target.setFacts({
    installed: [...new Set([...installed, ...respell(charts, source, target)])],
    contexts: { ...source.facts.contexts, ...contexts },
    forgotten: forgotten && others(forgotten),
    masking:
      names.length > 0
        ? { digests: masking?.digests ?? [], names: [...new Set([...(masking?.names ?? []), ...names])] }
        : masking,
    movedOut: movedOut?.map((one) => ({
      ...one,
      keys: others(one.keys),
      urns: one.urns.filter((urn) => !urns.has(urn)),
    })),
    movedIn: [...movedIn.map((one) => ({ ...one, unclaimed: others(one.unclaimed) })), arrival],
  });
}

/** Takes entries out of the source. Neither its program nor a rollback may then bring them back. */
export function giveAway(entries: readonly Entry[], source: Inventory, to: string): void {
  for (const { key } of entries) source.fold(key, "remove");
  const { installed, forgotten = [], movedOut = [] } = source.facts;
  const staying = [...source.entries.values()];
  const hasGone = (urn: string): boolean =>
    entries.some((entry) => isRecordedUnder(entry, urn)) && !staying.some((entry) => isRecordedUnder(entry, urn));
  const own = entries.filter((entry) => !isShared(entry));
  const keys = own.map(({ key }) => key);
  source.setFacts({
    installed: installed.filter((urn) => !hasGone(urn)),
    forgotten: [...new Set([...forgotten, ...keys])],
    movedOut: [...movedOut, { to, keys, urns: own.map(({ urn }) => urn) }],
  });
}

/** Changes an inventory, in memory, as the moves that come before its plan will. */
export async function assumeMoves(
  inventory: Inventory,
  { upstream, owner, connections, signal }: Session,
  roles: Roles,
): Promise<void> {
  for (const transfer of upstream?.data.moves ?? []) {
    const { from, to } = transfer;
    if (from === owner.id) giveAway(entriesOf(inventory, transfer), inventory, to);
    else if (to === owner.id) {
      const source = await Inventory.read(connections.home, Owner.parse(from), roles, { signal });
      const entries = entriesOf(source, transfer);
      for (const name of documentsOf(entries, roles)) inventory.store.secrets.borrow(source.store.secrets, name);
      receive(entries, source, inventory);
    }
    const { transfer: begun } = inventory.facts;
    if (begun?.keys && begun.from === from && begun.to === to) inventory.setFacts({ transfer: undefined });
  }
}
