import type { KubeObject } from "@keelson/cluster";
import { unseenProperties } from "../../manifests/properties";
import { type Action, noAction } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import { parseId } from "../../model/identity";
import type { ObjectNode } from "../../model/nodes";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import { observedProperties } from "../../pipeline/live/observed";
import { type PlanContext, awaitsChanges } from "../../pipeline/plan/context";
import type { Role } from "../../pipeline/role";
import type { Session } from "../../session/session";
import { findIdentity, knownText, namingArguments } from "../object/naming";

async function readExisting({ connectionKey, identity }: ObjectNode, { connections }: Session): Promise<KubeObject> {
  const live = await connections.get(connectionKey).read(identity);
  if (live) return live;
  throw new DiagnosticError(
    "not-found",
    "It doesn't exist, so get() can't read it.",
    "Check the id, or name what creates it in dependsOn.",
  );
}

function isReadAwaited({ options }: ObjectNode, session: Session): boolean {
  return options.waitUntil !== undefined && !options.skipAwait && !session.options.skipAwait;
}

async function planRead(node: ObjectNode, planning: PlanContext): Promise<Action> {
  const { session, liveObjects } = planning;
  if (!(await awaitsChanges(planning, node))) {
    const live = await readExisting(node, session);
    const settled =
      !isReadAwaited(node, session) ||
      (await liveObjects.judgeReadiness(session.connections.get(node.connectionKey), live, node)).state === "ready";
    if (settled) return noAction(node, observedProperties(node, live, session.report));
  }
  return { type: "read", node, steps: [], properties: unseenProperties(node) };
}

async function executeRead({ node }: Action & { node: ObjectNode }, work: ApplyContext): Promise<Outcome> {
  const { session, waiter } = work;
  let live = await readExisting(node, session);
  if (isReadAwaited(node, session))
    live = await waiter.ready(work, session.connections.get(node.connectionKey), live, {
      node,
      timeout: node.options.timeouts?.read,
    });
  return { properties: observedProperties(node, live, session.report) };
}

/** `Kind.get()`: someone's object, which is never changed. */
export const readRole: Role = {
  nameArgument: "id",
  whenUntargeted: "read",
  decidingValues: namingArguments,
  resolve(draft, inputs, resolver) {
    const id = knownText(inputs, "id");
    if (!id) throw new DiagnosticError("invalid", "get() needs the object's id: namespace/name, or just its name.");
    return findIdentity(draft, parseId(id), resolver);
  },
  async declaredProperties(resource: ObjectNode, { session, report }, isIndependent) {
    const live =
      isIndependent && !session?.upstream?.object(resource.identity)
        ? await session?.connections.get(resource.connectionKey).read(resource.identity)
        : undefined;
    return live ? observedProperties(resource, live, report) : unseenProperties(resource);
  },
  plan: planRead,
  apply: executeRead,
};
