import { warningLines, type Notice } from "./events";
import { at, line, listAt, numberAt, textAt } from "./fields";
import type { Observed, Problem } from "./types";

/** A problem before it is put down to a pod. Equal causes on several replicas are reported once. */
export interface Finding extends Problem {
  cause: string;
}

type Diagnosis = Pick<Problem, "severity"> & { cause: string; detail?: string | undefined; previousLog?: boolean };

/** The kubelet's reasons for not starting a container. Any other reason, like `ContainerCreating`, is no problem. */
const waitingReasons = new Map<string, Problem["severity"]>([
  ["InvalidImageName", "final"],
  ["ErrImagePull", "healable"],
  ["ImagePullBackOff", "healable"],
  ["ErrImageNeverPull", "healable"],
  ["ImageInspectError", "healable"],
  ["RegistryUnavailable", "healable"],
  ["SignatureValidationFailed", "healable"],
  ["CreateContainerConfigError", "healable"],
  ["CreateContainerError", "healable"],
  ["RunContainerError", "healable"],
  ["PreCreateHookError", "healable"],
  ["PreStartHookError", "healable"],
  ["PostStartHookError", "healable"],
]);

function describeExit(terminated: unknown): string {
  const reason = textAt(terminated, "reason");
  const why = reason === "OOMKilled" ? "OOMKilled: out of memory" : reason;
  return `exit code ${numberAt(terminated, "exitCode") ?? "unknown"}${why ? ` (${why})` : ""}`;
}

function diagnose(
  status: unknown,
  spec: unknown,
  restartPolicy: string,
  notices: Notice[],
  isInit: boolean,
): Diagnosis | undefined {
  const last = at(status, "lastState.terminated");
  const reason = textAt(status, "state.waiting.reason") ?? "";
  if (reason === "CrashLoopBackOff") {
    const cause = last ? `CrashLoopBackOff, ${describeExit(last)}` : reason;
    return { severity: "healable", cause, detail: textAt(last, "message"), previousLog: true };
  }

  const message = textAt(status, "state.waiting.message");
  if (reason === "CreateContainerConfigError" && /has runAsNonRoot|breaks non-root policy/.test(message ?? "")) {
    const detail = `${message!.replace(/ \(pod: .*/, "")}. Set runAsUser, or a pattern's user, to an ID other than 0`;
    return { severity: "final", cause: reason, detail };
  }

  const severity = waitingReasons.get(reason);
  if (severity) {
    const image = textAt(spec, "image");
    // After `kubectl set image` on a pod, the status speaks of the old image for a moment.
    if (severity === "final" && (textAt(status, "image") ?? image) !== image) return undefined;
    const cause = /Image|Registry|Signature/.test(reason) ? `${reason} for image ${image}` : reason;
    return { severity, cause, detail: message };
  }

  const ended = at(status, "state.terminated");
  if (ended) {
    if (numberAt(ended, "exitCode") === 0 && restartPolicy !== "Always") return undefined;
    const cause = `ended with ${describeExit(ended)}`;
    return { severity: "healable", cause, detail: textAt(ended, "message"), previousLog: false };
  }

  if (!at(status, "state.running") || at(status, "ready") === true) return undefined;
  // A program that is slow to start fails its probes too, so these get the whole timeout.
  const probe = notices.findLast((notice) => notice.reason === "Unhealthy");
  if (probe) return { severity: "slow", cause: "running but not ready", detail: probe.message, previousLog: false };
  if (last) return { severity: "slow", cause: `restarted after ${describeExit(last)}`, previousLog: true };
  const isMeantToEnd = isInit && textAt(spec, "restartPolicy") !== "Always";
  return isMeantToEnd ? { severity: "slow", cause: "still running", previousLog: false } : undefined;
}

/** What is wrong with each of a pod's containers, init containers first. */
export function containerFindings(pod: Observed, notices: Notice[]): Finding[] {
  const podPolicy = textAt(pod, "spec.restartPolicy") ?? "Always";
  const groups = [
    { noun: "init container", specs: "spec.initContainers", statuses: "status.initContainerStatuses", policy: "Never" },
    { noun: "container", specs: "spec.containers", statuses: "status.containerStatuses", policy: podPolicy },
  ];
  return groups.flatMap(({ noun, specs, statuses, policy }) =>
    listAt(pod, statuses).flatMap((status): Finding[] => {
      const container = textAt(status, "name") ?? "";
      const spec = listAt(pod, specs).find((entry) => textAt(entry, "name") === container);
      const own = notices.filter((notice) => (notice.container ?? container) === container);
      const found = diagnose(status, spec, policy, own, noun === "init container");
      if (!found) return [];
      const { severity, cause, detail, previousLog: previous } = found;
      return [
        {
          severity,
          cause: line(container, cause),
          message: line(`pod ${pod.metadata.name}, ${noun} ${container}`, cause, detail),
          events: warningLines(own),
          ...(previous === undefined ? {} : { log: { pod: pod.metadata.name, container, previous } }),
        },
      ];
    }),
  );
}
