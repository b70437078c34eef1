import type { RequestOptions } from "@keelson/cluster";
import { groupBy } from "../../model/collections";
import type { OutputRead } from "../../model/contract";
import { HOME } from "../../model/identity";
import { shortHash } from "../../model/owner";
import { KNOWN } from "../../session/connection";
import type { Session } from "../../session/session";
import { FORMAT } from "../../state/document-store";
import type { InventoryFacts } from "../../state/inventory-format";
import { STATE_WRITER, toConfigMap } from "../../state/summary";

const byPlace = (reads: readonly OutputRead[]): Map<string, OutputRead[]> =>
  groupBy(
    reads.filter(({ cluster }) => cluster !== HOME),
    ({ cluster, source }) => `${cluster}/${source.split("/")[0]}`,
  );

/**
 * A stack looks for its readers in its own cluster. So a reader from another cluster leaves a copy of its reads in the
 * source's state namespace, and deletes that once it reads nothing there.
 */
export async function tellOtherClusters(
  before: readonly OutputRead[],
  after: readonly OutputRead[],
  { connections, owner, report }: Session,
  { contexts }: Pick<InventoryFacts, "contexts">,
  request: RequestOptions,
): Promise<void> {
  const wanted = byPlace(after);
  for (const [place, [sample]] of new Map([...byPlace(before), ...wanted])) {
    const { cluster, source } = sample!;
    const name = `${owner.stateName}-reads-${shortHash(await connections.homeIdentity())}`;
    const address = { resource: KNOWN.configMaps, namespace: source.split("/")[0], name };
    const reads = wanted.get(place)?.map((read) => ({ ...read, cluster: HOME }));
    try {
      const connection = await connections.reach(cluster, contexts[cluster]);
      if (!connection) throw new Error("No provider leads to its cluster.");
      const document =
        reads && toConfigMap(owner, "contract", { format: FORMAT, owner: owner.id, reads, uses: [] }, address);
      await (document
        ? connection.cluster.apply(address, document, { ...request, ...STATE_WRITER })
        : connection.cluster.delete(address, request));
    } catch (error) {
      request.signal?.throwIfAborted();
      report.warn(
        "readers",
        undefined,
        `${source}, in another cluster, can't be told that this stack ${reads ? "reads" : "no longer reads"} it: ${report.explain(error)}`,
        `\nThat takes the ConfigMap ${address.namespace}/${name} there.`,
      );
    }
  }
}
