import {
  type Fields,
  type Graph,
  UNKNOWN,
  containsUnknown,
  getField,
  getPath,
  groupKind as toGroupKind,
  mapFields,
  mapLeaves,
  sameData,
} from "@keelson/core";
import { declaredContract, listBorrowed, listReads, listUses, mergeReads } from "../features/contracts/declared";
import { readersOf } from "../features/contracts";
import { listWithdrawn } from "../features/contracts/readers";
import { randomTexts } from "../features/saved-plans/digests";
import { makesChanges } from "../model/actions";
import { NO_CONTRACT } from "../model/contract";
import {
  type Footprint,
  type FootprintObject,
  type Migrant,
  type PlannedOutputs,
  kindKey,
  packUnknown,
} from "../model/footprint";
import { CRD, HOME, type Identity, identityKey, isBuiltIn, namespaceIdentity } from "../model/identity";
import { type KeyedNode, type StackOutputs, isKeyedNode, isObjectNode, ownsObject, roleName } from "../model/nodes";
import { type Owner, shortHash } from "../model/owner";
import type { Program } from "../pipeline/resolve/program";
import type { PlannedStage } from "../pipeline/stage";
import { objectEntry } from "../roles/object/entry";

function definedKind(identity: Identity, manifest: unknown): string | undefined {
  if (toGroupKind(identity) !== CRD) return undefined;
  const [group, kind] = [["group"], ["names", "kind"]].map((path) => getPath(manifest, ["spec", ...path]));
  return typeof group === "string" && typeof kind === "string"
    ? kindKey(identity.cluster, `${group}/${kind}`)
    : undefined;
}

function declaredObject(
  { key, identity, body, inputs }: KeyedNode,
  change: FootprintObject["change"],
): FootprintObject {
  const defines = definedKind(identity, inputs.value);
  const { apiVersion, kind, name } = identity;
  const definition =
    defines && change ? packUnknown<Fields>({ ...inputs.value, apiVersion, kind, metadata: { name } }) : undefined;
  const isShared = body.role === "object" && Boolean(body.shared ?? body.ifExists ?? body.crdsOf);
  return { key, identity, change, isShared, defines, definition };
}

/** The keys of the namespaces and the kinds that objects need, but for those that come with them. */
function listContainers(identities: readonly Identity[], own: readonly FootprintObject[]): string[] {
  const keys = new Set<string>();
  for (const identity of identities) {
    if (identity.namespace !== undefined)
      keys.add(identityKey(namespaceIdentity(identity.cluster, identity.namespace)));
    if (!isBuiltIn(identity)) keys.add(kindKey(identity.cluster, toGroupKind(identity)));
  }
  for (const { key, defines } of own) for (const one of [key, defines]) if (one) keys.delete(one);
  return [...keys];
}

function declaredParts(
  program: Program,
  changeOf: (node: KeyedNode) => FootprintObject["change"],
): Pick<Footprint, "objects" | "requires"> {
  const objects = program.nodes
    .filter(isKeyedNode)
    .filter(ownsObject)
    .map((node) => declaredObject(node, changeOf(node)));
  const identities = program.nodes.filter(isObjectNode).map(({ identity }) => identity);
  return { objects, requires: [...listContainers(identities, objects), ...listBorrowed(program)] };
}

const packed = ({ value, secrets, partial = [] }: StackOutputs): PlannedOutputs => ({
  value: packUnknown(value),
  secrets,
  partial,
});

/** The outputs as the run will store them. What the plan has made at random is unknown, since the run makes it anew. */
function plannedOutputs({ plan, planner }: PlannedStage): PlannedOutputs | undefined {
  const stored = planner.inventory.facts.outputs;
  if (!plan.outputs) return undefined;
  const { secrets, partial = [] } = plan.outputs;
  const mayChange = plan.pending.length > 0 || plan.actions.some(makesChanges);
  const random = randomTexts(planner.program);
  const hide = (leaf: unknown): unknown =>
    typeof leaf === "string" && random.some((text) => leaf.includes(text)) ? UNKNOWN : leaf;
  const value = mapFields(plan.outputs.value, (output, name) => {
    const before = getField(stored.value, name);
    if (containsUnknown(output) && !mayChange) return before;
    return sameData(before, output) ? output : mapLeaves(output, hide);
  });
  return packed(mayChange ? { value, secrets, partial } : { value, secrets: [...secrets, ...stored.secrets] });
}

function keyStemOf({ key, urn }: KeyedNode): string | undefined {
  const suffix = key.lastIndexOf(shortHash(urn).slice(0, 5));
  return suffix < 0 ? undefined : key.slice(0, suffix);
}

const withoutPrefix = (urn: string): string => urn.split("::").slice(2).join("::");

/** What a stack's plan means for other stacks. A plan with errors has a footprint too, as far as it got. */
export async function takeFootprint(stage: PlannedStage, graph: Graph | undefined): Promise<Footprint> {
  const { plan, planner } = stage;
  const { session, inventory, program } = planner;
  const withdrawn = listWithdrawn(plan, planner);
  const entries = [...inventory.entries.values()];
  const changeOf = ({ id }: KeyedNode): FootprintObject["change"] => {
    const action = planner.plannedAction(id);
    // What is pending or has failed is taken to be new if the stack doesn't have it.
    if (!action) return inventory.entries.has((program.node(id) as KeyedNode).key) ? undefined : "create";
    return action.type === "create" ? "create" : makesChanges(action) ? "update" : undefined;
  };
  const recordedParts = (): Pick<Footprint, "objects" | "requires"> => {
    const lives = new Map(withdrawn.objects.map(({ identity, live }) => [identityKey(identity), live]));
    const objects = entries.filter(ownsObject).map((entry): FootprintObject => {
      const { key, cluster, apiVersion, kind, namespace, name } = entry;
      const identity = { cluster, apiVersion, kind, namespace, name };
      return {
        key,
        identity,
        isShared: objectEntry(entry)?.shared || !lives.has(key),
        defines: definedKind(identity, lives.get(key)),
      };
    });
    return { objects, requires: listContainers(entries, objects) };
  };
  const replacedEarly = new Set(
    program.nodes.flatMap((node) =>
      isKeyedNode(node) && node.options.deleteBeforeReplace ? [node.urn, ...node.aliases] : [],
    ),
  );
  // What has been moved here, and was never in this program, is not leaving it.
  const unclaimed = new Set(inventory.facts.movedIn?.flatMap((arrival) => arrival.unclaimed));
  const leaving = plan.removals.filter(({ isUnrecorded }) => !isUnrecorded).map(({ entry }) => entry);
  return {
    id: session.owner.id,
    cluster: await session.connections.homeIdentity(),
    isNew: !inventory.existed,
    ...(plan.command === "destroy" ? recordedParts() : declaredParts(program, changeOf)),
    contract:
      graph && plan.command !== "destroy"
        ? await declaredContract(program, graph, session)
        : (inventory.facts.contract ?? NO_CONTRACT),
    outputs: plannedOutputs(stage),
    deletes: withdrawn.objects.map(({ identity: { cluster, apiVersion, kind, namespace, name }, live }) => {
      const identity = { cluster, apiVersion, kind, namespace, name };
      return { key: identityKey(identity), identity, uid: live.metadata.uid };
    }),
    removedOutputs: [...withdrawn.outputs],
    readers: (await readersOf(plan, planner)).stored.map(({ id }) => id),
    leaving: leaving
      .filter(({ key }) => !unclaimed.has(key))
      .map(({ key, tag, urn }): Migrant => ({ key, tag, urns: [withoutPrefix(urn)] })),
    arriving: program.nodes
      .filter(isKeyedNode)
      .filter(({ key }) => !inventory.entries.has(key))
      .map((node): Migrant => ({
        key: node.key,
        tag: roleName(node),
        urns: [node.urn, ...node.aliases].map(withoutPrefix),
        keyStem: keyStemOf(node),
      })),
    prunable: leaving.filter(({ urn }) => !replacedEarly.has(urn)).map(({ key }) => key),
    transfer: inventory.facts.transfer,
  };
}

/** The footprint of a program that has been resolved without a cluster. All that it declares counts as new. */
export function offlineFootprint(
  program: Program,
  graph: Graph,
  owner: Owner,
  cluster: string,
  outputs: StackOutputs | undefined,
): Footprint {
  const reads = listReads(program, graph, owner).map(({ source, names }) => ({
    cluster: HOME,
    source: source.id,
    outputs: Object.fromEntries(names.map((name) => [name, null])),
  }));
  return {
    id: owner.id,
    cluster,
    isNew: true,
    ...declaredParts(program, () => "create"),
    contract: { reads: mergeReads(reads), uses: listUses(program) },
    outputs: outputs && packed(outputs),
    ...{ deletes: [], removedOutputs: [], readers: [], leaving: [], arriving: [], prunable: [] },
  };
}
