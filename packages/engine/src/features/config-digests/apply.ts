import type { KubeObject } from "@keelson/cluster";
import type { Fields } from "@keelson/core";
import type { NodeId } from "../../model/nodes";
import { type ApplyContext, outcomeProperties } from "../../pipeline/apply/context";
import type { DesiredObject } from "../../roles/object/types";
import { type Rollout, computeRollout, configsReadBy } from "./annotation";

/** The rollout annotation of a workload, now that its configs have been applied. */
export async function finalRollout(
  { node, rollout, heldConfigs }: DesiredObject,
  manifest: KubeObject,
  work: ApplyContext,
): Promise<Rollout> {
  if (heldConfigs === "keep") return rollout;
  const content = async (id: NodeId): Promise<Fields> => {
    const outcome = await work.outcome(id);
    return heldConfigs[id] ?? (outcome.record ?? (await outcomeProperties(outcome))).value;
  };
  const contents = await Promise.all(configsReadBy(node, manifest).map(content));
  return computeRollout(contents, work.digest, (digest) => (rollout?.digest === digest ? rollout : undefined));
}
