import type { KubeObject } from "@keelson/cluster";
import { type ObjectBody, UNKNOWN } from "@keelson/core";
import { configsReadBy } from "../../../features/config-digests/annotation";
import { NO_CONFIGS, planRollout } from "../../../features/config-digests/plan";
import type { Drift } from "../../../manifests/diff";
import { secretsToMask } from "../../../manifests/masking";
import { makesChanges } from "../../../model/actions";
import { updatedEntry } from "../../../model/entry";
import { identityKey } from "../../../model/identity";
import { type KeyedNode, type Properties, ownsObject } from "../../../model/nodes";
import { type PlanContext, entryFor, willChange } from "../../../pipeline/plan/context";
import { completeManifest, declaredManifest } from "../desired-object";
import type { ObjectEntry } from "../entry";
import { type ManagedObject, manage } from "../requests/managed-object";
import type { DesiredObject } from "../types";

/** An object or a patch that is being planned. */
export interface PlannedObject extends ManagedObject {
  readonly planning: PlanContext;
  /** The object's entry, before anything has been decided. */
  readonly entry: ObjectEntry;
}

function fieldManagerFor(node: KeyedNode, { session: { owner }, inventory: { entries } }: PlanContext): string {
  if (node.options.fieldManager !== undefined) return node.options.fieldManager;
  if (ownsObject(node)) return owner.manager;
  const keys = [node.key, ...node.aliases.map((urn) => `patch:${identityKey(node.identity)}:${urn}`)];
  return (
    keys.map((key): ObjectEntry | undefined => entries.get(key)).find(Boolean)?.manager ?? owner.patchManager(node.urn)
  );
}

/** A node's entry, with the fields that follow from its declaration. */
export function objectEntryFor(planning: PlanContext, node: KeyedNode): ObjectEntry {
  const { shared, generated, crdsOf } = node.body.role === "object" ? node.body : ({} as Partial<ObjectBody>);
  return entryFor<ObjectEntry>(planning, node, {
    shared: shared || undefined,
    generated: node.generated && generated,
    data: crdsOf && { crdsOf },
    recreating: undefined,
  });
}

/** Works out what is to be sent for a node. */
export async function toPlannedObject(
  node: KeyedNode,
  planning: PlanContext,
  inputs: Properties,
  live?: KubeObject,
): Promise<PlannedObject> {
  const { session, inventory } = planning;
  const previous: ObjectEntry | undefined = inventory.entries.get(node.key);
  const manager = fieldManagerFor(node, planning);
  const manifest = declaredManifest(node, inputs);
  const configs = configsReadBy(node, manifest);
  const { rollout, heldConfigs } =
    configs.length > 0
      ? await planRollout(planning, node.key, configs, previous?.rollout, live)
      : { rollout: undefined, heldConfigs: NO_CONFIGS };
  const labelling = { owner: session.owner, digest: inventory.digestFor(node.key) };
  const whole = completeManifest({ node, inputs, manifest }, rollout, labelling);
  // An object that is written out in full takes less time and memory than one that is put together.
  const desired: DesiredObject = {
    node,
    manager,
    previous,
    rollout: rollout === UNKNOWN ? previous?.rollout : rollout,
    heldConfigs,
    inputs,
    manifest: whole.manifest,
    secrets: whole.secrets,
    digest: whole.digest,
  };
  const secrets = secretsToMask(desired);
  const entry = updatedEntry(objectEntryFor(planning, node), {
    // The earlier manager stays on record until its fields have been handed over.
    manager: previous?.manager ?? manager,
    rollout: desired.rollout,
    secrets: secrets.length > 0 ? secrets : previous?.secrets,
  });
  return Object.assign(manage(desired, planning), { planning, entry });
}

/** Copies a planned object, with some of its desired fields changed. */
export function withDesired(managed: PlannedObject, changes: Partial<DesiredObject>): PlannedObject {
  return { ...managed, ...changes, desired: { ...managed.desired, ...changes } };
}

/** Whether an object's namespace is created, or created anew, earlier in this plan. */
export async function namespaceIsNew({ planning, identity }: PlannedObject): Promise<boolean> {
  const namespace = planning.program.declared.namespace(identity);
  if (!namespace) return planning.session.upstream?.namespace(identity)?.change === "create";
  return !planning.isDeployed(namespace.id) && (await planning.action(namespace.id)).type === "create";
}

/** Whether an object's CRD is created or changed earlier in this plan. */
export async function definitionChanges({ planning, identity }: PlannedObject): Promise<boolean> {
  const definition = planning.program.declared.definition(identity);
  return definition
    ? willChange(planning, definition.id)
    : planning.session.upstream?.definition(identity) !== undefined;
}

/** Whether this run, in any stage, creates or changes its CRD. The server takes a moment to follow. */
export async function hasNewDefinition({ planning, identity }: PlannedObject): Promise<boolean> {
  const definition = planning.program.declared.definition(identity);
  return definition !== undefined && makesChanges(await planning.action(definition.id));
}

/** What tells an object's drift from the program's changes. An object that has never been applied has no drift. */
export function driftFrom({ previous, digest, manager }: PlannedObject): Drift | undefined {
  if (previous?.declared === undefined) return undefined;
  return { managers: [manager, previous.manager ?? manager], all: previous.declared === digest };
}
