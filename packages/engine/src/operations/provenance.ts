import { whoAmI } from "@keelson/cluster";
import { type Checkout, type LoadedProgram, describeOtherCheckout, findCiRun, programFolder } from "@keelson/program";
import { DiagnosticError, option } from "../model/errors";
import type { Provenance } from "../model/revision-summary";
import type { Session } from "../session/session";
import type { Inventory } from "../state/inventory";

/** The checkout that a revision was made from. */
export function revisionCheckout({ facts }: Inventory, number: number | undefined): Checkout {
  const { commit, branch, dirty, repository, directory } = facts.revisions.find((row) => row.number === number) ?? {};
  return { commit, branch, dirty, repository, directory };
}

/** The reason for which a run overrides its stack's promotion gate, if it has one and does. */
export const gateOverride = ({ promotion }: Session): string | undefined =>
  promotion?.after.length ? promotion.skipReason : undefined;

/** The cluster's name for the user. A server before Kubernetes 1.28 won't tell, and that must not hold a run up. */
export const findUser = ({ connections, signal }: Session): Promise<string | undefined> =>
  whoAmI(connections.home.cluster, { signal, urgent: true, retryUntil: Date.now() + 1_000 }).catch(() => undefined);

export async function findProvenance(
  session: Session,
  { facts }: Inventory,
  checkout: Checkout | Promise<Checkout>,
): Promise<Provenance> {
  const { options, report } = session;
  const [user, git] = await Promise.all([findUser(session), checkout]);
  // Whoever lists revisions doesn't know the secrets, and so couldn't mask them.
  const [message, skippedGate] = [options.message, gateOverride(session)].map(
    (text) => text && report.redactor.scrubMessage(text),
  );
  const config = Object.keys(facts.running?.config ?? {}).length > 0 ? facts.running?.config : undefined;
  const found = Object.entries({ user, message, skippedGate, config, ciUrl: findCiRun().url, ...git });
  return Object.fromEntries(found.filter(([, value]) => value !== undefined));
}

/** A stack's folder tends to be renamed along with it. Its next `up` puts the new one on record. */
export const isJustRenamed = ({ facts }: Inventory): boolean =>
  facts.movedIn?.some(({ keys }) => keys.length === 0) ?? false;

/** Two programs of one name share a stack, and each prunes what the other has deployed. */
export async function checkSameProgram(
  { owner, options }: Session,
  inventory: Inventory,
  loaded: LoadedProgram | undefined,
): Promise<void> {
  const located = inventory.facts.revisions.filter(({ repository, commit }) => repository ?? commit);
  // A rollback has the checkout of its revision, which may be from before the program moved.
  const last = located.findLast(({ cause }) => cause === "up") ?? located.at(-1);
  if (!last || !loaded || options.moved) return;
  const earlier = { ...last, directory: loaded.file && !isJustRenamed(inventory) ? last.directory : undefined };
  const places = await describeOtherCheckout(earlier, programFolder(loaded));
  if (!places) return;
  throw new DiagnosticError(
    "other-repository",
    `Revision ${last.number} of ${owner.name}/${owner.stack} was deployed from ${places[0]}, and this program is in ${places[1]}. ` +
      "Two programs of one name share a stack, and each deletes the other's objects.",
    `If this is another program, give it a name of its own with run({ name }). If it has moved here, run up with ${option("moved")} once.`,
  );
}
