import type { ApiError, RequestOptions } from "@keelson/cluster";
import { groupKind as toGroupKind } from "@keelson/core";
import { DiagnosticErrors, option } from "../../../model/errors";
import { formatTarget, formatTitle } from "../../../model/identity";
import { type Node, isObjectNode, ownsObject } from "../../../model/nodes";
import { predecessorsAmong } from "../../../model/predecessors";
import { awaitsChanges, changingNodes, willChange } from "../../../pipeline/plan/context";
import { answered } from "../../../refusals/answers";
import { isPremature, isRefusedFor } from "../../../refusals/reasons";
import type { ObjectEntry } from "../entry";
import type { ManagedObject } from "../requests/managed-object";
import { explainRefusal, isUnchecked } from "../requests/refusals";
import { type PlannedObject, definitionChanges } from "./desired";

/** The nodes whose refusal the deletion of a predecessor is to cure. */
const crowded = new WeakSet<Node>();

export function dryRunOptions({ session, node }: ManagedObject): RequestOptions & { dryRun: true } {
  const { signal, report } = session;
  return {
    dryRun: true,
    signal,
    onWarning: (text) => report.warn("server-warning", node, report.clean(text)),
    // A plan doesn't wait for a webhook: this very run may be what fixes it.
    onRetry(error) {
      if (isPremature(error)) throw error;
    },
  };
}

export const isPreview = ({ planning }: PlannedObject): boolean => planning.command === "preview";

/** Whether a refused dry run says nothing about the object, so that the plan goes on with the step unverified. */
export async function isInconclusive(managed: PlannedObject, error: unknown): Promise<boolean> {
  const { planning, node } = managed;
  const { report } = planning.session;
  if (isPremature(error)) {
    report.warn("unverified", node, `The server can't check it now: ${report.clean(error.message)}`);
    return true;
  }
  if (!answered(error, 400, 403, 404, 422, 500)) return false;
  if (isUnchecked(managed) || (await definitionChanges(managed))) return true;
  const cure = await findCure(managed, error);
  if (cure) {
    report.warn(
      "unverified",
      node,
      `The server refuses it for now, and is asked again after ${cure}: ${report.clean(error.message)}`,
    );
    return true;
  }
  if (!answered(error, 403, 404) || isRefusedFor(error, "denied", "pod-security")) return false;
  const readOnly = isRefusedFor(error, "no-permission");
  // A new namespace gets its default account, and a new quota its usage, a moment after it is made.
  const settling = isRefusedFor(error, "quota-unknown", "no-default-account");
  if (settling || (readOnly && isPreview(managed))) return true;
  return isRefusedFor(error, "quota-exceeded", "quota-unmet") ? awaitsLimits(managed) : awaitsChanges(planning, node);
}

/** Whether a quota, or a LimitRange that gives defaults, is changed before this object. No other change makes room. */
async function awaitsLimits({ planning, node }: PlannedObject): Promise<boolean> {
  return (await changingNodes(planning, node.needs)).some(
    (other) => isObjectNode(other) && ["/ResourceQuota", "/LimitRange"].includes(toGroupKind(other.identity)),
  );
}

/** The objects that have left the program, and that may hold what this one asks for. */
function predecessors({ planning, node }: PlannedObject): ReturnType<typeof predecessorsAmong<ObjectEntry>> {
  const leaving = [...planning.inventory.entries.values()].filter(
    (entry) => ownsObject(entry) && !planning.program.declared.object(entry),
  );
  return predecessorsAmong(leaving, node);
}

/** Whether the deletion of another object could cure this refusal. */
const mayBeCrowded = (error: unknown): boolean => isRefusedFor(error, "denied", "allocated", "quota-exceeded");

/** Words a refusal in the plan. One that the deletion of a predecessor may cure says so. */
export async function explainInPlan(managed: PlannedObject, error: unknown): Promise<unknown> {
  const explained = await explainRefusal(managed, managed.manifest, error);
  const [old] = mayBeCrowded(error) ? predecessors(managed).likely : [];
  if (!old) return explained;
  const remedy =
    `If ${formatTitle(old)} is in its way, which this run deletes only afterwards, set deleteBeforeReplace on it or on its chart. ` +
    `Or delete that first, with destroy ${option("targets")} ${formatTarget(old)}.`;
  return new DiagnosticErrors(
    managed.session.report.issues(explained).map((issue) => ({ ...issue, hint: `${issue.hint ?? ""}\n  ${remedy}` })),
  );
}

/** The resources that an object waits for, and that this stage changes. The object's CRD and namespace don't count. */
async function awaitedChanges({ planning, node, identity }: PlannedObject): Promise<Node[]> {
  const { declared } = planning.program;
  const implied = [declared.definition(identity)?.id, declared.namespace(identity)?.id];
  const changing = await changingNodes(
    planning,
    node.needs.filter(({ until }) => until === "ready"),
  );
  return changing.filter(({ id }) => !implied.includes(id));
}

/** The earlier step that may cure a refusal: one that frees what the object asks for, or changes what admission sees. */
async function findCure(managed: PlannedObject, error: ApiError): Promise<string | undefined> {
  const { planning, identity } = managed;
  const [predecessor] =
    managed.node.options.deleteBeforeReplace && mayBeCrowded(error) ? predecessors(managed).likely : [];
  const isDenied = isRefusedFor(error, "denied");
  if (predecessor) crowded.add(managed.node);
  if (predecessor) return `the deletion of ${formatTitle(predecessor)}`;
  const mayBeCured = isDenied || isRefusedFor(error, "pod-security");
  if (mayBeCured && planning.session.upstream?.bearsOn(managed.node)) return "the stacks that it needs";
  const namespace = planning.program.declared.namespace(identity);
  if (isRefusedFor(error, "pod-security"))
    return namespace && (await willChange(planning, namespace.id)) ? namespace.title : undefined;
  return isDenied || isRefusedFor(error, "allocated") ? (await awaitedChanges(managed))[0]?.title : undefined;
}

/** Whether an earlier step may have a bearing on the server's verdict. Admission learns of a change a moment late. */
export async function isProvisional(managed: PlannedObject): Promise<boolean> {
  const isRenamed = managed.node.options.deleteBeforeReplace && predecessors(managed).own.length > 0;
  return isRenamed || isCrowded(managed) || (await awaitedChanges(managed)).length > 0;
}

/** Whether the server has refused the object, and `deleteBeforeReplace` is to make room for it. */
export const isCrowded = ({ node }: PlannedObject): boolean => crowded.has(node);
