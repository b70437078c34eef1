import type { KubeObject } from "@keelson/cluster";
import {
  type Path,
  type Redactor,
  type SecretPath,
  computedTokens,
  getField,
  getPath,
  replaceSecrets,
  sameData,
  secretTexts,
  toSecretPath,
} from "@keelson/core";
import { podTemplatePath } from "@keelson/schema";
import { pathBeside } from "./ignored";

/** The object that a pod belongs to, and where its secrets are now. */
export interface PodOrigin {
  workload: KubeObject | undefined;
  secrets: readonly SecretPath[];
}

const COPIED: SecretPath[] = [["spec"], ["metadata", "annotations"], ["metadata", "labels"]];
const FREE_TEXT = ["command", "args", "lifecycle", "livenessProbe", "readinessProbe", "startupProbe"];

/** The places of a pod that take any text. */
function freeTextPaths(pod: KubeObject): Path[] {
  const items = (path: Path): Path[] => ((getPath(pod, path) ?? []) as unknown[]).map((_, index) => [...path, index]);
  const containers = ["containers", "initContainers", "ephemeralContainers"].flatMap((list) => items(["spec", list]));
  return [
    ...Object.keys(pod.metadata.annotations ?? {}).map((key) => ["metadata", "annotations", key]),
    ...containers.flatMap((container) => [
      ...FREE_TEXT.map((field) => [...container, field]),
      ...items([...container, "env"]).map((variable) => [...variable, "value"]),
    ]),
  ].filter((path) => getPath(pod, path) !== undefined);
}

/**
 * Where a pod has secrets. `copied` are the secrets of its workload's template. `unexplained` is the text that the
 * template doesn't have: it comes from an earlier template, an operator or a webhook, and nothing says that it is plain.
 */
function findPodSecrets(
  pod: KubeObject,
  { workload, secrets }: PodOrigin,
): Record<"copied" | "unexplained", SecretPath[]> {
  const at = workload && podTemplatePath(workload);
  const template = at && getPath(workload, at);
  const copied = secrets.flatMap((path) => {
    if (!at?.every((step, index) => index >= path.length || path[index] === step)) return [];
    return path.length > at.length ? [path.slice(at.length)] : COPIED;
  });
  const differs = (path: Path): boolean => {
    const there = pathBeside(pod, path, template);
    return !there || !sameData(getPath(pod, path), there.reduce(getField, template));
  };
  return {
    copied,
    unexplained: freeTextPaths(pod).flatMap((path) => (differs(path) ? [toSecretPath(pod, path)] : [])),
  };
}

/** Makes a pod's secrets known, for its log, events and status. Returns where they are in its manifest. */
export function notePodSecrets(pod: KubeObject, origin: PodOrigin, redactor: Redactor): SecretPath[] {
  const { copied, unexplained } = findPodSecrets(pod, origin);
  redactor.addSecrets({ value: pod, secrets: copied });
  // Masking every `info` or `8080` that a sidecar is given would garble the log.
  replaceSecrets(pod, unexplained, (part) => {
    const tokens = computedTokens(secretTexts(part).join(" "), []);
    redactor.add([tokens, computedTokens(tokens.join(" ").replace(/[:=@/?&]/g, " "), [])]);
  });
  return [...copied, ...unexplained];
}
