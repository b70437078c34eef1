import type { KubeObject, RequestOptions } from "@keelson/cluster";
import { answered, unless } from "../refusals/answers";
import { DiagnosticError, option } from "../model/errors";
import { KNOWN } from "../session/connection";
import type { Session } from "../session/session";
import { GRACE, laterThan, untilStopped } from "../session/stopping";
import { STATE_LABEL } from "./state-secrets";
import { Lock } from "./lock";

export interface HeldLock {
  lock: Lock;
  /** For requests that must still be sent after an interruption: saving and unlocking. */
  closing: RequestOptions;
}

/** Whether Keelson made this namespace to hold state. A stack may then declare it without adopting it. */
export function isMadeForState(namespace: KubeObject): boolean {
  return namespace.kind === "Namespace" && namespace.metadata.labels?.[STATE_LABEL] === "namespace";
}

async function acquire(session: Session, lock: Lock, create: boolean): Promise<boolean> {
  const name = session.owner.stateNamespace;
  try {
    await lock.acquire();
    return true;
  } catch (error) {
    if (answered(error, 403)) {
      throw new DiagnosticError(
        "lock",
        `The stack can't be locked: ${error.message}.`,
        `Choose a namespace that you may write to with ${option("stateNamespace")}.`,
      );
    }
    if (!answered(error, 404) || error.about.name !== name) throw error;
  }
  if (!create) return false;
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name, labels: { [STATE_LABEL]: "namespace" } } };
  await session.connections.home.cluster
    .create({ resource: KNOWN.namespaces }, namespace, { signal: session.signal })
    .catch((error: unknown) => {
      if (!answered(error, 403)) return unless(409)(error);
      throw new DiagnosticError(
        "lock",
        `The state namespace ${name} doesn't exist, and this user may not create it.`,
        `Choose another with ${option("stateNamespace")}.`,
      );
    });
  await lock.acquire();
  return true;
}

/**
 * Runs `work` under the stack's lock. Without `create`, a missing state namespace means that there is no stack:
 * then nothing is done, and it resolves to false.
 */
export async function locked(
  session: Session,
  { create }: { create: boolean },
  work: (hold: HeldLock) => Promise<void>,
): Promise<boolean> {
  const { signal, report } = session;
  const lock = new Lock(session);
  const [saving, unlocking] = [laterThan(signal, GRACE.save), laterThan(signal, GRACE.unlock)];
  try {
    if (!(await acquire(session, lock, create))) return false;
    session.guardWrites(() => lock.held());
    // Work that is stuck, say in a program's own callback, is left behind. Without the lock it can write nothing.
    await untilStopped(work({ lock, closing: { signal: saving.signal } }), saving.signal, 0);
    return true;
  } finally {
    const options = { signal: unlocking.signal, urgent: true, retryUntil: Date.now() + GRACE.unlock };
    await lock.unlock(options).catch((error: unknown) => {
      const cause = unlocking.signal.aborted ? "the server didn't answer in time." : report.explain(error);
      report.warn("lock", undefined, `The lock was not released, and will expire by itself: ${cause}`);
    });
    saving.dispose();
    unlocking.dispose();
  }
}
