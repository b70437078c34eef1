import type { OnDelete } from "@keelson/core";
import { keyOf, namespaceIdentity, titleOf } from "../../identity";
import { stepOf } from "../../plan/steps";
import type { State } from "../../resolve/node";
import { unless } from "../../run/answers";
import type { Site } from "../../run/site";
import type { Entry } from "../../state/entry";
import { inSequence, partOf } from "../action";
import { about, applyUnowned } from "../carried";
import { checkpoint } from "../checkpoint";
import { type Leftovers, noteLeft, planLeftovers } from "../hooks/leftovers";
import { isLasting, planHooks } from "../hooks/plan";
import { runHooks } from "../hooks/run";
import type { Planning, Removal } from "../role";
import { awaitConditions } from "../wait/awaiting";
import { planManifests } from "./manifests";

/** The `data` of an on-delete action's entry. */
export interface Stored extends Leftovers {
  /** An `OnDelete`, with the places of its secrets. Absent until the stack has deployed the action. */
  action?: State;
  /** The URN of the chart or application whose deletion it is for. */
  owner?: string | undefined;
  /** The keys of the manifests that an attempt has begun to apply. */
  begun?: string[];
}

export const storedIn = (entry: Entry): Stored => (entry.data as Stored | undefined) ?? {};

/** A chart whose new version has no delete hook, or an application in another stage, is not being deleted. */
function isOnlyWithdrawn(entry: Entry, { program }: Planning): boolean {
  const { owner = "" } = storedIn(entry);
  // The same action under another key is for another release or cluster, and this one does go.
  const moved = program.nodes.some(({ urn }) => urn === entry.urn);
  return !moved && program.nodes.some(({ urn, aliases }) => urn === owner || aliases.includes(owner));
}

/** Someone has deleted the chart's namespace, so its hooks have nothing to act on, and nowhere to run. */
async function isHomeless(entry: Entry, site: Site, { session }: Planning): Promise<boolean> {
  const { hooks, namespace } = storedIn(entry).action!.value as unknown as OnDelete;
  if (!hooks) return false;
  const gone = await site
    .read(namespaceIdentity(site.id, namespace))
    .then((live) => !live || live.metadata.deletionTimestamp !== undefined, unless(403));
  if (gone) session.report.warn(`The namespace ${namespace} is gone, so the hooks of ${titleOf(entry)} don't run.`);
  return gone === true;
}

/** Plans a stored action, now that its resource is being deleted. */
export async function planRemoval(entry: Entry, site: Site, planning: Planning): Promise<Removal> {
  const { report } = planning.session;
  const { action: stored, begun = [] } = storedIn(entry);
  const action = stored?.value as OnDelete | undefined;
  const own = action?.manifests?.length ? [stepOf("delete", entry)] : [];
  const calledOff = planning.goingBack || entry.deletion.retainOnDelete || isOnlyWithdrawn(entry, planning);
  if (!stored || !action || calledOff || (await isHomeless(entry, site, planning))) {
    const leftovers = await planLeftovers(entry, site, planning);
    const dropped = own.map((step) => ({ ...step, retained: true as const, note: "dropped: nothing is applied" }));
    return { ...leftovers, steps: [...leftovers.steps, ...dropped] };
  }

  report.redactor.addSecretsOf(stored);
  const carrier = { source: entry, site, namespace: action.namespace, planning };
  const manifests = await planManifests(carrier, stored, begun);
  const hooks = action.hooks ? await planHooks(carrier, partOf(stored, ["hooks"]), `${action.when}-delete`) : [];
  const identities = hooks.map(({ managed }) => managed.identity).filter((identity) => !isLasting(identity));
  const leftovers = await planLeftovers(entry, site, planning, identities);
  const doomed = [...hooks.flatMap(({ predecessor }) => predecessor ?? []), ...(leftovers.alsoDoomed ?? [])];
  const owned = doomed.map(({ live }) => live.metadata.uid!);
  for (const { managed } of manifests.filter((one) => begun.includes(keyOf(one.managed.identity)))) {
    const live = await site.read(managed.identity);
    if (live) owned.push(live.metadata.uid!);
  }
  return {
    steps: [...[...manifests, ...hooks].map(({ step }) => step), ...leftovers.steps, ...own],
    alsoDoomed: doomed,
    owned,
    basis: [entry.declared, ...owned],
    async perform(work) {
      const fresh = manifests.filter(({ step }) => step.op === "create").map(({ managed }) => keyOf(managed.identity));
      entry.data = { ...storedIn(entry), begun: [...new Set([...begun, ...fresh])] } satisfies Stored;
      noteLeft(entry, identities);
      if (manifests.length + hooks.length > 0) await checkpoint(work);

      await inSequence(work, manifests, async ({ managed, createOnly }) => {
        // So that its namespace may still be deleted, if that is what comes next.
        owned.push(await applyUnowned(work, managed, { createOnly }).catch(about(titleOf(managed.identity), report)));
      });
      await runHooks(work, hooks, { declared: partOf(stored, ["hooks"]), timeout: entry.deletion.timeout, last: true });
      await leftovers.perform?.(work);
      const conditions = (action.conditions ?? []).map((one) => ({ namespace: action.namespace, ...one }));
      await awaitConditions(work, site, conditions);
    },
  };
}
