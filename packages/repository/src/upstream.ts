import { type Footprint, type FootprintObject, HOME, NO_CONTRACT, type Upstream, reachableFrom } from "@keelson/engine";
import { type Order, findDependents, globalKey, localKey } from "./dependencies";
import { type Move, toTransfer } from "./moves";
import type { ProgramStack } from "./stacks";

/** What is known of how a command's stacks bear on each other. */
export class Relations {
  readonly dependents: Map<ProgramStack, ProgramStack[]>;

  constructor(
    readonly order: Order<ProgramStack>,
    readonly moves: readonly Move<ProgramStack>[],
  ) {
    this.dependents = findDependents(order);
  }

  sources(stack: ProgramStack): ProgramStack[] {
    return [...this.order.dependencies.get(stack)!.keys()];
  }

  /** The stacks that have to let go of what this one removes: its readers, and those with objects in its namespaces or of its kinds. */
  holders(stack: ProgramStack): ProgramStack[] {
    const { footprint } = stack;
    if (!footprint || footprint.deletes.length + footprint.removedOutputs.length === 0) return [];
    const containers = footprint.deletes.flatMap(({ identity: { kind, name } }) =>
      kind === "Namespace"
        ? [name]
        : kind === "CustomResourceDefinition"
          ? [`${name.slice(name.indexOf(".") + 1)}/`]
          : [],
    );
    const isInside = ({ identity: { namespace, apiVersion } }: Footprint["deletes"][number]): boolean =>
      containers.some((one) => one === namespace || (one.endsWith("/") && apiVersion.startsWith(one)));
    return this.order.stacks.filter(
      (other) =>
        other !== stack &&
        other.footprint &&
        (footprint.readers.includes(other.footprint.id) || other.footprint.deletes.some(isInside)),
    );
  }
}

/** One stack's object, as another stack's plan calls it. */
function asSeenBy(reader: Footprint, source: Footprint, object: FootprintObject): FootprintObject {
  const respelt = (key: string): string => localKey(reader, globalKey(source, key));
  const cluster = object.identity.cluster === HOME ? source.cluster : object.identity.cluster;
  return {
    ...object,
    key: respelt(object.key),
    identity: { ...object.identity, cluster: cluster === reader.cluster ? HOME : cluster },
    defines: object.defines && respelt(object.defines),
  };
}

/** Leaves out what is empty, so that a stack which others have nothing to tell is planned only once. */
function compact(upstream: Upstream): Upstream | undefined {
  const given = Object.entries(upstream).filter(([, value]) => value === true || Object.keys(value || {}).length > 0);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

function plannedOutputs(stack: ProgramStack, source: ProgramStack): NonNullable<Upstream["outputs"]> {
  if (source.footprint) {
    const { id, cluster, outputs, isNew } = source.footprint;
    return isNew || source.hasChanges ? [{ id, cluster, outputs }] : [];
  }
  // A stack that is pending as a whole has no plan. A reader looks for it beside its own state.
  const reader = source.isPending ? stack.footprint : undefined;
  return reader
    ? [{ id: `${reader.id.split("/")[0]}/${source.title}`, cluster: reader.cluster, outputs: undefined }]
    : [];
}

/** The new contracts of the stacks that let go of what one removes. */
export const holdersContracts = (stack: ProgramStack, relations: Relations): Upstream["contracts"] =>
  Object.fromEntries(relations.holders(stack).map(({ footprint }) => [footprint!.id, footprint!.contract]));

const deletedBy = (stacks: readonly ProgramStack[]): string[] =>
  stacks.flatMap(({ footprint }) => footprint?.deletes ?? []).flatMap(({ uid }) => uid ?? []);

/** What the other stacks do that bears on one's deployment. Without a cluster, only outputs and CRDs do. */
export function upstreamOfUp(
  stack: ProgramStack,
  relations: Relations,
  { isOffline = false } = {},
): Upstream | undefined {
  const { footprint } = stack;
  const dependencies = [...relations.order.dependencies.get(stack)!];
  const objects = dependencies.flatMap(([{ footprint: source }, { keys }]) =>
    footprint && source && keys.size > 0
      ? source.objects
          .filter((one) => keys.has(one.key) && (isOffline ? one.definition : one.change))
          .map((one) => asSeenBy(footprint, source, one))
      : [],
  );
  return compact({
    outputs: dependencies.flatMap(([source, { readsOutputs }]) => (readsOutputs ? plannedOutputs(stack, source) : [])),
    objects,
    isChanging: !isOffline && dependencies.some(([source, { isDeclared }]) => isDeclared && source.hasChanges),
    contracts: holdersContracts(stack, relations),
    deleted: deletedBy(relations.holders(stack)),
    moves: relations.moves
      .filter(({ from, to }) => (from === stack || to === stack) && from.footprint && to.footprint)
      .map(toTransfer),
  });
}

/** What is destroyed before a stack is. */
export function upstreamOfDestroy(stack: ProgramStack, relations: Relations): Upstream | undefined {
  const direct = relations.dependents.get(stack)!;
  const earlier = [...reachableFrom(direct, (one) => relations.dependents.get(one)!)].filter(
    ({ footprint }) => footprint,
  );
  const ids = earlier.map(({ footprint }) => footprint!.id);
  return compact({
    contracts: Object.fromEntries(ids.map((id) => [id, NO_CONTRACT])),
    destroyed: ids,
    deleted: deletedBy(earlier),
  });
}
