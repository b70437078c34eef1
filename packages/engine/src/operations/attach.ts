import type { Entry } from "../model/entry";
import { DiagnosticError } from "../model/errors";
import type { Result } from "../model/events";
import { formatTarget, isBuiltIn } from "../model/identity";
import { ownsObject } from "../model/nodes";
import { EVERYTHING } from "../model/target-names";
import { inspectable } from "../pipeline/live/diagnosis";
import { matchTargets } from "../pipeline/plan/targets";
import { roles } from "../roles";
import type { Inspectable } from "../session/session";
import { secretsIn } from "../state/masking";
import { type Invocation, command } from "./command";
import { prepareProviders, readDeployed } from "./preparation";

/** Which deployed objects a command is about. */
export interface Attachment {
  command: string;
  /** @default the whole stack */
  target: string | undefined;
  /** Kinds in order of preference: the first group of which the target names any is taken. `*` is a custom resource. */
  kinds: string[][];
}

function choose({ command: name, target = EVERYTHING, kinds }: Attachment, entries: readonly Entry[]): Entry[] {
  for (const group of kinds) {
    const candidates = entries.filter((entry) => group.includes(isBuiltIn(entry) ? entry.kind : "*"));
    const found = matchTargets(name, [target], candidates, { roles, onUnmatched: () => {} });
    if (found.size > 0) return [...found];
  }
  const named = [...matchTargets(name, [target], entries, { roles })].slice(0, 3).map(formatTarget);
  throw new DiagnosticError(
    "unknown-target",
    `Nothing there has pods: ${named.join(", ") || "the stack is empty"}.`,
    "Name a workload or a component.",
  );
}

/** Hands the live objects that a target names to `use`, which may go on until the signal aborts. It takes no lock. */
export function attach(
  invocation: Invocation,
  attachment: Attachment,
  use: (objects: Inspectable[], signal: AbortSignal) => Promise<void>,
): Promise<Result> {
  return command(invocation, async (session, _, loaded) => {
    const { connections, report, signal } = session;
    const inventory = await readDeployed(session);
    await prepareProviders(session, inventory, loaded);
    const entries = [...inventory.entries.values()].filter(ownsObject);
    const chosen = new Set(choose(attachment, entries));
    report.redactor.recognize = (text) => secretsIn(text, inventory);
    report.redactor.addSecrets(inventory.facts.outputs);
    const read = async (entry: Entry): Promise<Inspectable[]> => {
      const connection = connections.forCluster(entry.cluster);
      const live = await session.limit(async () => connection?.read(entry));
      if (live) report.redactor.addSecrets({ value: live, secrets: entry.secrets ?? [] });
      if (!live && chosen.has(entry))
        report.warn("missing", entry, connection ? "It is not in the cluster." : "No provider leads to its cluster.");
      return connection && live && chosen.has(entry) ? [inspectable(live, connection, session, entry.secrets)] : [];
    };
    const objects = (
      await Promise.all(entries.filter((entry) => chosen.has(entry) || entry.secrets?.length).map(read))
    ).flat();
    if (objects.length === 0)
      throw new DiagnosticError("missing", "Nothing of that is in the cluster.", "Deploy it with up.");
    // Ctrl-C is how these commands end.
    await use(objects, signal).catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error)));
    if (signal.aborted && !invocation.settings.signal?.aborted) throw signal.reason;
  });
}
