import { type Result, summaryOf } from "../events";
import { subjectOf } from "../plan/removals";
import { stepOf } from "../plan/steps";
import { matchTargets } from "../plan/targets";
import { ROLES } from "../roles";
import { Refusal } from "../run/report";
import { locked } from "../state/locked";
import { type Invocation, command } from "./command";
import { confirm, tidy } from "./execution";
import { prepareProviders, readInventory } from "./preparation";

/** Drops entries from the inventory and takes the stack's marks off their objects. It deletes nothing. */
export function forget(invocation: Invocation, targets: readonly string[]): Promise<Result> {
  return command(invocation, async (session, findings, finished) => {
    const { report, sites } = session;
    if (targets.length === 0) throw new Refusal("Name what to forget: a URN, or Kind/[namespace/]name.");
    await locked(session, { create: false }, async (hold) => {
      const inventory = await readInventory(session);
      if (!inventory.existed) return;
      const entries = [...matchTargets("forget", targets, [...inventory.entries.values()])];
      await prepareProviders(session, inventory, finished);
      findings.steps = entries.map((entry) =>
        stepOf("delete", entry, { retained: true, note: "forgotten: it stays in the cluster" }),
      );
      report.emit({ type: "plan", steps: findings.steps, summary: summaryOf(findings.steps) });
      await confirm(session, findings.steps);

      await Promise.all(
        entries.map(async (entry, index) => {
          const site = sites.get(entry.cluster);
          const step = findings.steps[index]!;
          try {
            if (site) await ROLES[entry.tag]?.disown?.(entry, site, session);
            else report.warn("No provider leads to its cluster, so it keeps its ownership marks.", subjectOf(entry));
            inventory.entries.delete(entry.key);
            inventory.facts.forgotten = [...(inventory.facts.forgotten ?? []), entry.key];
            step.outcome = "done";
          } catch (error) {
            step.outcome = "failed";
            report.fail(error, subjectOf(entry));
          }
        }),
      );
      await inventory.save(hold.closing);
      await tidy(session, inventory, hold);
    });
    if (findings.steps.length === 0) throw new Refusal("The stack has no state, so there is nothing to forget.");
  });
}
