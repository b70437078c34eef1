import { plural, withoutControlCodes } from "@keelson/core";
import { currentHolds, describeHold } from "../features/holds";
import { describeCause } from "../features/suspension";
import { formatTime } from "../model/drift";
import { parsePeriod } from "../model/durations";
import { DiagnosticError, option } from "../model/errors";
import type { Result } from "../model/events";
import type { Hold, Suspension } from "../model/holds";
import { formatTitle, listSome } from "../model/identity";
import { matchTargets } from "../pipeline/plan/targets";
import { roles } from "../roles";
import type { Session } from "../session/session";
import type { Inventory } from "../state/inventory";
import { locked } from "../state/locked";
import { secretsIn } from "../state/masking";
import { type Invocation, command } from "./command";
import { readDeployed } from "./preparation";
import { findUser } from "./provenance";

// These commands change only what the stack's state says. They take the lock, so no run is half way when they return.

/** The holds as a result has them. */
export const shownHolds = (holds: readonly Hold[], { report }: Session): Hold[] =>
  holds.map((hold) => ({ ...hold, ids: hold.ids.map((id) => report.shownName(id)) }));

/** @param change resolves to what the user is told, once the change is stored */
function amend(
  invocation: Invocation,
  change: (inventory: Inventory, session: Session) => Promise<string> | string,
): Promise<Result> {
  return command(invocation, async (session, findings) => {
    const found = await locked(session, { create: false }, async ({ closing }) => {
      const inventory = await readDeployed(session);
      const outcome = await change(inventory, session);
      await inventory.save(closing);
      session.report.say("info", outcome);
      const { suspended } = inventory.facts;
      Object.assign(findings, suspended && { suspended }, {
        holds: shownHolds(currentHolds(inventory, session), session),
      });
    });
    if (!found) await readDeployed(session);
  });
}

/** Who asks, when and why. The message is stored in the summary too, where no secret may stand. */
async function findCause(inventory: Inventory, session: Session): Promise<Suspension> {
  const { report, options, connections } = session;
  report.redactor.recognize = (text) => secretsIn(text, inventory);
  report.redactor.addSecrets(inventory.facts.outputs);
  const user = await findUser(session);
  const message = options.message && report.redactor.scrub(withoutControlCodes(options.message));
  return {
    ...(user && { user }),
    time: new Date(connections.home.cluster.now()).toISOString(),
    ...(message && { message }),
  };
}

/** Makes a stack refuse every write, until it is resumed. */
export function suspend(invocation: Invocation): Promise<Result> {
  return amend(invocation, async (inventory, session) => {
    const earlier = inventory.facts.suspended;
    inventory.setFacts({ suspended: await findCause(inventory, session) });
    const replaced = earlier ? ` This takes the place of the suspension ${describeCause(earlier)}.` : "";
    return `Suspended. Nothing is written to the stack until someone runs \`keelson resume\`.${replaced}`;
  });
}

export function resume(invocation: Invocation): Promise<Result> {
  return amend(invocation, (inventory, session) => {
    const { suspended } = inventory.facts;
    inventory.setFacts({ suspended: undefined });
    const count = currentHolds(inventory, session).length;
    const rest = count > 0 ? ` It still has ${plural(count, "hold")}, which \`keelson unhold\` ends.` : "";
    return `${suspended ? `Resumed. It was suspended ${describeCause(suspended)}.` : "The stack is not suspended."}${rest}`;
  });
}

const keysNamed = (what: string, targets: readonly string[], { entries }: Inventory): string[] =>
  [...matchTargets(what, targets, [...entries.values()], { roles })].map(({ key }) => key);

const listTitles = (keys: readonly string[], { entries }: Inventory): string =>
  listSome(
    keys
      .map((key) => entries.get(key)!)
      .filter((entry) => !roles(entry).isBookkeeping)
      .map(formatTitle),
  );

function storeHolds(holds: readonly Hold[], inventory: Inventory): void {
  const kept = holds.filter(({ ids }) => ids.length > 0);
  inventory.setFacts({ holds: kept.length > 0 ? kept : undefined });
}

const without = (holds: readonly Hold[], keys: ReadonlySet<string>): Hold[] =>
  holds.map((one) => ({ ...one, ids: one.ids.filter((id) => !keys.has(id)) }));

/** Leaves objects as people make them, for a time. It takes the place of any earlier hold on them. */
export function hold(invocation: Invocation, targets: readonly string[], period = "24h"): Promise<Result> {
  return amend(invocation, async (inventory, session) => {
    if (targets.length === 0)
      throw new DiagnosticError("unknown-target", "Name what to hold: a component, Kind/[namespace/]name, or a URN.");
    const milliseconds = parsePeriod(period, option("for"));
    const ids = keysNamed("hold", targets, inventory);
    const cause = await findCause(inventory, session);
    const until = new Date(Date.parse(cause.time) + milliseconds).toISOString();
    const holds = currentHolds(inventory, session);
    const longer = holds.filter((one) => one.until > until && one.ids.some((id) => ids.includes(id)));
    for (const one of longer) session.report.warn("held", undefined, `This shortens the hold ${describeHold(one)}.`);
    storeHolds([...without(holds, new Set(ids)), { ...cause, until, ids }], inventory);
    const next = "Put the fix in the program before then: the next up, or the controller, takes back what differs.";
    return `Held until ${formatTime(until)}:${listTitles(ids, inventory)}\n${next}`;
  });
}

/** Ends the holds on some objects early or, without a target, on all. */
export function unhold(invocation: Invocation, targets: readonly string[]): Promise<Result> {
  return amend(invocation, (inventory, session) => {
    const holds = currentHolds(inventory, session);
    const named = targets.length > 0 ? new Set(keysNamed("unhold", targets, inventory)) : undefined;
    const ended = holds.flatMap(({ ids }) => ids).filter((id) => named?.has(id) ?? true);
    storeHolds(without(holds, new Set(ended)), inventory);
    if (ended.length > 0) return `No longer held:${listTitles(ended, inventory)}`;
    return named ? "None of that is held." : "Nothing is held.";
  });
}
