import { groupKind as toGroupKind, sameData } from "@keelson/core";
import { findReferences } from "@keelson/schema";
import { isFinishedJob } from "../../manifests/jobs";
import { changesSecrets } from "../../manifests/secret-changes";
import { type Action, isChange, makesChanges } from "../../model/actions";
import { groupBy } from "../../model/collections";
import type { Entry } from "../../model/entry";
import { type Issue, option } from "../../model/errors";
import type { PatchOperation } from "../../model/events";
import { CRD, NAMESPACE, formatTitle, listSome } from "../../model/identity";
import { type Node, type NodeId, isDeferred, nodeKey, ownsObject } from "../../model/nodes";
import type { Plan } from "../../model/plan";
import { EVERYTHING } from "../../model/target-names";
import type { CheckContext } from "../../pipeline/check/context";
import type { Feature, RunContext } from "../../pipeline/feature";
import type { Planner } from "../../pipeline/plan/planner";
import { keyOf } from "../../pipeline/plan/targeting";
import { targetFor } from "../../pipeline/plan/targets";
import type { Reader } from "../../pipeline/resolve/program";
import { isValue, valueData } from "../../roles/value/entry";
import { flatMapInBatches } from "../../session/pacing";

// A run with `--target` or `--exclude` must leave a stack that works: whatever stays keeps all that it needs.

/** Something that the run leaves out though it belongs with a target, and why it does. */
type Omission = { subject: Node | Entry; reason: string };

const isBeyondMetadata = ({ path }: PatchOperation): boolean => !path.startsWith("/metadata");

/** Whether an action adds, or removes, something that others may use, such as a key or a port. */
const changesParts = ({ steps }: Action, op: "add" | "remove"): boolean =>
  steps[0]?.patch.some((operation) => operation.op === op && isBeyondMetadata(operation)) ?? false;

/**
 * Whether the reader's change may be that of the source, in a reader whose arguments were computed before the plan: an
 * object of a chart, of a callback or of a revision. Any other reader is planned on what its source will really hold.
 */
async function changeTogether(reader: Action, source: Action, planner: Planner): Promise<boolean> {
  const { node } = reader;
  if (!makesChanges(reader) || !makesChanges(source) || (await planner.inputs(node)) !== node.inputs) return false;
  if (isValue(source.node) || (changesSecrets(source) && changesSecrets(reader))) return true;
  const readsIt = (one: Node): boolean =>
    one.callback?.reads.includes(source.node.urn) ||
    (isDeferred(one) && one.needs.some(({ id }) => id === source.node.id));
  const isSubstantial = source.type !== "update" || source.steps[0]!.patch.some(isBeyondMetadata);
  return isSubstantial && planner.program.lineage(node).some(readsIt);
}

/** Why a target can't do without the work that a whole run would do on one of its dependencies. */
async function whyNeeded(
  target: Action,
  needed: Node,
  isAwaited: boolean,
  planner: Planner,
): Promise<string | undefined> {
  const { title } = target.node;
  const whole = await planner.untargetedAction(needed.id);
  const step = whole?.steps.find(isChange);
  if (!whole)
    return isAwaited || !planner.inventory.entries.has(nodeKey(needed) ?? "")
      ? `${title} needs it, and it can't be planned`
      : undefined;
  if (isAwaited && step) return `${title} waits for it, and it has changed`;
  if (whole.type === "create" && makesChanges(target)) return `${title} needs it, and it doesn't exist`;
  if (isAwaited && whole.steps.length > 0 && !planner.session.options.skipAwait && !whole.node.options.skipAwait) {
    const health = await planner.untargetedPlanner().health(whole);
    if (health && health.state !== "ready")
      return `${title} waits for it, and it ${health.state === "failed" ? "has failed" : "is not ready"}`;
  }
  if (!makesChanges(target) || !target.node.needs.some(({ id }) => id === needed.id)) return undefined;
  if (changesParts(whole, "add")) return `${title} uses it, and may need what it is to gain`;
  return (await changeTogether(target, whole, planner)) ? `${title} is made from its new value` : undefined;
}

/**
 * Finds what the targets need and the run leaves out. A rollback waits for nothing, since its purpose may be to
 * leave a database as it is.
 */
async function findDependencies(targets: readonly Action[], planner: Planner): Promise<Omission[]> {
  const seen = { exists: new Set<NodeId>(), ready: new Set<NodeId>() };
  const found: Promise<Omission[]>[] = [];
  for (const target of targets) {
    const edges = [...target.node.needs];
    for (const { id, until } of edges) {
      const [subject, isSeen] = [planner.program.node(id), seen[until].has(id)];
      seen[until].add(id);
      if (!subject) continue;
      if (!isSeen) edges.push(...subject.needs);
      if (
        !planner.isLeftOut(id) ||
        planner.isDeployed(id) ||
        (isSeen && !target.node.needs.some((edge) => edge.id === id))
      )
        continue;
      const reason = whyNeeded(target, subject, until === "ready" && !planner.isRollback, planner);
      found.push(reason.then((text) => (text ? [{ subject, reason: text }] : [])));
    }
  }
  return (await Promise.all(found)).flat();
}

/** Why a deployed resource that is left out would no longer fit a changed target that it reads. */
async function whyStale(node: Node | undefined, source: Action, planner: Planner): Promise<string | undefined> {
  const isMadeFrom = `it is made from ${source.node.title}, which changes`;
  // The reader's chart or callback waits for the new value, or the program no longer says what the reader took from
  // the source.
  if (node?.status !== "resolved" || !planner.lateEdges.addedTo(node).needs.some(({ id }) => id === source.node.id))
    return isValue(source.node) || source.type === "replace" || changesSecrets(source) ? isMadeFrom : undefined;
  const today: Reader = async (id) =>
    id === source.node.id ? planner.plannedProperties(planner.leaveAsItIs(source.node)) : planner.state(id);
  const inputs = await Promise.all([planner.inputs(node), planner.program.code.inputs(node, today)]).catch(
    () => undefined,
  );
  if (!inputs || !sameData(inputs[0].value, inputs[1].value)) return isMadeFrom;
  const whole = await planner.untargetedAction(node.id);
  if (!whole || !makesChanges(whole)) return undefined;
  if (changesParts(source, "remove")) return `it may still use what ${source.node.title} loses`;
  return (await changeTogether(whole, source, planner)) ? isMadeFrom : undefined;
}

/** What is left out and reads a changed target, and all that is in turn made from the generated values among that. */
async function findReaders(
  changed: readonly Action[],
  leftOut: ReadonlyMap<Entry, Node | undefined>,
  planner: Planner,
): Promise<Omission[]> {
  const byKey = new Map(changed.map((action) => [action.node.key, action]));
  const found = await flatMapInBatches([...leftOut], async ([entry, node]) => {
    const reasons = await Promise.all(
      entry.after.flatMap((key) => byKey.get(key) ?? []).map((source) => whyStale(node, source, planner)),
    );
    return reasons.flatMap((reason) => (reason ? [{ subject: entry, reason }] : []));
  });
  for (const { subject } of found) {
    for (const entry of isValue(subject) ? leftOut.keys() : [])
      if (entry.after.includes(subject.key) && !found.some((other) => other.subject === entry))
        found.push({ subject: entry, reason: `it is made from ${formatTitle(subject)}` });
  }
  return found;
}

/** What is left out and still uses something that the run deletes. A Namespace and a CRD have a guard of their own. */
async function findUsers({ removals }: Plan, leftOut: Iterable<Entry>, context: CheckContext): Promise<Omission[]> {
  const going = removals.filter(({ entry, deletes }) =>
    deletes ? ![NAMESPACE, CRD].includes(toGroupKind(entry)) && !isFinishedJob(deletes.live) : valueData(entry),
  );
  const byKey = new Map(going.map(({ entry }) => [entry.key, entry]));
  return flatMapInBatches(byKey.size > 0 ? [...leftOut] : [], async (entry) => {
    const live = ownsObject(entry) ? (await context.readOwn(entry))?.live : undefined;
    if (ownsObject(entry) && (!live || isFinishedJob(live))) return [];
    const named = (live ? findReferences(live, live) : []).flatMap(({ groupKind, name, namespace = entry.namespace }) =>
      [namespace, ""].map((place) => `${entry.cluster}/${groupKind}/${place}/${name}`),
    );
    // A webhook is only ordered after everything else.
    const keys = [...named, ...(entry.kind.endsWith("WebhookConfiguration") ? [] : entry.after)];
    const used = keys.flatMap((key) => byKey.get(key) ?? [])[0];
    return used ? [{ subject: entry, reason: `it uses ${formatTitle(used)}, which is deleted` }] : [];
  });
}

/** Refuses a run on a part of the stack that would leave the rest inconsistent, and names what to add. */
async function checkPartialRun(plan: Plan, planner: Planner, context: CheckContext): Promise<Issue[]> {
  const { program, inventory, targeting, session } = planner;
  const isByExclusion = session.options.targets?.includes(EVERYTHING);
  const targets = plan.actions.filter(({ untargeted }) => !untargeted);
  const changed = targets.filter(makesChanges);
  const nodes = new Map(program.nodes.map((node) => [nodeKey(node), node]));
  const leftOut = new Map(
    [...inventory.entries.values()]
      .filter(
        (entry) => (planner.roles(entry).arguments === "manifest" || isValue(entry)) && !targeting.includes(entry),
      )
      .map((entry) => [entry, nodes.get(entry.key)] as const)
      .filter(([, node]) => !node || !targeting.includes(node)),
  );
  const omissions = await Promise.all([
    // Success says of a target that was named that it is deployed, with all that it waits for.
    findDependencies(isByExclusion ? changed : targets, planner),
    findReaders(changed, leftOut, planner),
    findUsers(plan, leftOut.keys(), context),
  ]);
  const byTarget = [...groupBy(omissions.flat(), ({ subject }) => targetFor(subject, program))];
  if (byTarget.length === 0) return [];
  const lines = byTarget.map(([target, [first]]) => `${target}: ${first!.reason}`);
  const isHeld = ({ subject }: Omission): boolean => session.leftOut?.has(keyOf(subject) ?? "") ?? false;
  const held = byTarget.filter(([, [first]]) => isHeld(first!)).map(([target]) => target);
  const remedy =
    held.length > 0
      ? `End the hold with: keelson unhold ${held.join(" ")}. Or leave out what needs it too, with ${option("exclude")}.`
      : isByExclusion
        ? `Take them out of ${option("exclude")}, or exclude what needs them too.`
        : `Add ${byTarget.map(([target]) => `${option("targets")} ${target}`).join(" ")}`;
  const message = `This run would leave out what belongs with its targets:${listSome(lines, 50)}`;
  return [{ severity: "error", code: "left-out", message, hint: `\n${remedy}` }];
}

export const partialRuns = ({ isUndo }: RunContext): Feature => ({
  // An undo takes back exactly what a run has done, and that run has passed this check.
  check: (plan, stage) => (plan.targeted && !isUndo ? checkPartialRun(plan, stage.planner, stage) : []),
});
