import type { KubeObject, RequestOptions } from "@keelson/cluster";
import { answered, unless } from "../run/answers";
import { Refusal } from "../run/report";
import type { Session } from "../run/session";
import { KNOWN } from "../run/site";
import { STATE_LABEL } from "./document-store";
import { Lock } from "./lock";

/** After an interruption, saving and unlocking must together take under five seconds. */
const GRACE = 4_000;

export interface Hold {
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
      throw new Refusal(
        `The stack can't be locked: ${error.message}. Choose a namespace that you may write to with --state-namespace.`,
      );
    }
    if (!answered(error, 404)) throw error;
  }
  if (!create) return false;
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name, labels: { [STATE_LABEL]: "namespace" } } };
  await session.sites.home.cluster
    .create({ resource: KNOWN.namespaces }, namespace, { signal: session.signal })
    .catch(unless(409));
  await lock.acquire();
  return true;
}

/**
 * Runs `work` under the stack's lock. Without `create`, a missing state namespace means that there is no stack:
 * then nothing is done.
 */
export async function locked(
  session: Session,
  { create }: { create: boolean },
  work: (hold: Hold) => Promise<void>,
): Promise<void> {
  const lock = new Lock(session);
  if (!(await acquire(session, lock, create))) return;

  const cutOff = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const startGrace = (): void => {
    timer = setTimeout(() => cutOff.abort(new Refusal("The cluster didn't answer in time to save and unlock.")), GRACE);
  };
  if (session.signal.aborted) startGrace();
  else session.signal.addEventListener("abort", startGrace);
  const closing = { signal: cutOff.signal };
  try {
    await work({ lock, closing });
  } finally {
    await lock.release({ ...closing, retryUntil: Date.now() + GRACE }).catch((error: unknown) => {
      session.report.warn(`The lock was not released, and will expire by itself: ${session.report.explain(error)}`);
    });
    session.signal.removeEventListener("abort", startGrace);
    clearTimeout(timer);
  }
}
