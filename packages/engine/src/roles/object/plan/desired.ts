import type { KubeObject } from "@keelson/cluster";
import { type Fields, UNKNOWN } from "@keelson/core";
import { completeManifest, declaredManifest } from "../desired-object";
import { secretsToMask } from "../../../manifests/masking";
import {
  type Rollout,
  changesData,
  computeRollout,
  configsReadBy,
  liveAnnotation,
} from "../../../features/config-digests/annotation";
import { type DesiredObject, makesChanges } from "../../../model/actions";
import { type Entry, updatedEntry } from "../../../model/entry";
import { identityKey } from "../../../model/identity";
import type { KeyedNode, NodeId, Properties } from "../../../model/nodes";
import { type PlanContext, entryFor, willChange } from "../../../pipeline/plan/context";
import { type ManagedObject, manage } from "../requests/managed-object";

/** An object or a patch that is being planned. */
export interface PlannedObject extends ManagedObject {
  readonly planning: PlanContext;
  /** Its entry, before anything has been decided. */
  readonly entry: Entry;
}

const NO_CONFIGS: DesiredObject["heldConfigs"] = {};

function fieldManagerFor(node: KeyedNode, { session: { owner }, inventory: { entries } }: PlanContext): string {
  if (node.options.fieldManager !== undefined) return node.options.fieldManager;
  if (node.body.role !== "patch") return owner.manager;
  const keys = [node.key, ...node.aliases.map((urn) => `patch:${identityKey(node.identity)}:${urn}`)];
  return keys.map((key) => entries.get(key)).find(Boolean)?.manager ?? owner.patchManager(node.urn);
}

/**
 * The rollout annotation. A config that `--target` leaves out counts as the program has it, not as it is live: a key
 * that someone has added is no change. If it has changes that this run doesn't deploy, they restart nothing yet.
 * @param live given the live object, a workload whose config stays as it is won't restart
 */
async function planRollout(
  planning: PlanContext,
  configs: NodeId[],
  recorded: Entry["rollout"],
  live: KubeObject | undefined,
): Promise<{ rollout: Rollout; heldConfigs: DesiredObject["heldConfigs"] }> {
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
  const settled = (digest: string): Entry["rollout"] => {
    if (recorded) return recorded.digest === digest ? recorded : undefined;
    return live && !changing ? { digest, annotation: liveAnnotation(live) } : undefined;
  };
  return { rollout: computeRollout(contents, planning.inventory.digest, settled), heldConfigs };
}

/** Works out what is to be sent for a node. */
export async function toPlannedObject(
  node: KeyedNode,
  planning: PlanContext,
  inputs: Properties,
  live?: KubeObject,
): Promise<PlannedObject> {
  const { session, inventory } = planning;
  const previous = inventory.entries.get(node.key);
  const manager = fieldManagerFor(node, planning);
  const manifest = declaredManifest(node, inputs);
  const configs = configsReadBy(node, manifest);
  const { rollout, heldConfigs } =
    configs.length > 0
      ? await planRollout(planning, configs, previous?.rollout, live)
      : { rollout: undefined, heldConfigs: NO_CONFIGS };
  const desired: DesiredObject = Object.assign(
    { node, manager, previous, rollout: rollout === UNKNOWN ? previous?.rollout : rollout, heldConfigs },
    completeManifest({ node, inputs, manifest }, rollout, { owner: session.owner, digest: inventory.digest }),
  );
  const secrets = secretsToMask(desired);
  const entry = updatedEntry(entryFor(planning, node), {
    // The earlier manager stays on record until its fields have been handed over.
    manager: previous?.manager ?? manager,
    rollout: desired.rollout,
    secrets: secrets.length > 0 ? secrets : previous?.secrets,
  });
  return Object.assign(manage(desired, planning), { planning, entry });
}

/** The same object, with some of what is wanted changed. */
export function withDesired(managed: PlannedObject, changes: Partial<DesiredObject>): PlannedObject {
  return { ...managed, ...changes, desired: { ...managed.desired, ...changes } };
}

/** Whether its namespace is created, or created anew, earlier in this plan. */
export async function namespaceIsNew({ planning, identity }: PlannedObject): Promise<boolean> {
  const namespace = planning.program.declared.namespace(identity);
  return (
    namespace !== undefined &&
    !planning.isDeployed(namespace.id) &&
    (await planning.action(namespace.id)).type === "create"
  );
}

/** Whether its CRD is created or changed earlier in this plan. */
export async function definitionChanges({ planning, identity }: PlannedObject): Promise<boolean> {
  const definition = planning.program.declared.definition(identity);
  return definition !== undefined && willChange(planning, definition.id);
}

/** Whether this run, in any stage, creates or changes its CRD. The server takes a moment to follow. */
export async function hasNewDefinition({ planning, identity }: PlannedObject): Promise<boolean> {
  const definition = planning.program.declared.definition(identity);
  return definition !== undefined && makesChanges(await planning.action(definition.id));
}
