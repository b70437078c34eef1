import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "@keelson/cluster";
import type { LoadedProgram } from "@keelson/program";
import { createAgain } from "./apply";
import type { Entry } from "../../model/entry";
import { DiagnosticError } from "../../model/errors";
import { HOME, formatTitle } from "../../model/identity";
import type { ClusterConnection } from "../../session/connection";
import type { Session } from "../../session/session";
import type { Inventory } from "../../state/inventory";
import { prepareProviders } from "../../operations/preparation";

async function restore(
  entry: Entry,
  connection: ClusterConnection,
  { signal, limits, report, owner }: Session,
): Promise<string | undefined> {
  let live = await connection.read(entry);
  for (
    const deadline = Date.now() + limits.timeout;
    live?.metadata.deletionTimestamp;
    live = await connection.read(entry)
  ) {
    if (Date.now() > deadline)
      throw new DiagnosticError(
        "terminating",
        `${formatTitle(entry)} is to be created again, but the old one is still terminating.`,
        "Run again once it is gone.",
      );
    await sleep(200, undefined, { signal });
  }
  if (live && !owner.labels(live)) return entry.uid;
  if (!live)
    report.say("info", `Creating ${formatTitle(entry)} again: a run was cut short while its volumes were growing.`);
  return (await createAgain(connection, entry.recreating as KubeObject, { signal })).metadata.uid;
}

/** Gives the pods that a run has left without their StatefulSet that back, before anything is planned for it. */
export async function finishRecreations(
  session: Session,
  inventory: Inventory,
  finished: LoadedProgram | undefined,
): Promise<void> {
  const entries = [...inventory.entries.values()].filter(({ recreating }) => recreating);
  if (entries.length === 0 || session.options.expectNoChanges) return;
  if (entries.some(({ cluster }) => cluster !== HOME)) await prepareProviders(session, inventory, finished);
  for (const entry of entries) {
    const connection = session.connections.forCluster(entry.cluster);
    if (!connection) continue;
    const isGone =
      entry.namespace &&
      !(await connection.read({ apiVersion: "v1", kind: "Namespace", name: entry.namespace }).catch(() => true));
    inventory.fold(entry.key, {
      recreating: undefined,
      uid: isGone ? entry.uid : await restore(entry, connection, session),
    });
  }
  await inventory.save({ signal: session.signal });
}
