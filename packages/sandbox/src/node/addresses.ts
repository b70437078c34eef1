import type { ApiResource, Cluster, KubeObject } from "@keelson/cluster";
import { addressPool, control, heldPending, KINDS } from "./api";

interface Exposed extends KubeObject {
  spec?: { type?: string };
  status?: { loadBalancer?: { ingress?: unknown[] } };
}

/** Gives each LoadBalancer Service and each Ingress an address. Nothing answers there. */
export async function assignAddresses(cluster: Cluster): Promise<void> {
  const nextAddress = addressPool("198.19");
  const assign = (resource: ApiResource, wantsOne: (object: Exposed) => boolean): Promise<void> =>
    control<Exposed>(cluster, resource, async (object) => {
      if (!wantsOne(object) || heldPending(object) || object.status?.loadBalancer?.ingress?.length) return;
      const { name, namespace, resourceVersion } = object.metadata;
      const patch = { metadata: { resourceVersion }, status: { loadBalancer: { ingress: [{ ip: nextAddress() }] } } };
      await cluster.patch({ resource, namespace, name }, patch, { subresource: "status", fieldManager: "sandbox" });
    });
  await Promise.all([
    assign(KINDS.Service, ({ spec }) => spec?.type === "LoadBalancer"),
    assign(KINDS.Ingress, () => true),
  ]);
}
