import type { KubeObject, RequestOptions } from "@keelson/cluster";
import { type Identity, keyOf } from "../../identity";
import { deleteObject } from "../../objects/deletion";
import { removeMarks } from "../../objects/removal";
import { stepOf } from "../../plan/steps";
import type { Session } from "../../run/session";
import type { Site } from "../../run/site";
import type { Entry } from "../../state/entry";
import type { Doomed, Planning, Removal } from "../role";

/** Part of an entry's `data`: the objects that its hooks may have left. Each is listed before it is created. */
export interface Leftovers {
  left?: Identity[];
}

const leftBy = (entry: Entry): Identity[] => (entry.data as Leftovers | undefined)?.left ?? [];

export function noteLeft(entry: Entry, identities: readonly Identity[]): void {
  const left = new Map([...leftBy(entry), ...identities].map((identity) => [keyOf(identity), identity]));
  entry.data = { ...(entry.data as object), left: [...left.values()] };
}

/** Hooks with a new name on every run would otherwise make the list grow for ever. */
export async function forgetGone(entry: Entry, site: Site): Promise<void> {
  const lives = await Promise.all(leftBy(entry).map((identity) => site.read(identity)));
  entry.data = { ...(entry.data as object), left: leftBy(entry).filter((_, index) => lives[index]) };
}

export const isHook = ({ metadata }: KubeObject): boolean => metadata.annotations?.["helm.sh/hook"] !== undefined;

export const isKept = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.["helm.sh/resource-policy"]?.trim().toLowerCase() === "keep";

/** Whether the stack has an ordinary object of this name that must stay, so that no hook may delete it. */
export function isSpokenFor({ declared, inventory }: Planning, identity: Identity): boolean {
  const entry = inventory.entries.get(keyOf(identity));
  return Boolean(
    declared.object(identity) || entry?.borrowed || entry?.deletion.protect || entry?.deletion.retainOnDelete,
  );
}

/** One hook may belong to several phases. By key: the objects whose removal a plan has already, or must not have. */
const seen = new WeakMap<Planning, Set<string>>();

function isFirstToAsk(planning: Planning, identity: Identity): boolean {
  if (!seen.has(planning)) {
    const staying = planning.program.nodes.flatMap(({ key }) => planning.inventory.entries.get(key!) ?? []);
    seen.set(planning, new Set(staying.flatMap(leftBy).map(keyOf)));
  }
  const keys = seen.get(planning)!;
  return !keys.has(keyOf(identity)) && Boolean(keys.add(keyOf(identity)));
}

export async function disownLeftovers(entry: Entry, site: Site, { owner, signal }: Session): Promise<void> {
  for (const identity of leftBy(entry)) await removeMarks(site, { ...entry, ...identity }, owner, { signal });
}

/** Plans the deletion of what an entry's hooks have left, but for the objects that are `spared`. */
export async function planLeftovers(
  entry: Entry,
  site: Site,
  planning: Planning,
  spared: readonly Identity[] = [],
): Promise<Removal> {
  const { owner } = planning.session;
  const candidates = leftBy(entry).filter(
    (identity) =>
      !spared.some((other) => keyOf(other) === keyOf(identity)) &&
      !planning.declared.object(identity) &&
      !planning.inventory.entries.has(keyOf(identity)) &&
      isFirstToAsk(planning, identity),
  );
  const lives = await Promise.all(candidates.map((identity) => site.read(identity)));
  const found = candidates.flatMap((identity, index): Doomed[] => {
    const live = lives[index];
    return live && owner.marks(live) ? [{ site, identity, live }] : [];
  });
  if (found.length === 0) return { steps: [] };

  const stays = ({ live }: Doomed): boolean => Boolean(entry.deletion.retainOnDelete) || isKept(live);
  const asEntry = ({ identity }: Doomed): Entry => ({ ...entry, namespace: undefined, ...identity });
  const going = found.filter((one) => !stays(one));
  return {
    steps: found.map((one) =>
      stepOf("delete", asEntry(one), { note: "left by a hook", ...(stays(one) && { retained: true }) }),
    ),
    alsoDoomed: going,
    owned: going.map(({ live }) => live.metadata.uid!),
    basis: found.map(({ live }) => live.metadata.uid),
    async perform(work) {
      const release = (one: Doomed): Promise<unknown> =>
        stays(one)
          ? work.write((request: RequestOptions) => removeMarks(site, asEntry(one), owner, request))
          : deleteObject(work, one, entry.deletion, (current) => owner.marks(current));
      // All at once, since a claim goes only after the pods that use it.
      for (const result of await Promise.allSettled(found.map(release)))
        if (result.status === "rejected") throw result.reason;
    },
  };
}
