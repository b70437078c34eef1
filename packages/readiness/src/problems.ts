import { groupKind, plural } from "@keelson/data";
import { trueCondition } from "./conditions";
import type { Finding } from "./container-problems";
import { indexEvents, warningLines, type History } from "./events";
import { at, line, listAt, numberAt, textAt } from "./fields";
import { claimFindings, podFindings } from "./pod-problems";
import { revisionFinder, type Revision } from "./revision";
import { judgeReadiness } from "./rules";
import type { Observed, Problem, Surroundings } from "./types";

/** The server's refusal to create pods: a quota, an admission policy, a missing service account. */
function denials({ creator, pods }: Revision, history: History): Finding[] {
  const notices = history(creator);
  let refusal: string | undefined;
  if (creator.kind === "ReplicaSet" || creator.kind === "ReplicationController") {
    refusal = trueCondition(creator, "ReplicaFailure")?.message;
  } else {
    // The other controllers only write events, which outlive their cause: a pod created since proves it gone.
    const wanted = ["spec.replicas", "status.desiredNumberScheduled", "spec.parallelism"]
      .map((field) => numberAt(creator, field))
      .find((count) => count !== undefined);
    const denial = notices.findLast(({ reason }) => reason === "FailedCreate");
    const alive = pods.filter((pod) => textAt(pod, "status.phase") !== "Failed");
    const healed =
      alive.length >= (wanted ?? 1) ||
      pods.some(({ metadata }) => Date.parse(metadata.creationTimestamp ?? "") > (denial?.time ?? 0));
    refusal = healed ? undefined : denial?.message;
  }
  if (refusal === undefined) return [];
  const message = line("pods can't be created", refusal.replace(/^.*?pods "[^"]*" is forbidden: /, ""));
  // Each attempt has another generated pod name, so the earlier events would only repeat the last.
  return [{ severity: "healable", cause: message, message, events: warningLines(notices).slice(-1) }];
}

function workloadFindings(object: Observed, revision: Revision, around: Surroundings, history: History): Finding[] {
  // A pod that failed is replaced by its controller. Only the controller can say that it has given up.
  const gaveUp = object.kind === "Job" && judgeReadiness(object).state === "failed";
  const ofPod = (pod: Observed): Finding[] => {
    const findings = podFindings(pod, around.claims, history);
    if (textAt(pod, "status.phase") !== "Failed") return findings;
    return findings.map((finding) => ({ ...finding, severity: gaveUp ? "final" : "slow" }));
  };
  const blocked = (finding: Finding): Finding => ({
    ...finding,
    severity: finding.severity === "final" ? "healable" : finding.severity,
    cause: `blocking ${finding.cause}`,
    message: `${finding.message} (it runs an earlier revision and blocks the rollout until it is deleted)`,
  });
  const newestFirst = revision.pods.toSorted(
    ({ metadata: a }, { metadata: b }) =>
      (b.creationTimestamp ?? "").localeCompare(a.creationTimestamp ?? "") || a.name.localeCompare(b.name),
  );
  return [
    ...denials(revision, history),
    ...newestFirst.flatMap(ofPod),
    ...(revision.blocking ?? []).flatMap(ofPod).map(blocked),
  ];
}

/** When an object's spec was last written. An earlier warning is about another spec. */
export function lastChange(object: Observed): number {
  const writes = listAt(object, "metadata.managedFields").filter(
    (entry) => at(entry, "fieldsV1.f:spec") && !at(entry, "fieldsV1.f:status"),
  );
  return Math.max(0, ...writes.map((entry) => Date.parse(textAt(entry, "time") ?? "") || 0));
}

function collectFindings(object: Observed, around: Surroundings): Finding[] {
  const history = indexEvents(around.events);
  const findRevision = revisionFinder(object);
  if (findRevision) {
    const revision = findRevision(object, around);
    return revision ? workloadFindings(object, revision, around, history) : [];
  }
  if (groupKind(object) === "/PersistentVolumeClaim") return claimFindings(object, history);
  if (groupKind(object) === "/Pod") {
    const findings = podFindings(object, around.claims, history);
    const over = textAt(object, "status.phase") === "Failed";
    return over ? findings.map((finding) => ({ ...finding, severity: "final" })) : findings;
  }
  // Nothing is known about how this kind heals, so its warnings explain a wait and never shorten it.
  const events = warningLines(history(object).filter(({ time }) => time >= lastChange(object)));
  const message = events.at(-1);
  return message === undefined ? [] : [{ severity: "slow", cause: message, message, events }];
}

const gravity = { final: 0, healable: 1, slow: 2 };

/** Why an object is not ready, gravest first. A cause that several replicas share is given once. */
export function findProblems(object: Observed, surroundings: Surroundings): Problem[] {
  const byCause = new Map<string, { problem: Problem; others: number }>();
  const findings = collectFindings(object, surroundings).sort((a, b) => gravity[a.severity] - gravity[b.severity]);
  for (const { cause, ...problem } of findings) {
    const known = byCause.get(cause);
    if (!known) byCause.set(cause, { problem, others: 0 });
    else if (known.problem.message !== problem.message) known.others++;
  }
  return [...byCause.values()].map(({ problem, others }) =>
    others === 0 ? problem : { ...problem, message: `${problem.message} (and ${plural(others, "more pod")})` },
  );
}
