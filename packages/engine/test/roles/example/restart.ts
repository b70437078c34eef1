import type { KeyedNode } from "../../../src/model/nodes";
import { NO_PROPERTIES } from "../../../src/model/nodes";
import { makeStep } from "../../../src/model/steps";
import { entryFor } from "../../../src/pipeline/plan/context";
import type { Role } from "../../../src/pipeline/role";

/** Restarts a Deployment whenever the argument `trigger` changes. */
export const restartRole: Role = {
  decidingValues: ({ deployment }) => deployment,
  resolve: ({ placement: { cluster, namespace } }, { deployment }) => ({
    identity: { cluster, apiVersion: "apps/v1", kind: "Deployment", namespace, name: String(deployment) },
  }),
  key: ({ urn }) => `restart:${urn}`,

  async plan(node: KeyedNode, planning) {
    const entry = entryFor(planning, node);
    const isDue = entry.declared !== planning.inventory.digest((await planning.inputs(node)).value);
    return { type: "restart", node, entry, steps: [makeStep(isDue ? "update" : "same", node, { note: "restart" })] };
  },

  async apply({ node, steps }, work) {
    const inputs = await work.inputs();
    const declared = work.digest(inputs.value);
    if (steps[0]?.op === "update") {
      const connection = work.session.connections.get(node.connectionKey);
      const address = await connection.findAddress(node.identity!);
      const patch = { spec: { template: { metadata: { annotations: { "keelson/restart": declared } } } } };
      await work.write((request) => connection.cluster.patch(address!, patch, request));
    }
    return { properties: NO_PROPERTIES, entry: { declared }, record: inputs };
  },
};
