import { getField } from "@keelson/core";
import type { OutputRead } from "../../model/contract";
import type { Issue } from "../../model/errors";
import { Owner } from "../../model/owner";
import { findSummary } from "../../roles/stack-reference/source";
import type { Session } from "../../session/session";

/** The outputs whose digests are not those that a reader has on record. */
export function changedOutputs({ outputs, all }: OutputRead, digests: Record<string, string>): string[] {
  const names = new Set([...Object.keys(outputs), ...(all ? Object.keys(digests) : [])]);
  return [...names].filter((name) => (getField(outputs, name) ?? null) !== (getField(digests, name) ?? null));
}

/** Reports each source that has other outputs now than the stack was deployed with. */
export async function reportStaleOutputs(
  reads: readonly OutputRead[],
  session: Session,
  severity: Issue["severity"],
): Promise<void> {
  const { connections, report, signal } = session;
  const say = (code: Issue["code"], message: string, hint?: string): void =>
    report.add({ severity, code, message, hint });
  const check = async (read: OutputRead): Promise<void> => {
    const source = Owner.parse(read.source);
    const unchecked = (cause: string): void =>
      say("unchecked", `It is not checked whether the outputs of ${source.title} have changed: ${cause}`);
    const connection = connections.forCluster(read.cluster);
    if (!connection) return unchecked("No provider leads to its cluster.");
    try {
      const { digests, renamedTo } = (await findSummary(connection, source, session))?.summary ?? {};
      const fate = renamedTo ? `has been renamed to ${renamedTo}` : !digests && "is gone";
      if (fate) return say("stale-output", `It reads the stack ${source.title}, which ${fate}.`);
      const changed = changedOutputs(read, digests!);
      if (changed.length === 0) return;
      const message = `It holds an older value of ${changed.join(", ")} than ${source.title} has now.`;
      say("stale-output", message, "Run up to take the new one.");
    } catch (error) {
      signal.throwIfAborted();
      unchecked(report.explain(error));
    }
  };
  await Promise.all(reads.map(check));
}
