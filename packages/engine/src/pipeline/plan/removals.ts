import type { DiagnosticCode } from "../../model/codes";
import { hookData } from "../../roles/hooks/hook-objects";
import type { Removal } from "../../model/actions";
import { groupBy } from "../../model/collections";
import type { Entry } from "../../model/entry";
import { DiagnosticError, option } from "../../model/errors";
import { formatTitle, identityKey, listSome } from "../../model/identity";
import { NotYet } from "../../model/nodes";
import type { ClusterConnection } from "../../session/connection";
import { planFileRemoval } from "../../roles/file";
import { type RemovalPlanning, planLeftovers } from "../../roles/hooks/leftovers";
import { planOnDeleteRemoval } from "../../roles/on-delete/removal";
import { planNodeStateRemoval } from "../../roles/node-state/plan";
import { planPatchRemoval } from "../../roles/patch/plan";
import { dropEntry, planObjectRemoval } from "../../roles/object/plan/removal";
import { planSharedRemoval } from "../../features/shared-objects/plan";
import type { PlanContext } from "./context";
import { planValueRemoval } from "../../roles/value/plan";

/** A run must not succeed while an object stays that has left the program. */
function reportKept({ session }: PlanContext, code: DiagnosticCode, message: string, hint: string): void {
  session.report.error(code, undefined, message, `\n${hint}`);
}

function reportUnreachable(planning: PlanContext, entries: Entry[]): void {
  for (const [cluster, stranded] of groupBy(entries, (entry) => entry.cluster)) {
    const context = planning.inventory.facts.contexts[cluster];
    reportKept(
      planning,
      "no-provider",
      `No provider in the program leads to the cluster ${cluster}${context ? ` (last reached as context "${context}")` : ""} any more, ` +
        `so these objects stay there, and in the inventory:${listSome(stranded.map(formatTitle))}`,
      "To delete them, declare a Provider for that cluster again and run once more. To leave them there, drop them with the command forget.",
    );
  }
}

function reportRecreated(planning: PlanContext, entries: Entry[]): void {
  if (entries.length === 0) return;
  reportKept(
    planning,
    "recreated",
    "These objects have the stack's ownership labels, but other UIDs than those on record, as after a restore from a backup. " +
      `They are not deleted, and stay in the inventory:${listSome(entries.map(formatTitle))}`,
    `To delete them, pass ${option("adopt")}. To leave them in the cluster, drop them with the command forget.`,
  );
}

function planRemoval(
  entry: Entry,
  connection: ClusterConnection,
  planning: RemovalPlanning,
): Promise<Removal | "recreated" | undefined> {
  switch (entry.tag) {
    case "object":
      return (entry.shared ? planSharedRemoval : planObjectRemoval)(entry, connection, planning);
    case "patch":
      return planPatchRemoval(entry, connection, planning);
    case "node-state":
      return planNodeStateRemoval(entry, connection, planning);
    case "hooks":
      return planLeftovers(entry, connection, planning);
    case "on-delete":
      return planOnDeleteRemoval(entry, connection, planning);
    case "value":
      return Promise.resolve(planValueRemoval(entry, planning));
    case "file":
      return planFileRemoval(entry, planning);
    case "release":
    case "helm-records":
      return Promise.resolve(dropEntry(entry));
    default:
      throw new DiagnosticError(
        "newer-format",
        `It was recorded by a newer Keelson, as "${String(entry.tag)}".`,
        "Upgrade Keelson.",
      );
  }
}

/** Plans what becomes of entries that have left the program. One that can't be planned is reported and left out. */
export async function planRemovals(
  planner: PlanContext,
  entries: readonly Entry[],
  staying: readonly Entry[],
): Promise<Removal[]> {
  const { connections, report, signal } = planner.session;
  const assignedLeftovers = new Set(
    staying
      .flatMap((entry) => (entry.tag === "hooks" || entry.tag === "on-delete" ? (hookData(entry).left ?? []) : []))
      .map(identityKey),
  );
  const planning: RemovalPlanning = Object.assign(Object.create(planner) as PlanContext, { assignedLeftovers });
  reportUnreachable(
    planning,
    entries.filter((entry) => !connections.forCluster(entry.cluster)),
  );
  const planned = await Promise.all(
    entries.map(async (entry) => {
      const connection = connections.forCluster(entry.cluster);
      try {
        return connection && (await planRemoval(entry, connection, planning));
      } catch (error) {
        // It rests on a resource that is pending, and so is planned in a later stage.
        if (!signal.aborted && !(error instanceof NotYet)) report.fail(error, entry);
        return undefined;
      }
    }),
  );
  reportRecreated(
    planning,
    entries.filter((_, index) => planned[index] === "recreated"),
  );
  return planned.filter((removal) => typeof removal === "object");
}
