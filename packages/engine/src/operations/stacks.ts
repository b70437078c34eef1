import { hasExpired, storedExpiry } from "../features/expiry/stored";
import type { Result } from "../model/events";
import { ownsObject } from "../model/nodes";
import { Owner } from "../model/owner";
import type { RunOptions, StackSettings } from "../model/settings";
import { unless } from "../refusals/answers";
import { roles } from "../roles";
import type { Session } from "../session/session";
import { Inventory } from "../state/inventory";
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
}

/** A user who may not list Secrets everywhere sees the stacks of the state namespace. */
export async function visibleStacks(session: Session): Promise<FoundStack[]> {
  const { settings, owner, report } = session;
  if (settings.stateNamespace === undefined) {
    const everywhere = await findStacks(session).catch(unless(403));
    if (everywhere) return everywhere;
    report.warn(
      "unchecked",
      undefined,
      `This user may not look in all namespaces, so only ${owner.stateNamespace} is shown.`,
    );
  }
  return findStacks(session, owner.stateNamespace);
}

async function summarize(ownerId: string, { connections, signal, report }: Session): Promise<StackSummary> {
  const [stateNamespace = "", name = "", stack = ""] = ownerId.split("/");
  try {
    const inventory = await Inventory.read(connections.home, new Owner(stateNamespace, name, stack), roles, {
      signal,
    });
    const objects = [...inventory.entries.values()].filter(ownsObject).length;
    const { revisions, updated } = inventory.facts;
    const expiry = storedExpiry(inventory);
    const summary = { name, stack, stateNamespace, objects, revision: revisions.at(-1)?.number, updated };
    return { ...summary, expires: expiry?.time, expired: expiry && hasExpired(expiry.time, connections.home.cluster) };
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
}: Pick<Invocation, "nameOption"> & {
  settings: Omit<StackSettings, "name">;
  options: RunOptions;
}): Promise<Pick<Result, "ok" | "warnings" | "errors"> & { stacks: StackSummary[] }> {
  let found: StackSummary[] = [];
  // A session needs a stack's name, though this command is about no stack in particular.
  const invocation = { settings: { ...settings, name: "keelson" }, options, nameOption };
  const { ok, warnings, errors } = await command(invocation, async (session) => {
    const ids = (await visibleStacks(session)).map(({ id }) => id).sort();
    found = await Promise.all(ids.map((id) => summarize(id, session)));
  });
  return { ok, stacks: found, warnings, errors };
}
