import type { KubeObject } from "@keelson/cluster";
import type { Fields } from "@keelson/core";
import type { NodeId } from "../../model/nodes";
import type { PlanContext } from "../../pipeline/plan/context";
import { type HeldConfigs, type Rollout, changesData, computeRollout, liveAnnotation } from "./annotation";
import type { RecordedRollout } from "./entry";

export const NO_CONFIGS: HeldConfigs = {};

/**
 * The rollout annotation. A config that `--target` leaves out counts as the program has it, not as it is live: a key
 * that someone has added is no change. If it has changes that this run doesn't deploy, they restart nothing yet.
 * @param key the key of the workload's entry
 * @param live given the live object, a workload whose config stays as it is won't restart
 */
export async function planRollout(
  planning: PlanContext,
  key: string,
  configs: NodeId[],
  recorded: RecordedRollout,
  live: KubeObject | undefined,
): Promise<{ rollout: Rollout; heldConfigs: HeldConfigs }> {
  const actions = await Promise.all(configs.map((id) => planning.action(id)));
  const heldConfigs: Record<NodeId, Fields> = {};
  const contents: Fields[] = [];
  let behind = false;
  for (const [index, id] of configs.entries()) {
    const whole = planning.isLeftOut(id) ? await planning.untargetedAction(id) : undefined;
    if (planning.isLeftOut(id) && (!whole || changesData(whole))) behind = true;
    else if (whole?.desired) heldConfigs[id] = whole.desired.manifest;
    contents.push(heldConfigs[id] ?? actions[index]?.desired?.manifest ?? (await planning.state(id)).value);
  }
  const changing = actions.some(changesData);
  if (behind && !changing && recorded) return { rollout: recorded, heldConfigs: "keep" };
  const settled = (digest: string): RecordedRollout => {
    if (recorded) return recorded.digest === digest ? recorded : undefined;
    return live && !changing ? { digest, annotation: liveAnnotation(live) } : undefined;
  };
  return { rollout: computeRollout(contents, planning.inventory.digestFor(key), settled), heldConfigs };
}
