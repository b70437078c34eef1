import type { KubeObject } from "@keelson/cluster";
import { type Fields, UNKNOWN, containsUnknown, getPath, groupKind as toGroupKind } from "@keelson/core";
import { findReferences } from "@keelson/schema";
import { withValue } from "../../manifests/edits";
import type { Digest } from "../../model/digest";
import type { Step } from "../../model/events";
import type { Identity } from "../../model/identity";
import type { NodeId, ResolvedNode } from "../../model/nodes";
import type { RecordedRollout } from "./entry";

export const ROLLOUT_ANNOTATION = "keelson/config-digest";

const ANNOTATION_PATH = ["spec", "template", "metadata", "annotations", ROLLOUT_ANNOTATION];

/** A ConfigMap or Secret whose changes restart a workload's pods. */
interface ConfigReference {
  id: NodeId;
  identity: Identity;
}

declare module "../../model/nodes" {
  interface ResolvedNode {
    readonly configs?: readonly ConfigReference[];
  }
}

/** By node: what stands for the configs that this run leaves out. With `keep`, the rollout holds whatever they become. */
export type HeldConfigs = Readonly<Record<NodeId, Fields>> | "keep";

export type Rollout = RecordedRollout | typeof UNKNOWN;

/** Whether the plan of a ConfigMap or Secret changes what its readers get. */
export function changesData({ steps }: { steps: readonly Step[] }): boolean {
  return steps.some(
    ({ op, patch }) =>
      op !== "same" && (op !== "update" || patch.some(({ path }) => /^\/(data|binaryData)/.test(path))),
  );
}

/** The configs that a workload both reads through an Output and names in its pod template. */
export function configsReadBy({ configs = [] }: ResolvedNode, manifest: KubeObject): NodeId[] {
  const references = configs.length > 0 ? findReferences(manifest, manifest) : [];
  return configs
    .filter(({ identity }) =>
      references.some(({ groupKind, name }) => groupKind === toGroupKind(identity) && name === identity.name),
    )
    .map(({ id }) => id);
}

/**
 * The annotation that restarts a workload when its config changes.
 * @param configs the ConfigMaps and Secrets, as declared
 * @param settled what stands for this content already, if anything does
 */
export function computeRollout(
  configs: readonly Fields[],
  hash: Digest,
  settled: (digest: string) => RecordedRollout,
): Rollout {
  if (configs.length === 0) return undefined;
  const content = configs.map(({ data, binaryData }) => [data, binaryData]);
  if (containsUnknown(content)) return UNKNOWN;
  const digest = content.length === 1 ? hash(content) : hash(content.map(hash).sort());
  return settled(digest) ?? { digest, annotation: digest };
}

export function liveAnnotation(live: KubeObject): string | undefined {
  return getPath(live, ANNOTATION_PATH) as string | undefined;
}

export function withRollout(manifest: KubeObject, rollout: Rollout): KubeObject {
  const annotation = rollout === UNKNOWN ? UNKNOWN : rollout?.annotation;
  return annotation === undefined ? manifest : withValue(manifest, ANNOTATION_PATH, annotation);
}
