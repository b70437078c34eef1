import type { KubeObject } from "@keelson/cluster";
import { getPath, groupKind as toGroupKind } from "@keelson/core";
import { memo } from "../../model/collections";
import type { Issue } from "../../model/errors";
import { PV, formatTitle } from "../../model/identity";
import type { ClusterReader } from "../../pipeline/check/context";
import { answered } from "../../refusals/answers";
import { type Deletion, uncheckedWarning } from "./deletions";

type OwnerReference = NonNullable<KubeObject["metadata"]["ownerReferences"]>[number];

/** Foresees what the cluster deletes along with the objects of a plan, by following owners upwards, whoever made them. */
export class Ancestry {
  private readonly byUid: Map<string | undefined, Deletion>;
  private readonly owners = new Map<string, Promise<KubeObject | undefined>>();

  /** The namespaces in which an owner could not be read. */
  readonly unseenIn = new Set<string | undefined>();

  readonly warnings: Issue[] = [];

  constructor(deletions: readonly Deletion[]) {
    this.byUid = new Map(deletions.map((deletion) => [deletion.target.live.metadata.uid, deletion]));
  }

  /** The deletions that take an object along. The list is empty if the object stays. */
  async cascadingDeletions(reader: ClusterReader, object: KubeObject): Promise<Deletion[]> {
    const claim = this.byUid.get(reclaimedWith(object) ?? "");
    return claim ? [claim] : ((await this.traceOwners(reader, object, [])) ?? []);
  }

  /**
   * Follows an object's owners to the deletions that take it along. Resolves to undefined if the object stays, as it
   * does while one owner is left.
   */
  private async traceOwners(
    reader: ClusterReader,
    object: KubeObject,
    trail: readonly string[],
  ): Promise<Deletion[] | undefined> {
    const { ownerReferences = [], namespace } = object.metadata;
    const fates = await Promise.all(
      ownerReferences.map(async (reference) => {
        const deletion = this.byUid.get(reference.uid);
        if (deletion) return deletion.orphans ? undefined : [deletion];
        // A claim that belongs to a pod is scratch space, which every rollout discards.
        if (trail.includes(reference.uid) || toGroupKind(reference) === "/Pod") return undefined;
        const owner = await this.read(reader, reference, namespace);
        // An owner that is gone, or can't be read, is not counted on to keep it.
        return owner?.metadata.uid === reference.uid ? this.traceOwners(reader, owner, [...trail, reference.uid]) : [];
      }),
    );
    return fates.length === 0 || fates.includes(undefined)
      ? undefined
      : [...new Set(fates.flatMap((fate) => fate ?? []))];
  }

  private read(
    reader: ClusterReader,
    reference: OwnerReference,
    namespace: string | undefined,
  ): Promise<KubeObject | undefined> {
    return memo(this.owners, reference.uid, () =>
      reader.read({ ...reference, namespace }).catch((error: unknown) => {
        if (!answered(error, 403, 503)) throw error;
        this.unseenIn.add(namespace);
        this.warnings.push(
          uncheckedWarning(
            `The owner ${formatTitle({ ...reference, namespace })} can't be read, so what this plan deletes along with it is not known.`,
          ),
        );
        return undefined;
      }),
    );
  }
}

/** The UID of the claim whose deletion deletes this volume. */
function reclaimedWith(object: KubeObject): string | undefined {
  const deletes = toGroupKind(object) === PV && getPath(object, ["spec", "persistentVolumeReclaimPolicy"]) === "Delete";
  return deletes ? (getPath(object, ["spec", "claimRef", "uid"]) as string | undefined) : undefined;
}
