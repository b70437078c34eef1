import type { KubeObject } from "@keelson/cluster";
import { errorMessage } from "@keelson/core";
import type { Reconcile } from "@keelson/program";
import {
  Owner,
  RECONCILE_LABEL,
  SHARD_LABEL,
  STATE_LABEL,
  STATE_OWNER_ANNOTATION,
  type Skip,
  canonical,
  decodeSummary,
  shortHash,
  skipFor,
} from "../../engine/src/controlling";
import type { Subject } from "./events";
import type { Scope } from "./scope";

// The controller finds stacks by their summaries, and so needs no right to any Secret of its own.

/** What the controller keeps of a stack's summary. */
export type Listing = {
  owner: Owner;
  /** The summary's ConfigMap. */
  subject: Subject;
  /** Changes with anything but the time of the last write. */
  digest: string;
} & ({ reconcile: Reconcile; objects: number } | { reconcile?: undefined; skip: Skip });

export const summarySelector = ({ shard }: Scope): string =>
  `${STATE_LABEL}=summary,${RECONCILE_LABEL},${shard ? `${SHARD_LABEL}=${shard}` : `!${SHARD_LABEL}`}`;

/** The stack that a ConfigMap is the summary of. Its name and place must fit, or it could speak for another namespace's stack. */
function findOwner({ metadata: { annotations, name, namespace } }: KubeObject): Owner | undefined {
  try {
    const owner = Owner.parse(annotations?.[STATE_OWNER_ANNOTATION] ?? "");
    return owner.stateNamespace === namespace && owner.stateName === name ? owner : undefined;
  } catch {
    return undefined;
  }
}

/** Returns undefined for a ConfigMap that only has the labels of a summary, such as a copy. */
export function toListing(configMap: KubeObject): Listing | undefined {
  const owner = findOwner(configMap);
  if (!owner) return undefined;
  const { name, namespace, uid } = configMap.metadata;
  const subject = { apiVersion: "v1", kind: "ConfigMap", namespace, name, uid };
  try {
    const { updated: _, ...summary } = decodeSummary(configMap);
    const { reconcile, objectCount: objects } = summary;
    return reconcile && { owner, subject, digest: shortHash(canonical(summary)), reconcile, objects };
  } catch (error) {
    const skip = skipFor(error, errorMessage(error));
    return { owner, subject, digest: skip.reason, skip };
  }
}
