import type { KubeObject } from "@keelson/cluster";
import { deleteObject, isPermanent } from "../../objects/deletion";
import { diffOf } from "../../plan/diff";
import { stepOf } from "../../plan/steps";
import { manifestOf, stateOf } from "../../resolve/manifest";
import type { Node } from "../../resolve/node";
import { answered, unless } from "../../run/answers";
import { stackOf } from "../../run/owner";
import { Refusal } from "../../run/report";
import type { Site } from "../../run/site";
import type { Entry } from "../../state/entry";
import { checkpoint } from "../checkpoint";
import { idle } from "../inert";
import { objectRole } from "../object";
import { unseen } from "../read";
import type { Performed, Planned, Planning, Removal, Role, Work } from "../role";
import { guestsOf, isOnOffer, joining, leaving, remark } from "./sharers";

async function join(node: Node, entry: Entry, work: Work, claim: boolean): Promise<Performed> {
  const { owner } = work.session;
  const target = { site: node.site!, object: node.identity!, owner };
  const live = await work.write((request) => remark(target, (now) => joining(now, owner, claim), request));
  if (!live || live.metadata.deletionTimestamp) throw new Refusal("It was deleted after the plan was made. Run again.");
  entry.uid = live.metadata.uid;
  return joined(node, live);
}

function joined(node: Node, live: KubeObject): Performed {
  return { state: () => stateOf(live, []), record: { value: manifestOf(node, node.inputs.value), secrets: [] } };
}

/** Plans the use of an object that exists. Undefined if the user may not mark it, and so uses it as it is. */
async function planJoining(
  node: Node,
  live: KubeObject,
  planning: Planning,
  claim: boolean,
): Promise<Planned | undefined> {
  const { session } = planning;
  const { owner, signal } = session;
  const entry = { ...planning.entryOf(node), uid: live.metadata.uid, declared: undefined, live: undefined };
  const state = (): ReturnType<Planned["state"]> => stateOf(live, []);
  const note = claim ? "it exists already, and will be deleted with its application" : "shared with another stack";
  if (!joining(live, owner, claim))
    return { steps: [stepOf("same", node, { note })], entry, state, perform: async () => joined(node, live) };

  const target = { site: node.site!, object: node.identity!, owner };
  const after = await remark(target, (now) => joining(now, owner, claim), { dryRun: true, signal }).catch(unless(403));
  if (!after && planning.command !== "preview") return undefined;
  const difference = after && diffOf(live, after, [], session);
  return {
    steps: [stepOf("update", node, { ...difference, verified: after !== undefined, note })],
    entry,
    state,
    basis: live.metadata.uid,
    perform: (work) => join(node, entry, work, claim),
  };
}

async function planShared(node: Node, planning: Planning, claims: boolean): Promise<Planned> {
  const { owner } = planning.session;
  const [site, identity] = [node.site!, node.identity!];
  // A user with rights in one namespace may not even read it, and so can only take it as it is.
  const optional = identity.kind === "Namespace" && !claims && !planning.inventory.entries.has(node.key!);
  const live = await site.read(identity).catch((error: unknown) => {
    if (optional && answered(error, 403)) return "forbidden" as const;
    throw error;
  });
  if (live === "forbidden") return idle(() => unseen(node));
  if (live && !live.metadata.deletionTimestamp) {
    const unowned = !stackOf(live) && !owner.marks(live);
    const claim = claims && unowned && !node.policy.deletion.retainOnDelete && !isPermanent(identity, owner);
    const planned = claim || isOnOffer(live, owner) ? await planJoining(node, live, planning, claim) : undefined;
    if (planned) return planned;
  }

  const planned = await objectRole.plan(node, planning);
  const { entry } = planned;
  if (live || !entry) return planned;
  return {
    ...planned,
    perform: (work) =>
      planned.perform(work).catch(async (error: unknown) => {
        // Another stack that needs it may have been quicker to create it.
        const theirs = await site.read(identity);
        if (!theirs || !isOnOffer(theirs, owner)) throw error;
        work.inventory.entries.set(entry.key, entry);
        await checkpoint(work);
        return join(node, entry, work, false);
      }),
  };
}

async function planSharedRemoval(entry: Entry, site: Site, planning: Planning): Promise<Removal> {
  const { owner } = planning.session;
  const leave = async (work: Work): Promise<void> =>
    void (await work.write((request) => remark({ site, object: entry, owner }, (now) => leaving(now, owner), request)));

  const live = await site.read(entry);
  const guests = live ? guestsOf(live) : [];
  if (live && (guests.includes(owner.id) || (owner.marks(live) && guests.length > 0))) {
    const other = owner.marks(live) ? guests[0] : stackOf(live);
    const note = `it stays in the cluster${other ? `, since the stack ${other} needs it` : ""}`;
    return {
      steps: [stepOf("delete", entry, { retained: true, note })],
      live,
      basis: live.metadata.uid,
      perform: leave,
    };
  }

  const removal = await objectRole.planRemoval!(entry, site, planning);
  const { doomed, perform } = removal;
  if (!doomed) return perform ? { ...removal, perform: leave } : removal;
  const unneeded = (now: KubeObject): boolean => owner.marks(now) && guestsOf(now).length === 0;
  return {
    ...removal,
    async perform(work) {
      if (!(await deleteObject(work, doomed, entry.deletion, unneeded))) await leave(work);
    },
  };
}

/**
 * The object role, with `shared` objects made to last across stacks. One stack owns such an object, and the others
 * note on it that they need it. An owner that leaves hands it to one of those, so it goes with the last.
 */
export const sharingObjectRole: Role = {
  ...objectRole,
  plan(node, planning) {
    const { body } = node;
    return body.role === "object" && body.shared
      ? planShared(node, planning, body.claims === true)
      : objectRole.plan(node, planning);
  },
  planRemoval: (entry, site, planning) =>
    entry.shared ? planSharedRemoval(entry, site, planning) : objectRole.planRemoval!(entry, site, planning),
  async disown(entry, site, session) {
    const { owner, signal } = session;
    if (entry.shared) await remark({ site, object: entry, owner }, (now) => leaving(now, owner), { signal });
    else await objectRole.disown!(entry, site, session);
  },
};
