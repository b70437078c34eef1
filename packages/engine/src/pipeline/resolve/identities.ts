import { getPath, sameData } from "@keelson/core";
import { type BundledCrd, findDowngrade } from "../../features/bundled-crds/versions";
import { buildManifest } from "../../manifests/manifest";
import { memo } from "../../model/collections";
import { canonical } from "../../model/digest";
import { DiagnosticError } from "../../model/errors";
import { type Identity, identityKey, isBuiltIn } from "../../model/identity";
import { NotYet } from "../../model/nodes";
import { describeSlot, parseNodeState } from "../../roles/node-state/desired-state";
import type { Report } from "../../session/report";
import { DeclaredObjects } from "./declared-objects";
import type { Draft, ResolveContext } from "./draft";

/** Takes the namespace from objects of custom kinds that turn out to be cluster-scoped. */
async function settleScopes(drafts: readonly Draft[], { session }: ResolveContext): Promise<void> {
  const custom = drafts.filter(
    ({ identity, body }) =>
      "kind" in body && body.role !== "file" && identity?.namespace !== undefined && !isBuiltIn(identity),
  );
  if (custom.length === 0) return;
  const declared = new DeclaredObjects(drafts);
  await Promise.all(
    custom.map(async (draft) => {
      const [identity, { placement }] = [draft.identity!, draft];
      const scope = getPath(declared.definition(identity)?.inputs.value, ["spec", "scope"]);
      // A group that doesn't answer is for the plan to report: an earlier step may bring it back.
      const served = scope
        ? undefined
        : await session?.connections
            .get(placement.connectionKey)
            .findResource(identity)
            .catch(() => undefined);
      if (scope === "Cluster" || served?.namespaced === false)
        draft.amend({ identity: { ...identity, namespace: undefined } });
    }),
  );
}

/** The key of a resource's inventory entry. Two resources with one key are an error. */
function entryKey({ body, urn, inputs, resolved }: Draft, identity: Identity): string | undefined {
  switch (body.role) {
    case "object":
    case "absent":
      return identityKey(identity);
    case "patch":
      return `patch:${identityKey(identity)}:${urn}`;
    case "node-state":
      return `node-state:${identity.cluster}/${identity.name}/${describeSlot(parseNodeState(inputs.value))}`;
    case "hooks":
    case "on-delete":
      return `${body.role}:${identity.cluster}:${(inputs.value.id as string | undefined) ?? urn}`;
    case "value":
      return resolved?.key;
    case "file":
      return `file:${body.path}`;
    case "release":
    case "helm-records":
      return `${body.role}:${identity.cluster}:${identity.namespace}/${String(inputs.value.release)}:${urn}`;
    default:
      return undefined;
  }
}

function clash(draft: Draft, message: string, hint: string): void {
  draft.error ??= new DiagnosticError("duplicate", message, hint);
}

const bundledCrd = ({ body, inputs }: Draft): BundledCrd | undefined =>
  body.role === "object" && body.crdsOf ? { crd: inputs.value, chart: body.crdsOf } : undefined;

/** Under `upsertExistingObjects`, a resource may repeat an object of the program. */
function repeats(draft: Draft, first: Draft): boolean {
  const manifest = ({ identity, inputs }: Draft): unknown => identity && buildManifest({ identity }, inputs.value);
  return draft.placement.adopt === true && draft.body.role === "object" && sameData(manifest(draft), manifest(first));
}

/**
 * Of the charts that bring one object in `crds/`, the first in the program deploys it, since the others may depend on
 * that one. It deploys the newest copy.
 */
function settleBundled(twins: readonly Draft[]): void {
  const [first, ...others] = twins.toSorted(
    (a, b) => (a.declaration.parent?.index ?? 0) - (b.declaration.parent?.index ?? 0),
  );
  if (!first) return;
  for (const other of others) {
    other.mergedInto = first;
    const [ours, theirs] = [bundledCrd(first), bundledCrd(other)];
    if (ours && theirs && findDowngrade(theirs, ours) && !findDowngrade(ours, theirs))
      first.amend({ inputs: other.inputs, body: other.body });
  }
}

/** One object has one owner. Shared declarations give way to an ordinary one, and otherwise to the first. */
function settleOwner([earliest, ...others]: [Draft, ...Draft[]], report: Report): void {
  const all = [earliest, ...others];
  if (all.every(bundledCrd)) return settleBundled(all);
  const isShared = ({ body }: Draft): boolean => body.role === "object" && Boolean(body.shared || body.crdsOf);
  const first = all.find((draft) => !isShared(draft)) ?? earliest;
  const policy = first.resolved?.options;
  if (policy && isShared(first) && all.some(({ resolved }) => resolved?.options.deletion.retainOnDelete))
    first.amend({ options: { ...policy, deletion: { ...policy.deletion, retainOnDelete: true } } });
  for (const draft of all) {
    if (draft === first) continue;
    if (draft.body.role !== first.body.role)
      clash(draft, `It is declared both present and absent: see ${report.describe(first)}.`, "Remove one of the two.");
    else if (isShared(draft) || draft.body.role === "absent" || repeats(draft, first)) draft.mergedInto = first;
    else
      clash(
        draft,
        `The same thing is declared by ${report.describe(first)}.`,
        "Remove one of the two, or give it another name.",
      );
  }
}

/** The groups of two or more. */
function twinsBy(drafts: readonly Draft[], key: (draft: Draft) => string | undefined): [Draft, ...Draft[]][] {
  const firsts = new Map<string, Draft>();
  const twins = new Map<Draft, [Draft, ...Draft[]]>();
  for (const draft of drafts) {
    const shared = key(draft);
    if (shared === undefined) continue;
    const first = firsts.get(shared);
    if (first) memo(twins, first, (): [Draft, ...Draft[]] => [first]).push(draft);
    else firsts.set(shared, draft);
  }
  return [...twins.values()];
}

/** What a pattern's workload selects. A selector can't be changed later, so a clash can only be refused. */
function patternSelector({ declaration, identity, inputs, error }: Draft): string | undefined {
  if (error || identity?.apiVersion !== "apps/v1" || !declaration.parent?.type.startsWith("keelson:patterns:"))
    return undefined;
  return canonical([identity.cluster, identity.namespace, getPath(inputs.value, ["spec", "selector"])]);
}

/** Gives each draft its final identity and its inventory key, and finds those that declare the same thing. */
export async function settleIdentities(drafts: readonly Draft[], context: ResolveContext): Promise<void> {
  const { report } = context;
  await settleScopes(drafts, context);
  for (const draft of drafts) if (!draft.error && draft.identity) draft.amend({ key: entryKey(draft, draft.identity) });
  for (const twins of twinsBy(drafts, ({ resolved }) => resolved?.key)) settleOwner(twins, report);

  // An apply takes away what its manager set before, so two resources with one manager would undo each other.
  const managed = ({ body, identity, resolved, mergedInto }: Draft): string | undefined =>
    identity && resolved?.options.fieldManager && !mergedInto && ["object", "patch"].includes(body.role)
      ? `${identityKey(identity)} ${resolved.options.fieldManager}`
      : undefined;
  for (const [first, ...others] of twinsBy(drafts, managed)) {
    for (const other of others)
      clash(
        other,
        `Its fieldManager is that of ${report.describe(first)}, so each would remove the other's fields.`,
        "Give it its own.",
      );
  }

  for (const [first, ...others] of twinsBy(drafts, patternSelector))
    for (const other of others)
      clash(
        other,
        `Its pods have the labels of ${report.describe(first)}, so a Service or a disruption budget would select both.`,
        "Give one of the two another name.",
      );

  // Objects that state their names are told apart by those, so they may share a logical name across namespaces.
  const named = ({ body, inputs }: Draft): boolean =>
    ["object", "file", "skipped"].includes(body.role) && getPath(inputs.value, ["metadata", "name"]) !== undefined;
  for (const twins of twinsBy(drafts, ({ urn, error }) => (error instanceof NotYet ? undefined : urn))) {
    const distinct = new Set(twins.map(({ identity }) => identity && identityKey(identity))).size === twins.length;
    if ((distinct && twins.every(named)) || twins.some(({ mergedInto }) => mergedInto)) continue;
    for (const twin of twins.slice(1))
      clash(
        twin,
        `Its type and logical name are those of ${report.describe(twins[0])}.`,
        "Give it another logical name.",
      );
  }
}
