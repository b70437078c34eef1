import type { Graph } from "@keelson/core";
import type { LoadedProgram } from "@keelson/program";
import { withLiveGenerated } from "../features/generated-values/rollback";
import { DiagnosticError, option } from "../model/errors";
import type { ProgramSource } from "../pipeline/plan/plan";
import type { ResolveContext } from "../pipeline/resolve/draft";
import { Resolver } from "../pipeline/resolve/resolver";
import { revisionProgram } from "../pipeline/resolve/revision-program";
import { unless } from "../refusals/answers";
import { roles } from "../roles";
import { defaultPlacement } from "../roles/provider/connect";
import { renamedError } from "../roles/stack-reference/source";
import { KNOWN } from "../session/connection";
import type { Session } from "../session/session";
import { Inventory } from "../state/inventory";
import { restoreMasking } from "../state/masking";
import { type ChosenRevision, type Revision, readRevision } from "../state/revisions";
import { STATE_LABEL, STATE_OWNER_ANNOTATION } from "../state/state-secrets";
import { extensions } from "./extensions";
import { checkSameProgram } from "./provenance";

/** Reads the stack's inventory. Discovery is started beside it, since planning needs both. */
export async function readInventory(session: Session): Promise<Inventory> {
  const { connections, owner, signal, report, expectedNamespace, upstream } = session;
  const { home } = connections;
  home.cluster.discovery.find("v1", "Namespace").catch(() => {});
  const inventory = await Inventory.read(home, owner, roles, { signal, mostBytes: session.driver.mostStateBytes });
  const { defaultNamespace, renamedTo } = inventory.facts;
  if (renamedTo) throw renamedError(owner, renamedTo);
  if (upstream?.data.moves) await (await import("../features/moves/entries")).assumeMoves(inventory, session, roles);
  restoreMasking(inventory, report.redactor);
  if (inventory.existed && expectedNamespace !== undefined && expectedNamespace !== defaultNamespace)
    throw new DiagnosticError(
      "settings",
      `The stack ${owner.name}/${owner.stack} was deployed to the namespace ${defaultNamespace}, not to ${expectedNamespace}, and ${option("namespace")} doesn't select a stack or a part of one.`,
      `To act on this stack, leave it out. To find another, use ${option("stack")} or ${option("stateNamespace")}.`,
    );
  return inventory;
}

/** A stack's owner id, and the `resourceVersion` of its inventory. */
export interface FoundStack {
  id: string;
  version: string | undefined;
}

/** The stacks whose state is in a namespace or, without one, anywhere in the cluster. */
export async function findStacks(
  { connections, signal }: Pick<Session, "connections" | "signal">,
  namespace?: string,
  { renamedToo = false } = {},
): Promise<FoundStack[]> {
  const labelSelector = `${STATE_LABEL} in (inventory${renamedToo ? ",renamed" : ""})`;
  const selection = { resource: KNOWN.secrets, namespace, labelSelector };
  const heads = await connections.home.cluster.list(selection, { signal, metadataOnly: true });
  return heads.flatMap(({ metadata: { annotations, resourceVersion: version } }) => {
    const id = annotations?.[STATE_OWNER_ANNOTATION];
    return id === undefined ? [] : [{ id, version }];
  });
}

/**
 * A stack that seems new may only be looked for in the wrong place, now that the context names another namespace.
 * Resolves to a sentence for each other place that has one of its name.
 */
export async function findNamesakes(session: Session): Promise<string[]> {
  const { owner, settings } = session;
  if (settings.stateNamespace !== undefined) return [];
  // A user who may not look everywhere may still see `default`, where a context without a namespace puts the state.
  const found =
    (await findStacks(session).catch(unless(403))) ?? (await findStacks(session, "default").catch(unless(403)));
  return (found ?? [])
    .filter(({ id }) => id !== owner.id && id.endsWith(`/${owner.name}/${owner.stack}`))
    .map(({ id }) => id.split("/")[0])
    .map(
      (namespace) =>
        `This stack has no state in the namespace ${owner.stateNamespace}, but one of the same name has in ${namespace}. ` +
        `If you mean that one, pass ${option("stateNamespace")} ${namespace}.`,
    );
}

/** A stack that only seems new would be deployed a second time. */
async function refuseNamesakes(session: Session, inventory: Inventory): Promise<void> {
  const namesakes = inventory.existed ? [] : await findNamesakes(session);
  if (namesakes.length === 0) return;
  throw new DiagnosticError(
    "other-state",
    namesakes.join("\n"),
    `For a second stack of this name, pass ${option("stateNamespace")} ${session.owner.stateNamespace}.`,
  );
}

/** Reads the inventory of a stack that must have one. */
export async function readDeployed(session: Session): Promise<Inventory> {
  const inventory = await readInventory(session);
  if (inventory.existed) return inventory;
  for (const message of await findNamesakes(session).catch(() => []))
    session.report.warn("other-state", undefined, message);
  const { name, stack, stateNamespace } = session.owner;
  throw new DiagnosticError(
    "no-state",
    `The stack ${name}/${stack} has no state in the namespace ${stateNamespace}.`,
    `Deploy it with up, or look for it with \`keelson stacks\`.`,
  );
}

function checkDefaultNamespace(
  { settings, connections: { home }, owner }: Session,
  { facts, entries }: Inventory,
): void {
  const recorded = facts.defaultNamespace;
  if (
    settings.namespace !== undefined ||
    recorded === home.namespace ||
    ![...entries.values()].some(({ namespace }) => namespace === recorded)
  )
    return;
  throw new DiagnosticError(
    "settings",
    `The stack was deployed with the default namespace ${recorded}, but the context "${home.cluster.target.context}" now gives ${home.namespace}, ` +
      `which would move its objects.`,
    `Pass ${option("namespace")} ${recorded} to keep them, or ${option("namespace")} ${home.namespace} to move them; ` +
      `or pin namespace in keelson.${owner.stack}.yaml.`,
  );
}

function resolveContext(session: Session, inventory: Inventory): ResolveContext {
  const { owner, report, connections } = session;
  return {
    name: owner.name,
    stack: owner.stack,
    namespace: connections.home.namespace,
    report,
    session,
    inventory,
    upstream: session.upstream,
    policies: session.policies,
    defaultPlacement: defaultPlacement(session),
  };
}

/** Gives the user's program, resolved against the stack's inventory and clusters. */
export function prepareProgram(
  session: Session,
  inventory: Inventory,
  loaded: LoadedProgram | undefined,
): ProgramSource {
  if (!loaded) throw new DiagnosticError("settings", "This command needs the program.");
  checkDefaultNamespace(session, inventory);
  if (loaded.ifNew && !inventory.existed) session.report.warn("other-state", undefined, loaded.ifNew);
  const resolver = new Resolver(loaded.graph, loaded.outputs, resolveContext(session, inventory), extensions);
  let checked: Promise<unknown> | undefined;
  return async (known) => {
    checked ??= Promise.all([refuseNamesakes(session, inventory), checkSameProgram(session, inventory, loaded)]);
    return (await Promise.all([resolver.resolve(known), checked]))[0];
  };
}

/** Connects to the other clusters that the inventory names, as far as the program still has providers for them. */
export async function prepareProviders(
  session: Session,
  inventory: Inventory,
  loaded: LoadedProgram | undefined,
): Promise<void> {
  const elsewhere = [...inventory.entries.values()].some(({ cluster }) => !session.connections.forCluster(cluster));
  if (!loaded || !(elsewhere || !inventory.existed || Object.keys(inventory.facts.contexts).length > 0)) return;
  await new Resolver(loaded.graph, undefined, resolveContext(session, inventory), extensions).connectProviders();
}

/**
 * Connects to a stack's other clusters for a command. Without a program there are no providers, but the state knows
 * which context last led to each cluster. A context counts only if it still leads to that very cluster.
 */
export async function reachOtherClusters(
  session: Session,
  inventory: Inventory,
  loaded: LoadedProgram | undefined,
): Promise<void> {
  if (loaded) return prepareProviders(session, inventory, loaded);
  const used = new Set([...inventory.entries.values()].map(({ cluster }) => cluster));
  for (const [id, context] of Object.entries(inventory.facts.contexts))
    if (used.has(id)) await session.connections.reach(id, context);
}

/** A stored revision in place of a program. Without one, a program that declares nothing. */
export function revisionSource(revision: Revision | undefined, session: Session): ProgramSource {
  const program = revisionProgram(revision, session);
  return async () => program;
}

/** A stored revision, with the values that its generated Secrets have now. */
export async function loadRevision(
  session: Session,
  inventory: Inventory,
  number: number,
  graph: Graph | undefined,
): Promise<ChosenRevision> {
  const revision = await readRevision(session, inventory, number);
  return { ...revision, ...(await withLiveGenerated(revision, session, inventory, graph)) };
}
