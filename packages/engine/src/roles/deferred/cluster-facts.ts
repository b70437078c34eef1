import { whoAmI } from "@keelson/cluster";
import type { ClusterFacts, LiveObject } from "@keelson/core";
import { type ClusterConnection, addressIn } from "../../session/connection";
import { STATE_OF_LABEL } from "../../state/state-secrets";

/** What a chart or a file may ask of its cluster. */
export function clusterFacts({ cluster }: ClusterConnection, signal: AbortSignal): ClusterFacts {
  return {
    version: () => cluster.discovery.gitVersion(),
    kinds: async () => [...(await cluster.discovery.all()).resources],
    async read({ apiVersion, kind, namespace, name, labelSelector }) {
      const resource = await cluster.discovery.find(apiVersion, kind);
      if (!resource) return [];
      const address = addressIn(resource, { namespace, name: name ?? "" });
      const found = name
        ? [await cluster.get(address, { signal })]
        : await cluster.list({ resource, namespace: address.namespace, labelSelector }, { signal });
      // The state and the lock change with every run, which a chart that lists them would take for a reason to upgrade.
      return found.flatMap((object) =>
        object && !object.metadata.labels?.[STATE_OF_LABEL] ? [{ ...object, apiVersion, kind } as LiveObject] : [],
      );
    },
    user: () => whoAmI(cluster, { signal }),
  };
}
