import { findBroken, listContracts } from "../features/contracts/readers";
import { refuseHeld } from "../features/holds";
import { unfinishedError } from "../features/moves";
import { entriesOf, findClashes } from "../features/moves/entries";
import { completeSelection } from "../features/moves/selection";
import { type Parties, carryOut, reassignAll } from "../features/moves/transfer";
import { checkNotSuspended } from "../features/suspension";
import { DiagnosticError } from "../model/errors";
import { type Result, summarizeSteps } from "../model/events";
import type { Transfer } from "../model/footprint";
import { formatTitle, listSome } from "../model/identity";
import { Owner } from "../model/owner";
import type { StackSettings } from "../model/settings";
import { makeStep } from "../model/steps";
import { withContexts } from "../pipeline/plan/plan";
import { matchTargets } from "../pipeline/plan/targets";
import { type PartialResult, confirm } from "../pipeline/present";
import { unless } from "../refusals/answers";
import { roles } from "../roles";
import { renamedError } from "../roles/stack-reference/source";
import type { Session } from "../session/session";
import { Inventory } from "../state/inventory";
import { type HeldLock, locked } from "../state/locked";
import { restoreMasking } from "../state/masking";
import { type Invocation, command } from "./command";
import { findStacks, prepareProviders } from "./preparation";

/** Where entries go from the invocation's stack, and which. */
export interface MoveRequest {
  /** The state namespace of the source, if the user has named it. Otherwise that of the settings is only the first guess. */
  fromNamespace?: string | undefined;
  to: Pick<StackSettings, "name" | "stack" | "stateNamespace">;
  /** What the user has named, the keys that a plan of both stacks has found, or the whole stack under a new name. */
  what: { targets: readonly string[] } | { keys: string[] } | "rename";
}

/** A stack whose state namespace nobody has named is looked for in the cluster. */
async function locate(
  { name, stack = "default", stateNamespace }: MoveRequest["to"],
  usual: string,
  session: Session,
): Promise<Owner> {
  const guess = new Owner(stateNamespace ?? usual, name, stack);
  if (stateNamespace !== undefined) return guess;
  const all = (await findStacks(session, undefined, { renamedToo: true }).catch(unless(403))) ?? [];
  const ids = all.map(({ id }) => id).filter((id) => id.endsWith(`/${guess.title}`));
  if (ids.includes(guess.id)) return guess;
  if (ids.length <= 1) return ids[0] ? Owner.parse(ids[0]) : guess;
  throw new DiagnosticError(
    "other-state",
    `There are several stacks ${guess.title}:${listSome(ids)}`,
    "\nName one in full.",
  );
}

const noState = ({ title, stateNamespace }: Owner): DiagnosticError =>
  new DiagnosticError(
    "no-state",
    `The stack ${title} has no state in the namespace ${stateNamespace}.`,
    "Look for it with `keelson stacks`.",
  );

/** Takes both locks, always in the order of the ids, so that two runs never wait for each other. */
async function lockBoth(session: Session, to: Owner, work: (held: HeldLock) => Promise<void>): Promise<void> {
  const from = session.owner;
  const lock = async (owner: Owner, inner: typeof work): Promise<void> => {
    if (!(await locked({ ...session, owner }, { create: owner === to }, inner))) throw noState(from);
  };
  const [first, second] = from.id < to.id ? [from, to] : [to, from];
  await lock(first, () => lock(second, work));
}

/** The transfer that an earlier run has begun between these two stacks. Any other that is unfinished is an error. */
function findBegun({ source, target }: Parties, isRename: boolean): Transfer | undefined {
  const begun = [source, target].flatMap(({ facts }) => facts.transfer ?? []);
  const other = begun.find(
    ({ from, to, keys }) => from !== source.owner.id || to !== target.owner.id || !keys !== isRename,
  );
  if (other) throw unfinishedError(other);
  return begun[0];
}

function selectKeys(what: Exclude<MoveRequest["what"], "rename">, { source, session }: Parties): string[] {
  if ("keys" in what) return what.keys;
  if (what.targets.length === 0)
    throw new DiagnosticError("unknown-target", "Name what to move: a component, Kind/[namespace/]name, or a URN.");
  const named = matchTargets("move", what.targets, [...source.entries.values()], { roles });
  const { entries, staying } = completeSelection(named, source.entries);
  for (const value of staying)
    session.report.warn(
      "moved",
      value,
      `It stays, since other objects of ${source.owner.title} read it too.`,
      "Export it, and read it with a StackReference.",
    );
  return entries.map(({ key }) => key);
}

async function planTransfer(what: MoveRequest["what"], parties: Parties): Promise<Transfer> {
  const { source, target, session } = parties;
  const [from, to] = [source.owner, target.owner];
  if (!source.existed) throw noState(from);
  if (source.facts.renamedTo) throw renamedError(from, source.facts.renamedTo);
  if (what === "rename") {
    if (target.existed && !target.facts.renamedTo)
      throw new DiagnosticError(
        "other-state",
        `There is a stack ${to.id} already.`,
        "Choose another name, or join the two with move.",
      );
    const whole = { ids: [from.id], isWhole: true, outputs: [], objects: [] };
    const readers = [...(await listContracts(session)).contracts].filter(
      ([, contract]) => findBroken(contract, whole).length > 0,
    );
    if (readers.length > 0)
      session.report.warn(
        "readers",
        undefined,
        `These stacks read it, and are refused until their StackReferences have the new name:${listSome(readers.map(([id]) => id))}`,
      );
    return { from: from.id, to: to.id };
  }
  if (target.facts.renamedTo) throw renamedError(to, target.facts.renamedTo);
  if (target.facts.expiry && !source.facts.expiry)
    throw new DiagnosticError(
      "expiry",
      `${to.title} expires, and would take what is moved there along.`,
      "End that with up --ttl none first.",
    );
  const transfer = { from: from.id, to: to.id, keys: selectKeys(what, parties) };
  const held = refuseHeld(entriesOf(source, transfer), source, session);
  if (held) throw held;
  const clashes = findClashes(entriesOf(source, transfer), source, target);
  if (clashes.length === 0) return transfer;
  throw new DiagnosticError(
    "duplicate",
    `${to.title} has these already:${listSome(clashes.map(formatTitle))}`,
    "\nDrop them from one of the two stacks with forget.",
  );
}

/** What is left of a request once an earlier run's transfer has been finished. Returns undefined if nothing is. */
function remainder(what: MoveRequest["what"], { entries }: Inventory): MoveRequest["what"] | undefined {
  if (what === "rename") return undefined;
  if ("keys" in what) return what.keys.some((key) => entries.has(key)) ? what : undefined;
  const matches = (target: string): boolean =>
    matchTargets("move", [target], [...entries.values()], { roles, onUnmatched: () => {} }).size > 0;
  const targets = what.targets.filter(matches);
  return targets.length > 0 ? { targets } : undefined;
}

async function transferOnce(
  transfer: Transfer,
  parties: Parties,
  findings: PartialResult,
  held: HeldLock,
): Promise<boolean> {
  const { session, source, target } = parties;
  const { connections, report } = session;
  const entries = entriesOf(source, transfer);
  for (const cluster of new Set(entries.map((entry) => entry.cluster)))
    await connections.reach(cluster, source.facts.contexts[cluster]);
  const verb = transfer.keys ? "moves to" : "goes on in";
  const note = `${verb} ${source.owner.title === target.owner.title ? target.owner.id : target.owner.title}`;
  const planned = entries
    .filter((entry) => !roles(entry).isBookkeeping)
    .flatMap(
      (entry) =>
        withContexts({ steps: [makeStep("update", entry, { note })] }, connections.forCluster(entry.cluster)).steps,
    );
  const steps = report.showSteps(planned);
  findings.steps.push(...steps);
  const isPossible = await reassignAll(entries, parties, { dryRun: true });
  report.emit({ type: "plan", steps, summary: summarizeSteps(steps), stage: 1, pending: [] });
  if (!isPossible) return false;
  await confirm(session, steps);
  report.emit({ type: "apply" });
  let isDone = false;
  try {
    return (isDone = await carryOut(transfer, parties, held.closing));
  } finally {
    if (!isDone && target.facts.transfer) report.fail(unfinishedError(transfer));
  }
}

/** Moves entries to another stack, or gives the whole stack another name. No object changes but in its ownership. */
export function move(invocation: Invocation, { fromNamespace, to: destination, what }: MoveRequest): Promise<Result> {
  return command(invocation, async (opened, findings, loaded) => {
    const from = await locate(
      { ...opened.settings, stateNamespace: fromNamespace },
      opened.owner.stateNamespace,
      opened,
    );
    const session = { ...opened, owner: from };
    const { connections, report, signal } = session;
    const isRename = what === "rename";
    const usual = isRename ? (destination.stateNamespace ?? from.stateNamespace) : destination.stateNamespace;
    const to = await locate({ ...destination, stateNamespace: usual }, from.stateNamespace, session);
    if (from.id === to.id) throw new DiagnosticError("invalid-option", `Both names mean the stack ${from.id}.`);
    if (new Set([from, to, opened.owner].map(({ stateNamespace }) => stateNamespace)).size > 1)
      report.say("info", `From ${from.id} to ${to.id}.`);
    await lockBoth(session, to, async (held) => {
      const source = await Inventory.read(connections.home, from, roles, { signal });
      // A stack that keeps its digest key has the same digests under its new name.
      const target = await Inventory.read(
        connections.home,
        to,
        roles,
        { signal },
        isRename ? source.facts.digestKey : undefined,
      );
      for (const inventory of [source, target]) restoreMasking(inventory, report.redactor);
      for (const inventory of [source, target]) checkNotSuspended(inventory);
      await prepareProviders(session, source, loaded);
      const parties = { session, source, target, roles };
      const begun = findBegun(parties, isRename);
      if (begun) {
        report.say("info", `Finishing the ${isRename ? "rename" : "move"} that an earlier run has begun.`);
        if (!(await transferOnce(begun, parties, findings, held))) return;
      }
      const rest = begun ? remainder(what, source) : what;
      if (rest) await transferOnce(await planTransfer(rest, parties), parties, findings, held);
    });
  });
}
