import { formatPath } from "@keelson/data";
import { dig, isObject } from "../json";
import { finding } from "../validate/finding";
import { podPath, type Program, type Rule } from "./program";

const selectorPaths = new Map([
  ["/Service", ["spec", "selector"]],
  ["policy/PodDisruptionBudget", ["spec", "selector", "matchLabels"]],
  ["networking.k8s.io/NetworkPolicy", ["spec", "podSelector", "matchLabels"]],
]);

/** Matches the labels that controllers add to pods, and that no template has. */
const addedLabel = /^((batch|apps|statefulset)\.kubernetes\.io\/|job-name$|pod-template-hash$|controller-)/;

function declaredLabels(program: Program, selector: unknown): [string, string][] {
  if (!isObject(selector) || program.isUnknown(selector)) return [];
  return Object.entries(selector).filter(
    (label): label is [string, string] =>
      typeof label[1] === "string" && !program.isUnknown(label[1]) && !addedLabel.test(label[0]),
  );
}

/** Finds a selector that matches none of the program's pods. */
export function selectorsMatch(program: Program): Rule {
  const podsByLabel = new Map<string, Set<number>>();
  const uncertainNamespaces = new Set<string>();
  for (const member of program.members) {
    const path = podPath(member);
    if (!path) continue;
    const labels = dig(member.object, ...path, "metadata", "labels");
    const entries = Object.entries(isObject(labels) ? labels : {});
    if (
      program.unknownAt(member.object, ...path, "metadata", "labels") ||
      entries.some(([, v]) => program.isUnknown(v))
    ) {
      uncertainNamespaces.add(member.namespace);
      continue;
    }
    for (const [key, value] of entries) {
      const label = `${member.namespace} ${key}=${String(value)}`;
      podsByLabel.set(label, (podsByLabel.get(label) ?? new Set<number>()).add(member.index));
    }
  }

  const verdicts = new Map<string, boolean>();
  function matchesAny(labels: string[]): boolean {
    const key = labels.join(",");
    if (!verdicts.has(key)) {
      // Starting from the rarest label keeps the whole check linear.
      const [rarest, ...others] = labels
        .map((label) => podsByLabel.get(label) ?? new Set())
        .sort((a, b) => a.size - b.size);
      const matches = [...rarest!].some((pod) => others.every((pods) => pods.has(pod)));
      verdicts.set(key, matches);
    }
    return verdicts.get(key)!;
  }

  return function* ({ object, type, namespace }) {
    const path = selectorPaths.get(type);
    if (!path || uncertainNamespaces.has(namespace)) return;
    const labels = declaredLabels(program, dig(object, ...path)).map(([key, value]) => `${key}=${value}`);
    if (labels.length === 0 || matchesAny(labels.map((label) => `${namespace} ${label}`))) return;
    yield finding("warning", path, `(${labels.join(",")}) matches no pod that is declared here in its namespace.`);
  };
}

/** Finds a workload whose selector misses its own pods, which the server refuses. */
export function workloadsSelectTheirPods(program: Program): Rule {
  return function* (member) {
    if (!member.type.startsWith("apps/") || !podPath(member)) return;
    const labelsPath = ["spec", "template", "metadata", "labels"];
    const selectorPath = ["spec", "selector", "matchLabels"];
    if (!dig(member.object, "spec", "template")) return;
    for (const [key, value] of declaredLabels(program, dig(member.object, ...selectorPath))) {
      if (program.unknownAt(member.object, ...labelsPath, key) || dig(member.object, ...labelsPath, key) === value)
        continue;
      const predicate = `matches nothing in ${formatPath(labelsPath)}. A workload must select its own pods.`;
      yield finding("warning", [...selectorPath, key], predicate);
    }
  };
}
