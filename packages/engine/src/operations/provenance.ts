import path from "node:path";
import { whoAmI } from "@keelson/cluster";
import { type Checkout, type LoadedProgram, describeOtherCheckout, findCiRun, readCheckout } from "@keelson/program";
import { DiagnosticError, option } from "../model/errors";
import type { Provenance } from "../model/revision-summary";
import type { Session } from "../session/session";
import type { Inventory } from "../state/inventory";

const folderOf = ({ file }: LoadedProgram): string => (file ? path.dirname(path.resolve(file)) : process.cwd());

/** The checkout that a program is in. One that is a function may be run from any of its folders. */
export async function programCheckout(loaded: LoadedProgram | undefined): Promise<Checkout> {
  const checkout = loaded ? await readCheckout(folderOf(loaded)) : {};
  return {
    ...checkout,
    branch: checkout.branch ?? (checkout.commit && findCiRun().branch),
    directory: loaded?.file ? checkout.directory : undefined,
  };
}

/** The checkout that a revision was made from. */
export function revisionCheckout({ facts }: Inventory, number: number | undefined): Checkout {
  const { commit, branch, dirty, repository, directory } = facts.revisions.find((row) => row.number === number) ?? {};
  return { commit, branch, dirty, repository, directory };
}

export async function findProvenance(session: Session, checkout: Checkout | Promise<Checkout>): Promise<Provenance> {
  const { options, report, connections, signal } = session;
  // A server before Kubernetes 1.28 won't say who the user is, and that must not hold a run up.
  const asked = whoAmI(connections.home.cluster, { signal, urgent: true, retryUntil: Date.now() + 1_000 });
  const [user, git] = await Promise.all([asked.catch(() => undefined), checkout]);
  // Whoever lists revisions doesn't know the secrets, and so couldn't mask them.
  const message = options.message && report.redactor.scrubMessage(options.message);
  const found = Object.entries({ user, message, ciUrl: findCiRun().url, ...git });
  return Object.fromEntries(found.filter(([, value]) => value !== undefined));
}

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
  const earlier = { ...last, directory: loaded.file ? last.directory : undefined };
  const places = await describeOtherCheckout(earlier, folderOf(loaded));
  if (!places) return;
  throw new DiagnosticError(
    "other-repository",
    `Revision ${last.number} of ${owner.name}/${owner.stack} was deployed from ${places[0]}, and this program is in ${places[1]}. ` +
      "Two programs of one name share a stack, and each deletes the other's objects.",
    `If this is another program, give it a name of its own with run({ name }). If it has moved here, run up with ${option("moved")} once.`,
  );
}
