import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, type KubeObject, type RequestOptions } from "@keelson/cluster";
import pLimit, { type LimitFunction } from "p-limit";
import { answered } from "../../run/answers";
import { memo } from "../../run/memo";
import { Refusal } from "../../run/report";
import type { Session } from "../../run/session";
import { KNOWN, type Site } from "../../run/site";
import type { Planning, Work } from "../role";
import { guardedPatch } from "./slots";

const MAX_ATTEMPTS = 50;

/** What the states of one run share, by cluster and Node. */
interface Shared {
  planned?: Promise<KubeObject | undefined>;
  /** The taints are one list, so our own writers would otherwise keep failing each other's tests. */
  inTurn: LimitFunction;
}
const runs = new WeakMap<Planning, Map<string, Shared>>();

function sharedBy(planning: Planning, site: Site, name: string): Shared {
  if (!runs.has(planning)) runs.set(planning, new Map());
  return memo(runs.get(planning)!, `${site.id}/${name}`, () => ({ inTurn: pLimit(1) }));
}

const read = (site: Site, name: string, { signal }: Session): Promise<KubeObject | undefined> =>
  site.cluster.get({ resource: KNOWN.nodes, name }, { signal });

/** The Node as the plan sees it. It is read once for all its states. */
export function plannedNode(planning: Planning, site: Site, name: string): Promise<KubeObject | undefined> {
  return (sharedBy(planning, site, name).planned ??= read(site, name, planning.session));
}

/** The server answers a failed test with 422 too, but names no field. */
const isOvertaken = (error: unknown): boolean =>
  answered(error, 404, 409) ||
  (answered(error, 422) && !/denied/.test(error.message) && !error.causes.some(({ field }) => field));

const worded = (error: unknown, { report }: Session): unknown =>
  error instanceof ApiError ? new Refusal(report.clean(`The server refused it: ${error.message}`)) : error;

function send(
  site: Site,
  [before, after]: [KubeObject, KubeObject],
  { owner }: Session,
  request: RequestOptions & { dryRun?: boolean },
): Promise<KubeObject> {
  const address = { resource: KNOWN.nodes, name: before.metadata.name };
  return site.cluster.patch(address, guardedPatch(before, after), { ...request, fieldManager: owner.manager });
}

/** Resolves to whether the server could check the change, and throws if it refuses it. */
export async function rehearse(
  planning: Planning,
  site: Site,
  before: KubeObject,
  after: KubeObject,
): Promise<boolean> {
  const { session, command } = planning;
  try {
    await session.limit(() => send(site, [before, after], session, { dryRun: true, signal: session.signal }));
    return true;
  } catch (error) {
    const readOnly = command === "preview" && answered(error, 403) && /cannot patch resource/.test(error.message);
    if (readOnly || isOvertaken(error)) return false;
    throw worded(error, session);
  }
}

/**
 * Changes a Node without losing anyone's update: `change` is asked again whenever another writer came in between.
 * It returns its argument if there is nothing to do. Resolves to false if there is no such Node.
 */
export function changeNode(
  planning: Planning,
  work: Work,
  { site, name }: { site: Site; name: string },
  change: (live: KubeObject) => KubeObject | Promise<KubeObject>,
): Promise<boolean> {
  const { session } = work;
  return sharedBy(planning, site, name).inTurn(async () => {
    for (let attempt = 1; ; attempt++) {
      const live = await read(site, name, session);
      if (!live) return false;
      const wanted = await change(live);
      try {
        if (wanted !== live) await work.write((request) => send(site, [live, wanted], session, request));
        return true;
      } catch (error) {
        if (!isOvertaken(error)) throw worded(error, session);
        if (attempt === MAX_ATTEMPTS) throw new Refusal("Another writer keeps changing the same thing. Run again.");
        await sleep(Math.random() * 5 * attempt);
      }
    }
  });
}
