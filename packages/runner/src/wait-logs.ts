import type { KubeObject } from "@keelson/cluster";
import { errorMessage } from "@keelson/core";
import { type Invocation, formatTitle } from "@keelson/engine";
import { readLogs } from "@keelson/pods";
import { maskWith } from "./launch-failure";
import type { RunListener } from "./request";

/** The kinds whose pods start as soon as the object is written. */
const WITH_PODS = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "Pod"];

/** When the object was last written to by more than its controller, by the server's clock. */
const writtenAt = ({ metadata }: KubeObject): string =>
  (metadata.managedFields ?? [])
    .flatMap(({ subresource, time }) => (subresource || !time ? [] : time))
    .sort()
    .at(-1) ?? "";

/** For `up --logs`: passes on the logs of the Jobs and the new pods that a run waits for. */
export function followLogs(
  { redactor, options }: Invocation,
  { onEvent, onPodLog, signal }: RunListener,
): NonNullable<Invocation["onWait"]> {
  const mask = maskWith(redactor!, options.showSecrets);
  const say = (message: string): void => onEvent?.({ type: "message", severity: "info", message: mask(message) });
  return (waited) => {
    const { object } = waited;
    if (!WITH_PODS.includes(object.kind)) return async () => {};
    const [done, cut] = [new AbortController(), new AbortController()];
    const reading = readLogs([waited], {
      signal: cut.signal,
      followUntil: done.signal,
      includes: ({ metadata: { creationTimestamp = "", ownerReferences } }) =>
        object.kind === "Job"
          ? ownerReferences?.[0]?.uid === object.metadata.uid
          : object.kind === "Pod" || creationTimestamp >= writtenAt(object),
      onLine: ({ source, text }) => onPodLog?.({ source, text }),
      onFailure: say,
    }).catch(
      (error: unknown) =>
        cut.signal.aborted ||
        say(`No logs of ${formatTitle({ ...object, ...object.metadata })}: ${errorMessage(error)}`),
    );
    return async () => {
      done.abort();
      // The last lines must not hold the run up.
      const timer = setTimeout(() => cut.abort(), signal?.aborted ? 0 : 3_000);
      await reading;
      clearTimeout(timer);
    };
  };
}
