import { jsonSize } from "../../manifests/size";
import { makesChanges } from "../../model/actions";
import { DiagnosticErrors, type Issue } from "../../model/errors";
import { type KeyedNode, isKeyedNode, ownsObject } from "../../model/nodes";
import type { Plan } from "../../model/plan";
import type { Feature, RunContext } from "../../pipeline/feature";
import type { Program } from "../../pipeline/resolve/program";
import { unless } from "../../refusals/answers";
import { completeManifest, declaredManifest } from "../../roles/object/desired-object";
import type { ObjectEntry } from "../../roles/object/entry";
import { MOST_BYTES } from "../../state/encoding";
import { keptRevisions } from "../../state/revisions";

const MB = 1_000_000;
/** etcd stops taking writes, from anyone, at its quota. That is 2 GB by default, and the objects themselves count too. */
const [WARNING, LIMIT] = [100 * MB, 500 * MB];

/** The sizes that the limit on a stack's state goes by, in bytes. */
export interface StateSize {
  stored: number;
  /** What only the revisions need that this run pushes out. */
  freed: number;
  /** The manifests that this run changes, before compression. */
  added: number;
}

const megabytes = (bytes: number): string => `${Math.round(bytes / MB)} MB`;

export function judgeStateSize({ stored, freed, added }: StateSize, mayRefuse: boolean): Issue[] {
  const after = added > 0 ? stored - freed + added : stored;
  if (after <= WARNING) return [];
  const isRefused = mayRefuse && added > 0 && after > LIMIT;
  const growth = added >= MB ? `, and up to ${megabytes(after)} after this run` : "";
  return [
    {
      severity: isRefused ? "error" : "warning",
      code: "state-size",
      message: `The stack's state takes ${megabytes(stored)} of etcd${growth}. ${isRefused ? "That is over" : "A run is refused at"} the limit of ${megabytes(LIMIT)}.`,
      hint: "Lower keepRevisions, split the stack, or keep large files out of its objects.",
    },
  ];
}

async function judgeGrowth(added: number, mayRefuse: boolean, { session, inventory }: RunContext): Promise<Issue[]> {
  const { settings, signal } = session;
  // Most stacks have too few Secrets to need a look.
  if (inventory.secretNames().size * MOST_BYTES + added <= WARNING) return [];
  const secrets = (await inventory.store.secrets.list({ signal }).catch(unless(403))) ?? [];
  const { revisions } = inventory.facts;
  // The last good one stays until this run has succeeded, and the new one shares its chunks.
  const kept = new Set(keptRevisions([...revisions, { ok: false }], settings.keepRevisions));
  const freed = new Set(revisions.flatMap((row) => (kept.has(row) ? [] : (row.secrets ?? []))));
  const total = (some: typeof secrets): number => some.reduce((sum, { bytes }) => sum + bytes, 0);
  return judgeStateSize(
    { stored: total(secrets), freed: total(secrets.filter(({ name }) => freed.has(name))), added },
    mayRefuse,
  );
}

/** Whether an object is sure to be written, as far as that can be told without the server. */
function isSureToChange(node: KeyedNode, { session: { owner }, inventory }: RunContext): boolean {
  const previous: ObjectEntry | undefined = inventory.entries.get(node.key);
  if (!previous) return node.body.role === "object" && !node.body.ifExists && !node.body.crdsOf;
  const desired = { node, inputs: node.inputs, manifest: declaredManifest(node, node.inputs) };
  const { digest } = completeManifest(desired, previous.rollout, { owner, digest: inventory.digestFor(node.key) });
  return digest !== undefined && digest !== previous.declared;
}

/** Refuses what is too large on the face of it, since the dry runs of that much would take a minute. */
async function refuseEarly({ nodes }: Program, run: RunContext): Promise<void> {
  const objects = nodes.filter(isKeyedNode).filter(ownsObject);
  const sizeOf = (some: readonly KeyedNode[]): number =>
    some.reduce((sum, { inputs }) => sum + jsonSize(inputs.value), 0);
  if (run.inventory.secretNames().size * MOST_BYTES + sizeOf(objects) <= LIMIT) return;
  const added = sizeOf(objects.filter((node) => isSureToChange(node, run)));
  const refusal = (await judgeGrowth(added, true, run)).find(({ severity }) => severity === "error");
  if (refusal) throw new DiagnosticErrors([refusal]);
}

/** Refuses a run that would make the state too large. A rollback and a destroy are the ways out of trouble, and are never refused. */
export function stateSize(run: RunContext): Feature {
  if (run.command === "destroy") return {};
  const changedBytes = ({ actions }: Plan): number =>
    actions.reduce((sum, one) => sum + (one.desired && makesChanges(one) ? jsonSize(one.desired.manifest) : 0), 0);
  return {
    admit: run.isRollback || run.session.options.targets ? undefined : (program) => refuseEarly(program, run),
    check: (plan) => judgeGrowth(changedBytes(plan), !run.isRollback, run),
  };
}
