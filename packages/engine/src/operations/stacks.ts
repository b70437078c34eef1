import type { KubeObject } from "@keelson/cluster";
import { hasExpired } from "../features/expiry/stored";
import { DiagnosticError } from "../model/errors";
import type { Result } from "../model/events";
import type { Suspension } from "../model/holds";
import { Owner } from "../model/owner";
import type { RunOptions, StackSettings } from "../model/settings";
import type { RunningVersion } from "../model/versions";
import { answered, unless } from "../refusals/answers";
import { KNOWN } from "../session/connection";
import type { Session } from "../session/session";
import { STATE_LABEL, STATE_OWNER_ANNOTATION } from "../state/state-secrets";
import { Inventory } from "../state/inventory";
import { type StoredSummary, decodeSummary, summarize } from "../state/summary";
import { type Invocation, command } from "./command";
import { type FoundStack, findStacks } from "./preparation";

/** One stack of a cluster. */
export interface StackSummary {
  name: string;
  stack: string;
  stateNamespace: string;
  /** How many objects the stack has. This field and the next two are absent if the inventory can't be read. */
  objects?: number;
  revision?: number;
  updated?: string;
  /** When the stack expires, if it was given a time to live. */
  expires?: string;
  /** Whether that time has passed, by the server's clock. */
  expired?: boolean;
  /** The commit that the stack runs, and its values of the `promote` keys. */
  running?: RunningVersion;
  /** Who has suspended the stack, if anyone has. */
  suspended?: Suspension | undefined;
}

function warnOfOneNamespace({ report, owner }: Session): void {
  report.warn(
    "unchecked",
    undefined,
    `This user may not look in all namespaces, so only ${owner.stateNamespace} is shown.`,
  );
}

/** The stacks whose inventories this user may list: everywhere, or else in the state namespace. */
export async function visibleStacks(session: Session): Promise<FoundStack[]> {
  if (session.settings.stateNamespace === undefined) {
    const everywhere = await findStacks(session).catch(unless(403));
    if (everywhere) return everywhere;
    warnOfOneNamespace(session);
  }
  return findStacks(session, session.owner.stateNamespace);
}

/** Lists the stacks that have a summary, and those that have an inventory. A user may be allowed only one of the two. */
async function listStates(
  session: Session,
  namespace?: string,
): Promise<Map<string, KubeObject | undefined> | undefined> {
  const selection = { resource: KNOWN.configMaps, namespace, labelSelector: `${STATE_LABEL}=summary` };
  const [summaries, inventories] = await Promise.all([
    session.connections.home.cluster.list(selection, { signal: session.signal }).catch(unless(403)),
    findStacks(session, namespace).catch(unless(403)),
  ]);
  if (!summaries && !inventories) return undefined;
  const byId = new Map(summaries?.map((one) => [one.metadata.annotations?.[STATE_OWNER_ANNOTATION] ?? "", one]));
  return inventories ? new Map(inventories.map(({ id }) => [id, byId.get(id)])) : byId;
}

/** A user who may not look everywhere sees the stacks of the state namespace. */
async function visibleStates(session: Session): Promise<Map<string, KubeObject | undefined>> {
  const { settings, owner } = session;
  const everywhere = settings.stateNamespace === undefined ? await listStates(session) : undefined;
  if (everywhere) return everywhere;
  if (settings.stateNamespace === undefined) warnOfOneNamespace(session);
  const found = await listStates(session, owner.stateNamespace);
  if (found) return found;
  throw new DiagnosticError(
    "forbidden",
    `This user may list neither ConfigMaps nor Secrets in the namespace ${owner.stateNamespace}.`,
  );
}

/** The inventory is the record itself, and shows any damage. The summary stands in for it if this user may not read it, or in a hurry. */
async function readSummaryOf(
  owner: Owner,
  configMap: KubeObject | undefined,
  session: Session,
  isQuick: boolean,
): Promise<StoredSummary | undefined> {
  if (configMap && isQuick) return decodeSummary(configMap);
  try {
    const inventory = await Inventory.read(session.connections.home, owner, () => ({}), { signal: session.signal });
    return inventory.existed ? summarize(owner, inventory.facts, inventory.entries.values()) : undefined;
  } catch (error) {
    if (configMap && answered(error, 403)) return decodeSummary(configMap);
    throw error;
  }
}

async function describeStack(
  id: string,
  configMap: KubeObject | undefined,
  session: Session,
  isQuick: boolean,
): Promise<StackSummary> {
  const { connections, signal, report } = session;
  const [stateNamespace = "", name = "", stack = ""] = id.split("/");
  try {
    const summary = await readSummaryOf(Owner.parse(id), configMap, session, isQuick);
    if (!summary) return { name, stack, stateNamespace };
    const { objectCount: objects, revision, updated, expires, running, suspended } = summary;
    const expired = expires === undefined ? undefined : hasExpired(expires, connections.home.cluster);
    return {
      name,
      stack,
      stateNamespace,
      objects,
      revision,
      updated,
      expires,
      expired,
      ...(running && { running }),
      ...(suspended && { suspended }),
    };
  } catch (error) {
    signal.throwIfAborted();
    report.warn("damaged-state", undefined, report.explain(error));
    return { name, stack, stateNamespace };
  }
}

/** The stacks whose state is in a cluster. */
export async function stacks({
  settings,
  options,
  nameOption,
  isQuick = false,
}: Pick<Invocation, "nameOption"> & {
  settings: Omit<StackSettings, "name">;
  options: RunOptions;
  /** Set to go by the summaries alone, which takes no request for each stack. */
  isQuick?: boolean;
}): Promise<Pick<Result, "ok" | "warnings" | "errors"> & { stacks: StackSummary[] }> {
  let found: StackSummary[] = [];
  // A session needs a stack's name, though this command is about no stack in particular.
  const invocation = { settings: { ...settings, name: "keelson" }, options, nameOption };
  const { ok, warnings, errors } = await command(invocation, async (session) => {
    const states = await visibleStates(session);
    found = await Promise.all(
      [...states.keys()].sort().map((id) => describeStack(id, states.get(id), session, isQuick)),
    );
  });
  return { ok, stacks: found, warnings, errors };
}
