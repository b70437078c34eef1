import type { Result } from "../events";
import { type Plan, makePlan } from "../plan/plan";
import { Refusal } from "../run/report";
import type { Session } from "../run/session";
import { type Hold, locked } from "../state/locked";
import { lastGood, programOf, readRevision } from "../state/revisions";
import { checkAgainstSaved, readSavedPlan, savePlan } from "../state/saved-plan";
import { type Invocation, command } from "./command";
import { confirm, execute, hasChanges, present } from "./execution";
import { prepareProgram, prepareProviders, readInventory, warnOfNamesakes } from "./preparation";

/** Someone who passes one of these relies on it for safety, so it must not be ignored. */
function refuseForeignOptions({ options }: Session, command: "up" | "destroy" | "rollback"): void {
  if (command !== "up" && options.plan !== undefined) throw new Refusal("--plan works only with up and preview.");
  if (command !== "up" && options.atomic) throw new Refusal("--atomic works only with up.");
  if (options.savePlan !== undefined) throw new Refusal("--save-plan works only with preview.");
}

/** Plans, and writes nothing. */
export function preview(invocation: Invocation): Promise<Result> {
  return command(invocation, async (session, findings, finished) => {
    const { options, report } = session;
    const saved = options.plan === undefined ? undefined : await readSavedPlan(options.plan);
    const inventory = await readInventory(session);
    const plan = await makePlan(session, inventory, await prepareProgram(session, inventory, finished), {
      command: "preview",
    });
    if (options.savePlan !== undefined && report.failures === 0) await savePlan(plan, options.savePlan);
    if (present(plan, findings) && saved) await checkAgainstSaved(plan, saved);
  });
}

/** Returns to the last good revision after a failed `up`, deleting only what that run created. */
async function undo(
  failed: Plan,
  created: ReadonlySet<string>,
  hold: Hold,
): Promise<Record<string, unknown> | undefined> {
  const { session, inventory } = failed.planner;
  const { report } = session;
  const number = lastGood(inventory)?.number;
  report.say(
    "info",
    number ? `Going back to revision ${number}.` : "There is no earlier revision, so what this run created is removed.",
  );
  const failuresBefore = report.failures;
  const revision = number === undefined ? undefined : await readRevision(session, inventory, number);
  const plan = await makePlan(session, inventory, programOf(revision, session), {
    command: "up",
    goingBack: true,
    undoing: created,
  });
  const findings = { steps: [], outputs: {} };
  const cause = number ? `rollback to ${number}` : "removal after a failed first up";
  const undone = present(plan, findings, failuresBefore) && (await execute(plan, hold, findings, { cause, revision }));
  const kept = [...created].some((key) => inventory.entries.has(key)) ? ", except for what is listed as kept" : "";
  if (undone)
    report.warn(
      number
        ? `The run failed, and the stack is back at revision ${number}${kept}.`
        : `The run failed, and what it created has been removed${kept}.`,
    );
  else report.say("error", "Going back failed too. The inventory lists every object: mend the cause and run again.");
  return undone ? findings.outputs : undefined;
}

/** Makes the clusters match the program. */
export function up(invocation: Invocation): Promise<Result> {
  return command(invocation, async (session, findings, finished) => {
    const { options, signal } = session;
    refuseForeignOptions(session, "up");
    const saved = options.plan === undefined ? undefined : await readSavedPlan(options.plan);
    await locked(session, { create: true }, async (hold) => {
      const inventory = await readInventory(session);
      const plan = await makePlan(session, inventory, await prepareProgram(session, inventory, finished), {
        command: "up",
      });
      if (!present(plan, findings)) return;
      // A saved plan has been reviewed already.
      if (saved) await checkAgainstSaved(plan, saved);
      else await confirm(session, plan.steps);

      const isNew = ({ key }: { key: string }): boolean => !inventory.entries.has(key);
      const created = new Set(
        [...plan.nodes.values()].flatMap(({ entry, steps }) =>
          entry && isNew(entry) && (entry.tag !== "object" || steps[0]?.op === "create") ? [entry.key] : [],
        ),
      );
      const ok = await execute(plan, hold, findings, { cause: "up" });
      const good = lastGood(inventory);
      const moved = hasChanges(plan.steps) || (good !== undefined && good !== inventory.facts.revisions.at(-1));
      if (!ok && options.atomic && !signal.aborted && moved)
        findings.outputs = (await undo(plan, created, hold)) ?? findings.outputs;
    });
  });
}

/** Deletes all that the inventory lists, and then the inventory. */
export function destroy(invocation: Invocation): Promise<Result> {
  return command(invocation, async (session, findings, finished) => {
    refuseForeignOptions(session, "destroy");
    await locked(session, { create: false }, async (hold) => {
      const inventory = await readInventory(session);
      await Promise.all([prepareProviders(session, inventory, finished), warnOfNamesakes(session, inventory)]);
      const plan = await makePlan(session, inventory, programOf(undefined, session), { command: "destroy" });
      if (!present(plan, findings)) return;
      await confirm(session, plan.steps);
      if (inventory.existed) await execute(plan, hold, findings, { cause: "destroy" });
      else await inventory.erase(hold.closing);
    });
  });
}

/** Plans and applies a stored revision. Without a number: the last good one before the latest run. */
export function rollback(invocation: Invocation, number?: number): Promise<Result> {
  return command(invocation, async (session, findings, finished) => {
    refuseForeignOptions(session, "rollback");
    const nothing = new Refusal(
      "There is no earlier revision to go back to. The command revisions lists what is stored.",
    );
    let found = false;
    await locked(session, { create: false }, async (hold) => {
      const inventory = await readInventory(session);
      const wanted = number ?? inventory.facts.revisions.slice(0, -1).findLast(({ ok }) => ok)?.number;
      if (wanted === undefined) return;
      found = true;
      const [revision] = await Promise.all([
        readRevision(session, inventory, wanted),
        prepareProviders(session, inventory, finished),
      ]);
      session.report.say("info", `Going back to revision ${wanted}.`);
      const plan = await makePlan(session, inventory, programOf(revision, session), {
        command: "up",
        goingBack: true,
        sparing: revision.unrecorded,
      });
      if (!present(plan, findings)) return;
      await confirm(session, plan.steps);
      await execute(plan, hold, findings, { cause: `rollback to ${wanted}`, revision });
    });
    if (!found) throw nothing;
  });
}
