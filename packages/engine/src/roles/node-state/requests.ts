import { ApiError, type KubeObject, type RequestOptions } from "@keelson/cluster";
import { memo } from "../../model/collections";
import { DiagnosticError } from "../../model/errors";
import type { LiveObjects } from "../../pipeline/live/live-objects";
import type { PlanContext } from "../../pipeline/plan/context";
import { answered } from "../../refusals/answers";
import { isRefusedFor } from "../../refusals/reasons";
import { type ClusterConnection, KNOWN } from "../../session/connection";
import type { Session } from "../../session/session";
import { guardedPatch } from "./slots";

/** The server answers a failed test with 422 too, but names no field. */
export const isOvertaken = (error: unknown): boolean =>
  answered(error, 404, 409) ||
  (answered(error, 422) && !isRefusedFor(error, "denied") && !error.causes.some(({ field }) => field));

export const explainNodeRefusal = (error: unknown, { report }: Session): unknown =>
  error instanceof ApiError
    ? new DiagnosticError("server-refused", report.clean(`The server refused it: ${error.message}`))
    : error;

export const noSuchNode = (): DiagnosticError =>
  new DiagnosticError("not-found", "There is no such node.", "Check its name, or name what brings it in dependsOn.");

export function patchNode(
  connection: ClusterConnection,
  [before, after]: [KubeObject, KubeObject],
  { owner }: Session,
  request: RequestOptions & { dryRun?: boolean },
): Promise<KubeObject> {
  const address = { resource: KNOWN.nodes, name: before.metadata.name };
  return connection.cluster.patch(address, guardedPatch(before, after), { ...request, fieldManager: owner.manager });
}

/** Resolves to whether the server could check the change, and throws if it refuses it. */
export async function dryRunNodePatch(
  { session, command }: PlanContext,
  connection: ClusterConnection,
  before: KubeObject,
  after: KubeObject,
): Promise<boolean> {
  try {
    await session.limit(() =>
      patchNode(connection, [before, after], session, { dryRun: true, signal: session.signal }),
    );
    return true;
  } catch (error) {
    const readOnly = command === "preview" && answered(error, 403) && isRefusedFor(error, "no-permission");
    if (readOnly || isOvertaken(error)) return false;
    throw explainNodeRefusal(error, session);
  }
}

const nodesByPlan = new WeakMap<LiveObjects, Map<string, Promise<KubeObject | undefined>>>();

/** Reads a Node, once in a plan for all its states. */
export function readNode(
  { session, liveObjects }: PlanContext,
  { id, cluster }: ClusterConnection,
  name: string,
): Promise<KubeObject | undefined> {
  const nodes = memo(nodesByPlan, liveObjects, () => new Map<string, Promise<KubeObject | undefined>>());
  return memo(nodes, `${id}/${name}`, () => cluster.get({ resource: KNOWN.nodes, name }, { signal: session.signal }));
}
