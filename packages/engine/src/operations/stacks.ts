import type { Result } from "../events";
import { unless } from "../run/answers";
import { Owner } from "../run/owner";
import type { Session } from "../run/session";
import type { RunOptions, StackSettings } from "../settings";
import { Inventory } from "../state/inventory";
import { command } from "./command";
import { findStacks } from "./preparation";

/** One stack of a cluster. */
export interface StackSummary {
  name: string;
  stack: string;
  stateNamespace: string;
  /** Undefined, like the two after it, if its inventory can't be read. */
  objects?: number;
  revision?: number;
  updated?: string;
}

/** A user who may not list Secrets everywhere sees the stacks of the state namespace. */
async function visibleStacks(session: Session): Promise<string[]> {
  const { settings, owner, report } = session;
  if (settings.stateNamespace === undefined) {
    const everywhere = await findStacks(session).catch(unless(403));
    if (everywhere) return everywhere;
    report.warn(`This user may not look in all namespaces, so only ${owner.stateNamespace} is shown.`);
  }
  return findStacks(session, owner.stateNamespace);
}

async function summarize(ownerId: string, { sites, signal, report }: Session): Promise<StackSummary> {
  const [stateNamespace = "", name = "", stack = ""] = ownerId.split("/");
  try {
    const { entries, facts } = await Inventory.read(sites.home, new Owner(stateNamespace, name, stack), { signal });
    const objects = [...entries.values()].filter(({ tag }) => tag === "object").length;
    return { name, stack, stateNamespace, objects, revision: facts.revisions.at(-1)?.number, updated: facts.updated };
  } catch (error) {
    signal.throwIfAborted();
    report.warn(report.explain(error));
    return { name, stack, stateNamespace };
  }
}

/** The stacks whose state is in a cluster. */
export async function stacks({
  settings,
  options,
}: {
  settings: Omit<StackSettings, "name">;
  options: RunOptions;
}): Promise<Pick<Result, "ok" | "warnings" | "errors"> & { stacks: StackSummary[] }> {
  let found: StackSummary[] = [];
  // A session needs a stack's name, though this command is about no stack in particular.
  const invocation = { settings: { ...settings, name: "keelson" }, options };
  const { ok, warnings, errors } = await command(invocation, async (session) => {
    const ids = (await visibleStacks(session)).sort();
    found = await Promise.all(ids.map((id) => summarize(id, session)));
  });
  return { ok, stacks: found, warnings, errors };
}
