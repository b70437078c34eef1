import type { KubeObject, RequestOptions } from "@keelson/cluster";
import { answered } from "../../../refusals/answers";
import type { MetadataPatch } from "../../../features/shared-objects/annotations";
import type { ObjectName } from "../../../model/identity";
import type { ClusterConnection } from "../../../session/connection";

const MAX_ATTEMPTS = 20;

/** Patches an object's labels and annotations. `change` is asked again whenever another writer came in between. */
export async function patchMetadata(
  { connection, object, fieldManager }: { connection: ClusterConnection; object: ObjectName; fieldManager: string },
  change: (live: KubeObject) => MetadataPatch | undefined,
  request: RequestOptions & { dryRun?: boolean },
): Promise<KubeObject | undefined> {
  for (let attempt = 1; ; attempt++) {
    const [address, live] = [await connection.findAddress(object), await connection.read(object)];
    const metadata = live && change(live);
    if (!address || !metadata) return live;
    const patch = { metadata: { ...metadata, resourceVersion: live.metadata.resourceVersion } };
    try {
      return await connection.cluster.patch(address, patch, { ...request, fieldManager });
    } catch (error) {
      if (!answered(error, 404, 409) || attempt === MAX_ATTEMPTS) throw error;
    }
  }
}
