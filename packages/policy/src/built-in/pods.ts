import { type Path, formatPath, getPath, isRecord } from "@keelson/core";
import { podTemplatePath } from "@keelson/schema";
import type { ResourceValidationArgs, ResourceValidationPolicy } from "../types";

/** The pod that an object describes. Paths are from the pod. An unknown value is neither right nor wrong yet. */
export interface Pod {
  kind: string;
  at(...path: Path): unknown;
  /** The paths of a list's items. */
  items(...path: Path): Path[];
  /** The paths of all containers, including init and ephemeral ones. */
  containers: Path[];
  isSecret(path: Path): boolean;
}

/** A field, and what is wrong with it. */
export type Flaw = [Path, string];

function findPod({ props, isSecret }: ResourceValidationArgs): (Pod & { root: Path }) | undefined {
  const { apiVersion, kind } = props as { apiVersion?: unknown; kind?: unknown };
  if (typeof apiVersion !== "string" || typeof kind !== "string") return undefined;
  const root = kind === "PodTemplate" ? ["template"] : podTemplatePath({ apiVersion, kind });
  if (!root || !isRecord(getPath(props, [...root, "spec"]))) return undefined;
  const at = (...path: Path): unknown => getPath(props, [...root, ...path]) ?? undefined;
  const items = (...path: Path): Path[] => {
    const list = at(...path);
    return Array.isArray(list) ? list.map((_, index) => [...path, index]) : [];
  };
  const containers = ["initContainers", "containers", "ephemeralContainers"].flatMap((list) => items("spec", list));
  return { kind, root, at, items, containers, isSecret: (path) => isSecret([...root, ...path]) };
}

/** A policy on every object that describes a pod. */
export function podPolicy(
  name: string,
  description: string,
  findFlaws: (pod: Pod) => Flaw[],
): ResourceValidationPolicy {
  return {
    name,
    description,
    validateResource(args, report) {
      const pod = findPod(args);
      if (!pod) return;
      for (const [path, flaw] of findFlaws(pod)) {
        const isUnknown = path.some((_, index) => typeof pod.at(...path.slice(0, index + 1)) === "symbol");
        const whole = [...pod.root, ...path];
        if (!isUnknown) report(`${formatPath(whole)} ${flaw}.`, whole);
      }
    },
  };
}

/** The flaws among some fields: those whose value fails a test. */
export function unless(pod: Pod, paths: readonly Path[], isAllowed: (value: unknown) => boolean, flaw: string): Flaw[] {
  return paths.filter((path) => !isAllowed(pod.at(...path))).map((path) => [path, flaw]);
}
