import type { KubeObject } from "@keelson/cluster";
import { groupKind as toGroupKind } from "@keelson/core";
import { judgeReadiness } from "@keelson/readiness";
import { avoidDowngrade, leaveOthersCrd } from "../../../features/bundled-crds/plan";
import { withStuckPods } from "../../../features/stuck-pods/plan";
import { planRecreation } from "../../../features/volume-growth/interrupted";
import { removesItself } from "../../../manifests/jobs";
import { objectProperties } from "../../../manifests/properties";
import { noAction } from "../../../model/actions";
import { DiagnosticError } from "../../../model/errors";
import { JOB, isInEveryNamespace } from "../../../model/identity";
import type { Node } from "../../../model/nodes";
import { owningStack } from "../../../model/owner";
import type { ObjectAction, Ownership } from "../types";
import { planCreation } from "./creation";
import { type PlannedObject, namespaceIsNew } from "./desired";
import { decideOwnership, mayBeOfAnotherInventory } from "./ownership";
import { planReplacement } from "./replacement";
import { isSettled, planUpdate } from "./update";

/** An object that the stack owns. */
export async function planObject(managed: PlannedObject): Promise<ObjectAction> {
  const { node, connection, identity, previous, session, liveObjects } = managed;
  const { options, body } = node;
  const expected =
    previous ||
    options.adopt ||
    (session.options.skipPreview && (mayBeOfAnotherInventory(managed) || holdsGeneratedValue(managed))) ||
    session.options.adopt ||
    identity.kind === "Namespace" ||
    (body.role === "object" && (body.ifExists || body.crdsOf));
  let live = expected ? await liveObjects.read(connection, identity, previous) : undefined;
  const recreation = await planRecreation(managed, live);
  if (recreation) return recreation;

  if (!live) {
    if (options.imported && !previous)
      throw new DiagnosticError(
        "not-found",
        "There is no such object to import.",
        "Check the id, or drop the import option to create it.",
      );
    if (node.inherited && !previous && !removesItself(managed.manifest))
      throw new DiagnosticError(
        "inherited",
        "The state that is taken over lists it, but it is not in this cluster.",
        "Check the context. If it was deleted, refresh that state and export it again.",
      );
    // For a new object, the dry run doubles as the question whether it exists.
    const creation = await planCreation(managed, { absent: Boolean(expected) });
    if (creation) return creation;
    live = await connection.read(identity);
    if (!live) return planObject(managed);
  }

  const ownership = (await isNamespaceDefault(managed, live)) ? "own" : decideOwnership(managed, live);
  const chart = body.role === "object" ? body.crdsOf : undefined;
  if (ownership === "leave")
    return chart ? leaveOthersCrd(managed, live) : noAction(node, objectProperties(live, managed.secrets));
  const terminating = live.metadata.deletionTimestamp || (await namespaceIsNew(managed));
  const creation = terminating ? await planCreation(managed, { absent: true, terminating: live }) : undefined;
  if (creation) return creation;
  const settled = chart && (await isSettled(managed, live));
  return (
    (chart && !settled ? avoidDowngrade(managed, live, chart) : undefined) ??
    (isToRunAgain(managed, live, ownership)
      ? planReplacement(managed, live, {
          asked: options.rerun ? "rerun, since it has failed" : "pulumi.com/replaceUnready",
        })
      : withStuckPods(await planUpdate(managed, live, ownership, settled), managed))
  );
}

/** Whether writing the object unseen could replace a live password, as after a lost state. */
function holdsGeneratedValue({ node, planning }: PlannedObject): boolean {
  const generates = ({ body }: Node): boolean =>
    body.role === "value" || (body.role === "object" && Boolean(body.generated ?? body.regenerated));
  return generates(node) || planning.program.reachable(node.needs).some(generates);
}

function isToRunAgain({ node: { options }, identity }: PlannedObject, live: KubeObject, ownership: Ownership): boolean {
  const isAsked = options.replaceUnready || (options.rerun && ownership === "own");
  return isAsked === true && toGroupKind(identity) === JOB && judgeReadiness(live, {}).state === "failed";
}

/** Whether a controller has made the object for a namespace that this run has created, or that a killed run had. */
async function isNamespaceDefault({ planning, identity, previous }: PlannedObject, live: KubeObject): Promise<boolean> {
  const namespace =
    isInEveryNamespace(identity) && !owningStack(live) ? planning.program.declared.namespace(identity) : undefined;
  if (!namespace) return false;
  return (
    (previous !== undefined && previous.uid === undefined) ||
    (await planning.action(namespace.id)).steps[0]?.op === "create"
  );
}
