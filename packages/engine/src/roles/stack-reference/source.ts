import { type Fields, UNKNOWN } from "@keelson/core";
import { memo } from "../../model/collections";
import { DiagnosticError } from "../../model/errors";
import { HOME } from "../../model/identity";
import type { Properties } from "../../model/nodes";
import { Owner } from "../../model/owner";
import { answered, unless } from "../../refusals/answers";
import type { ClusterConnection } from "../../session/connection";
import type { Session } from "../../session/session";
import { Inventory } from "../../state/inventory";
import { type StoredSummary, readSummary, summarize } from "../../state/summary";

/** The outputs of the stack that a StackReference names. */
export interface Source {
  /** Absent if that stack's plan can't tell yet. An output that this user may not read is unknown. */
  outputs: Properties | undefined;
  /** The outputs that this user may not read. */
  denied: string[];
  digests: StoredSummary["digests"];
}

/** The stack that the arguments of a StackReference name. Returns undefined unless they are plain text. */
export function sourceNamedBy(
  { name: reference, stateNamespace }: Fields,
  reader: Pick<Owner, "stateNamespace" | "stack">,
): Owner | undefined {
  const namespace = stateNamespace ?? reader.stateNamespace;
  if (typeof reference !== "string" || typeof namespace !== "string") return undefined;
  const [name = "", stack = reader.stack] = reference.split("/").slice(-2);
  return new Owner(namespace, name, stack);
}

/** The cluster has said for certain that it has no such stack. */
export class NoSuchStack extends DiagnosticError {}

export function renamedError(former: Owner, renamedTo: string): DiagnosticError {
  const { stateNamespace, stateName, id } = former;
  return new DiagnosticError(
    "moved",
    `The stack ${id} has been renamed to ${renamedTo}.`,
    "Give the program and its settings the new name. " +
      `To use the old one for a new stack, run: kubectl delete secret,configmap --namespace ${stateNamespace} ${stateName}`,
  );
}

export const deniedError = (source: Owner, names: readonly string[]): DiagnosticError =>
  new DiagnosticError(
    "forbidden",
    `It reads ${names.join(", ")} of ${source.title}, which only those who may read that stack's secrets can.`,
    `Allow get on the Secrets of ${source.stateNamespace} whose names start with ${source.stateName}, or read only outputs that have no secret part.`,
  );

const readInventory = (connection: ClusterConnection, source: Owner, { signal }: Session): Promise<Inventory> =>
  Inventory.read(connection, source, () => ({}), { signal });

/** A stack's summary. One that has none, or whose ConfigMap this user may not read, is summarized from its inventory. */
export async function findSummary(
  connection: ClusterConnection,
  source: Owner,
  session: Session,
): Promise<{ summary: StoredSummary; inventory?: Inventory } | undefined> {
  const summary = await readSummary(connection.cluster, source, { signal: session.signal }).catch(unless(403));
  if (summary) return { summary };
  const inventory = await readInventory(connection, source, session);
  return inventory.existed
    ? { summary: summarize(source, inventory.facts, inventory.entries.values()), inventory }
    : undefined;
}

async function read(connection: ClusterConnection, source: Owner, session: Session): Promise<Source> {
  const { upstream, connections } = session;
  const cluster = upstream?.data.outputs && (connection.id === HOME ? await connections.homeIdentity() : connection.id);
  const planned = upstream?.outputs((one) => one.id === source.id && one.cluster === cluster);
  if (planned) return { outputs: planned === "unknown" ? undefined : planned, denied: [], digests: {} };

  const missing = (also: string): DiagnosticError =>
    new (also ? DiagnosticError : NoSuchStack)(
      "no-state",
      `There is no stack ${source.title} with its state in the namespace ${source.stateNamespace}${also}.`,
      "Deploy it first, or look up its name and stateNamespace with `keelson stacks`.",
    );
  const found = await findSummary(connection, source, session).catch((error: unknown) => {
    if (!answered(error, 403)) throw error;
    throw missing(`, as far as this user may see. Reading its outputs needs get on the ConfigMap ${source.stateName}`);
  });
  if (!found) throw missing("");
  const { outputs, withheld, digests, renamedTo } = found.summary;
  if (renamedTo) throw renamedError(source, renamedTo);
  if (withheld.length === 0) return { outputs: { value: outputs, secrets: [] }, denied: [], digests };
  const inventory = found.inventory ?? (await readInventory(connection, source, session).catch(unless(403)));
  if (inventory && !inventory.existed) throw missing("");
  if (inventory)
    return { outputs: inventory.facts.outputs, denied: [], digests: summarize(source, inventory.facts, []).digests };
  const value = { ...outputs, ...Object.fromEntries(withheld.map((name) => [name, UNKNOWN])) };
  return { outputs: { value, secrets: withheld.map((name) => [name]) }, denied: withheld, digests };
}

const sources = new WeakMap<Session, Map<string, Promise<Source>>>();

/** Reads another stack's outputs, once in a run: as the same run plans them, else as they are stored. */
export function readSource(connection: ClusterConnection, source: Owner, session: Session): Promise<Source> {
  const known = memo(sources, session, () => new Map<string, Promise<Source>>());
  return memo(known, `${connection.id}/${source.id}`, () => read(connection, source, session));
}
