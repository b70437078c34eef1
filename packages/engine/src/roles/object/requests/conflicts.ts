import type { Address, Cluster, KubeObject, RequestOptions } from "@keelson/cluster";
import { type Path, formatPath, getPath, isRecord, sameData } from "@keelson/core";
import { withValue } from "../../../manifests/edits";
import { findTaker } from "../../../manifests/field-sets";
import { pathBeside } from "../../../manifests/ignored";
import { formatTime } from "../../../model/drift";
import { DiagnosticErrors, type Issue, option } from "../../../model/errors";
import { isBuiltIn } from "../../../model/identity";
import { isRival } from "../../../model/managers";
import { type Conflict, conflictsIn } from "../../../refusals/details";
import { isRespelling } from "../fields/respelling";

export interface ApplyTarget {
  cluster: Cluster;
  address: Address;
  manager: string;
  live: KubeObject;
  /**
   * Whether a conflict is ours to win.
   * @param isPlaceholder whether the declared value is empty, and so may be meant for someone else to fill in
   */
  wins(conflict: Conflict, isPlaceholder: boolean): boolean;
}

const isBlank = (value: unknown): boolean => value === null || value === "";

/** `caBundle: ""` and an aggregated role's `rules: []` only hold a place. Winning them would cause an outage. */
function isFilledInByOthers(body: KubeObject, { path }: Pick<Conflict, "path">): boolean {
  const value = path && getPath(body, path);
  if (path?.at(-1) === "caBundle") return isBlank(value) || value === "Cg==";
  return path?.join() === "rules" && body.aggregationRule != null;
}

/** An empty text, such as a Secret's `tls.crt`, may be waiting for a controller. An empty list means what it says. */
function isPlaceholder(body: KubeObject, { path }: Pick<Conflict, "path">): boolean {
  const value = path && getPath(body, path);
  return isBlank(value) || (isRecord(value) && Object.keys(value).length === 0);
}

function conflictIssue({ manager, field, path }: Conflict, { metadata }: KubeObject): Issue {
  const time = metadata.managedFields?.find(
    (entry) => entry.manager === manager && entry.subresource !== "status",
  )?.time;
  const name = path ? formatPath(path) : field.replace(/^\./, "");
  return {
    severity: "error",
    code: "conflict",
    message: `${name} is managed by ${manager}, which has set another value${time ? ` (${formatTime(time)})` : ""}.`,
    hint: `Leave it to them with ignoreChanges: [${JSON.stringify(name)}], or take it with ${option(isRival(manager) ? "adopt" : "forceConflicts")}.`,
    path,
  };
}

/** Equal values are no conflict, but the server compares their text. So those are sent as the other manager spells them. */
function withLiveSpellings(body: KubeObject, conflicts: readonly Conflict[], { live }: ApplyTarget): KubeObject {
  return conflicts.reduce((result, { path }) => {
    const there = path && pathBeside(body, path, live);
    if (!path || !there) return result;
    const [theirs, ours] = [getPath(live, there), getPath(body, path)];
    // The server respells the quantities of its own kinds, and any other text there means its very letters.
    const isText =
      ["data", "binaryData", "metadata"].includes(String(path[0])) || (typeof ours === "string" && isBuiltIn(body));
    return !isText && !sameData(theirs, ours) && isRespelling(theirs, ours) ? withValue(result, path, theirs) : result;
  }, body);
}

/** Applies without force first, so that the server names every conflict. It forces only if each is ours to win. */
export async function applyResolvingConflicts(
  applyTarget: ApplyTarget,
  body: KubeObject,
  options: RequestOptions & { dryRun?: boolean },
): Promise<KubeObject> {
  const { cluster, address, manager: fieldManager } = applyTarget;
  try {
    return await cluster.apply(address, body, { ...options, fieldManager });
  } catch (error) {
    const conflicts = conflictsIn(error, body);
    if (conflicts.length === 0) throw error;
    const respelt = withLiveSpellings(body, conflicts, applyTarget);
    if (respelt !== body) return applyResolvingConflicts(applyTarget, respelt, options);
    const contested = conflicts.filter(
      (conflict) => isFilledInByOthers(body, conflict) || !applyTarget.wins(conflict, isPlaceholder(body, conflict)),
    );
    const lost = contested.filter((conflict) => !isFilledInByOthers(body, conflict) && !isPlaceholder(body, conflict));
    if (lost.length > 0) throw new DiagnosticErrors(lost.map((conflict) => conflictIssue(conflict, applyTarget.live)));
    const yielding = contested.reduce((rest, { path }) => withValue(rest, path!, undefined), body);
    return cluster.apply(address, yielding, { ...options, fieldManager, force: contested.length < conflicts.length });
  }
}

function* placeholdersIn(body: KubeObject, value: unknown, path: Path): Generator<Path> {
  if (isPlaceholder(body, { path }) || isFilledInByOthers(body, { path })) yield path;
  else if (typeof value === "object" && value !== null)
    for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value))
      yield* placeholdersIn(body, inner, [...path, key]);
}

/** The body without the placeholders that others have filled in, for when the server can't be asked for its conflicts. */
export function withoutFilledIn(body: KubeObject, { live, manager: ours, wins }: ApplyTarget): KubeObject {
  return [...placeholdersIn(body, body, [])].reverse().reduce((rest, path) => {
    const there = pathBeside(body, path, live);
    const taker = there && findTaker(live, there, [ours]);
    const conflict = taker && {
      manager: taker.manager,
      subresource: taker.subresource,
      field: `.${formatPath(path)}`,
      path,
    };
    return conflict && (isFilledInByOthers(body, conflict) || !wins(conflict, true))
      ? withValue(rest, path, undefined)
      : rest;
  }, body);
}
