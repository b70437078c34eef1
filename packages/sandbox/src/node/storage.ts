import type { Cluster, KubeObject } from "@keelson/cluster";
import { ANNOTATION_PREFIX, control, heldPending, KINDS } from "./api";

interface Claim extends KubeObject {
  spec: {
    accessModes: string[];
    resources: { requests: { storage: string } };
    storageClassName?: string;
    volumeMode?: string;
    volumeName?: string;
  };
  status?: { phase?: string; capacity?: { storage?: string } };
}

interface Volume extends KubeObject {
  spec: { persistentVolumeReclaimPolicy?: string };
  status?: { phase?: string };
}

const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
const OWNER = { fieldManager: "sandbox" };

/** Provisions, grows and deletes volumes, in place of whichever driver a StorageClass names. */
export async function provideStorage(cluster: Cluster): Promise<void> {
  const standard = {
    apiVersion: KINDS.StorageClass.apiVersion,
    kind: "StorageClass",
    metadata: { name: "standard", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
    provisioner: `${ANNOTATION_PREFIX}volumes`,
    allowVolumeExpansion: true,
  };
  await Promise.all([
    cluster.create({ resource: KINDS.StorageClass }, standard, OWNER),
    control<Claim>(cluster, KINDS.PersistentVolumeClaim, (claim) =>
      (claim.spec.volumeName ? grow : provision)(cluster, claim),
    ),
    control<Volume>(cluster, KINDS.PersistentVolume, (volume) => reclaim(cluster, volume)),
  ]);
}

async function provision(cluster: Cluster, claim: Claim): Promise<void> {
  const { name, namespace, uid, annotations, deletionTimestamp } = claim.metadata;
  // The real controller sets this annotation when it is time: at once, or when the first consumer has been scheduled.
  const provisioner = annotations?.["volume.kubernetes.io/storage-provisioner"];
  const { accessModes, resources, storageClassName, volumeMode } = claim.spec;
  if (!provisioner || !storageClassName || deletionTimestamp || heldPending(claim)) return;
  const storageClass = await cluster.get({ resource: KINDS.StorageClass, name: storageClassName });
  const volume = {
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { name: `pvc-${uid}`, annotations: { [PROVISIONED_BY]: provisioner } },
    spec: {
      accessModes,
      storageClassName,
      volumeMode,
      capacity: { storage: resources.requests.storage },
      claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", name, namespace, uid },
      persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy ?? "Delete",
      csi: { driver: "sandbox.keelson", volumeHandle: uid },
    },
  };
  await cluster.create({ resource: KINDS.PersistentVolume }, volume, OWNER);
}

async function grow(cluster: Cluster, { metadata, spec, status }: Claim): Promise<void> {
  const { name, namespace, uid, resourceVersion } = metadata;
  const { storage } = spec.resources.requests;
  if (spec.volumeName !== `pvc-${uid}` || status?.phase !== "Bound" || status.capacity?.storage === storage) return;
  await cluster.patch(
    { resource: KINDS.PersistentVolume, name: spec.volumeName },
    { spec: { capacity: { storage } } },
    OWNER,
  );
  const patch = { metadata: { resourceVersion }, status: { capacity: { storage } } };
  await cluster.patch({ resource: KINDS.PersistentVolumeClaim, namespace, name }, patch, {
    ...OWNER,
    subresource: "status",
  });
}

async function reclaim(cluster: Cluster, { metadata, spec, status }: Volume): Promise<void> {
  const { name, resourceVersion, annotations, deletionTimestamp } = metadata;
  if (status?.phase !== "Released" || spec.persistentVolumeReclaimPolicy !== "Delete") return;
  if (!annotations?.[PROVISIONED_BY] || deletionTimestamp) return;
  await cluster.delete({ resource: KINDS.PersistentVolume, name }, { preconditions: { resourceVersion } });
}
