import { type OnDelete, groupKind as toGroupKind } from "@keelson/core";
import { ownedFields } from "../../manifests/field-sets";
import { buildManifest } from "../../manifests/manifest";
import { propertiesAt } from "../../manifests/properties";
import { DiagnosticError } from "../../model/errors";
import type { Step } from "../../model/events";
import { NAMESPACE, formatTitle, identityKey, namespaceIdentity } from "../../model/identity";
import { type KeyedNode, type Properties, argumentsAs } from "../../model/nodes";
import { describeOwner, owningStack } from "../../model/owner";
import { makeStep, withStepIds } from "../../model/steps";
import type { PlanContext, RemovalContext } from "../../pipeline/plan/context";
import { unless } from "../../refusals/answers";
import type { ClusterConnection } from "../../session/connection";
import type { Report } from "../../session/report";
import { type ManifestHolder, embeddedObject, embeddedStep } from "../hooks/embedded-manifests";
import { hookObjects } from "../hooks/hook-objects";
import { planLeftovers } from "../hooks/leftovers";
import { planHooks } from "../hooks/plan";
import type { ClearHooks } from "../hooks/types";
import type { PlannedObject } from "../object/plan/desired";
import type { OnDeleteEntry } from "./entry";
import type { RunOnDelete } from "./types";

/** A chart whose new version has no delete hook, or an application in another stage, is not being deleted. */
function isOnlyWithdrawn(entry: OnDeleteEntry, { program }: PlanContext): boolean {
  const { owner = "", action } = entry.data ?? {};
  // A release is the same whatever its resource is called.
  const { id = "" } = (action?.value ?? {}) as Partial<OnDelete>;
  const isItsRelease = ({ identity, inputs }: KeyedNode): boolean =>
    identity.cluster === entry.cluster &&
    id.startsWith(`${String(inputs.value.namespace)}/${String(inputs.value.release)}/`);
  if (program.withRole("release").some(isItsRelease)) return true;
  // The same action under another key is for another release or cluster, and this one does go.
  const moved = program.nodes.some(({ urn }) => urn === entry.urn);
  return !moved && program.nodes.some(({ urn, aliases }) => urn === owner || aliases.includes(owner));
}

/** Someone has deleted the chart's namespace, so its hooks have nothing to act on, and nowhere to run. */
async function hasLostNamespace(
  entry: OnDeleteEntry,
  { hooks, namespace }: OnDelete,
  connection: ClusterConnection,
  report: Report,
): Promise<boolean> {
  if (!hooks) return false;
  const gone = await connection
    .read(namespaceIdentity(connection.id, namespace))
    .then((live) => !live || live.metadata.deletionTimestamp !== undefined, unless(403));
  if (gone)
    report.warn(
      "no-namespace",
      undefined,
      `The namespace ${namespace} is gone, so the hooks of ${formatTitle(entry)} don't run.`,
    );
  return gone === true;
}

/** The manifests of an action, after the namespace if that has to be made. */
async function objectsToApply(holder: ManifestHolder, stored: Properties): Promise<PlannedObject[]> {
  const { manifests = [], createNamespace, namespace: name } = argumentsAs<OnDelete>(stored);
  const own = await Promise.all(
    manifests.map((_, index) => embeddedObject(holder, propertiesAt(stored, ["manifests", index]))),
  );
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name } };
  const written = own.filter(({ identity }) => toGroupKind(identity) === NAMESPACE);
  const implied =
    createNamespace &&
    !written.some(({ identity }) => identity.name === name) &&
    (await holder.connection.read({ ...namespace, name }).then((live) => !live, unless(403)));
  return [
    ...(implied ? [await embeddedObject(holder, { value: namespace, secrets: [] })] : []),
    ...written,
    ...own.filter((one) => !written.includes(one)),
  ];
}

type PlannedManifest = RunOnDelete["manifests"][number] & {
  step: Step;
  begunUid: string | undefined;
};

/** @param begun whether an earlier attempt may have created the object */
async function planManifest(managed: PlannedObject, createOnly: boolean, begun: boolean): Promise<PlannedManifest> {
  const { identity, connection, desired, session } = managed;
  const live = await connection.read(identity);
  const resumed = live && begun && ownedFields(live, session.owner.unownedManager);
  const mustBeNew = createOnly && !resumed && toGroupKind(identity) !== NAMESPACE;
  if (live && (mustBeNew || (owningStack(live) && !session.owner.labels(live)))) {
    throw new DiagnosticError(
      "not-owned",
      `It is to apply ${formatTitle(identity)} at deletion, but that exists, and belongs to ${describeOwner(live)}.`,
      "Delete that object first, or drop this action with the command forget.",
    );
  }
  const details = { verified: false, note: "applied at deletion" };
  const step = embeddedStep(
    live ? "update" : "create",
    managed,
    details,
    buildManifest(desired.node, desired.inputs.value),
  );
  return { desired, createOnly: mustBeNew, isNew: !live, step, begunUid: begun ? live?.metadata.uid : undefined };
}

/** Plans a stored action, now that its resource is being deleted. */
export async function planOnDeleteRemoval(
  entry: OnDeleteEntry,
  connection: ClusterConnection,
  planning: RemovalContext,
): Promise<RunOnDelete | ClearHooks<OnDeleteEntry>> {
  const { report } = planning.session;
  const { action: stored, begun = [] } = entry.data ?? {};
  const action = stored?.value as OnDelete | undefined;
  const own = action?.manifests?.length ? [makeStep("delete", entry)] : [];
  const calledOff = planning.isRollback || entry.deletion.retainOnDelete || isOnlyWithdrawn(entry, planning);
  if (!stored || !action || calledOff || (await hasLostNamespace(entry, action, connection, report))) {
    const clearing = await planLeftovers(entry, connection, planning);
    const note = action?.hooks ? "dropped: the hooks don't run" : "dropped: nothing is applied";
    const dropped = own.length > 0 || action?.hooks ? [makeStep("delete", entry, { retained: true, note })] : [];
    return { ...clearing, steps: [...clearing.steps, ...dropped] };
  }

  report.redactor.addSecrets(stored);
  const holder = { source: entry, connection, namespace: action.namespace, adopted: action.adopted, planning };
  const manifests = await Promise.all(
    (await objectsToApply(holder, stored)).map((managed) =>
      planManifest(managed, action.createOnly ?? false, begun.includes(identityKey(managed.identity))),
    ),
  );
  const { hooks, steps } = action.hooks
    ? await planHooks(holder, propertiesAt(stored, ["hooks"]), `${action.when}-delete`)
    : { hooks: [], steps: [] };
  const clearing = await planLeftovers(entry, connection, planning, hookObjects(hooks));
  const alsoDeletes = [...hooks.flatMap(({ predecessor }) => predecessor ?? []), ...(clearing.alsoDeletes ?? [])];
  const owned = [
    ...alsoDeletes.map(({ live }) => live.metadata.uid),
    ...manifests.flatMap(({ begunUid }) => begunUid ?? []),
  ];
  return {
    type: "run-on-delete",
    entry,
    isSequence: true,
    alsoCreates: hooks.map(({ desired }) => desired),
    stored,
    manifests: manifests.map(({ desired, createOnly, isNew }) => ({ desired, createOnly, isNew })),
    hooks,
    leftovers: clearing.leftovers,
    steps: [...withStepIds(entry.key, [...manifests.map(({ step }) => step), ...steps, ...clearing.steps]), ...own],
    alsoDeletes,
    owned,
    basis: [entry.declared, ...owned],
  };
}
