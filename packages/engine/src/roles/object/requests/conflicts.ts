import type { KubeObject, ManagedFieldsEntry, RequestOptions } from "@keelson/cluster";
import { type Path, formatPath, getPath, isRecord, sameData } from "@keelson/core";
import { withValue } from "../../../manifests/edits";
import { findTaker } from "../../../manifests/field-sets";
import { pathBeside } from "../../../manifests/ignored";
import { formatTime } from "../../../model/drift";
import { DiagnosticErrors, type Issue, option } from "../../../model/errors";
import { isBuiltIn } from "../../../model/identity";
import { isEditor, isPredecessor, isRival } from "../../../model/managers";
import { type Conflict, conflictsIn } from "../../../refusals/details";
import { withControllerEdits } from "../fields/controller-edits";
import { isRespelling } from "../fields/respelling";
import { type Destination, applyManifest } from "./repeated-keys";

export interface ApplyTarget extends Destination {
  manager: string;
  live: KubeObject;
  /**
   * Whether a conflict is ours to win.
   * @param isPlaceholder whether the declared value is empty, and so may be meant for someone else to fill in
   */
  wins(conflict: Conflict, isPlaceholder: boolean): boolean;
  /** The manifest as it was last applied, if that is known, and if others' additions to it may stay. */
  lastApplied?: (() => Promise<KubeObject | undefined>) | undefined;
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

/** The server respells the quantities of its own kinds, and any other text there means its very letters. */
const isText = (body: KubeObject, path: Path): boolean =>
  ["data", "binaryData", "metadata"].includes(String(path[0])) ||
  (typeof getPath(body, path) === "string" && isBuiltIn(body));

/** The value that another object has in a field of the body. */
function valueBeside(body: KubeObject, path: Path, other: KubeObject): unknown {
  const there = pathBeside(body, path, other);
  return there && getPath(other, there);
}

/** Equal values are no conflict, but the server compares their text. So those are sent as the other manager spells them. */
function withLiveSpellings(body: KubeObject, conflicts: readonly Conflict[], { live }: ApplyTarget): KubeObject {
  return conflicts.reduce((result, { path }) => {
    const theirs = path && valueBeside(body, path, live);
    if (!path || theirs === undefined || isText(body, path)) return result;
    const ours = getPath(body, path);
    return !sameData(theirs, ours) && isRespelling(theirs, ours) ? withValue(result, path, theirs) : result;
  }, body);
}

/** By conflict: the declared value, with what a controller has respelt in it or added to it since it was last applied. */
async function mergeControllerEdits(
  body: KubeObject,
  conflicts: readonly Conflict[],
  { live, lastApplied }: ApplyTarget,
): Promise<Map<Conflict, unknown>> {
  const candidates = conflicts.filter(
    ({ manager, subresource }) => !subresource && !isPredecessor(manager) && !isEditor(manager) && !isRival(manager),
  );
  const applied = candidates.length > 0 ? await lastApplied?.() : undefined;
  const merged = candidates.map((conflict) => {
    const { path } = conflict;
    if (!applied || !path) return [conflict, undefined] as const;
    const values = {
      base: valueBeside(body, path, applied),
      live: valueBeside(body, path, live),
      declared: getPath(body, path),
    };
    return [conflict, withControllerEdits(values, { respells: !isText(body, path) })] as const;
  });
  return new Map(merged.filter(([, value]) => value !== undefined));
}

/** Puts the managers back on record for the fields that an apply has forced, so that the next one keeps their additions too. */
async function shareAgain(
  { cluster, address, live, manager }: ApplyTarget,
  applied: KubeObject,
  shared: readonly Conflict[],
  options: RequestOptions,
): Promise<KubeObject> {
  const isSharer = ({ manager, subresource }: ManagedFieldsEntry): boolean =>
    !subresource && shared.some((one) => one.manager === manager);
  const entries = (live.metadata.managedFields ?? []).filter(isSharer);
  if (sameData(applied.metadata.managedFields?.filter(isSharer), entries)) return applied;
  // Of two entries for one manager, the server keeps the later.
  const patch = entries.map((value) => ({ op: "add", path: "/metadata/managedFields/-", value }));
  return cluster.patch(address, [{ op: "test", path: "/metadata/uid", value: applied.metadata.uid }, ...patch], {
    ...options,
    fieldManager: manager,
  });
}

/** Applies without force first, so that the server names every conflict. It forces only if each is ours to win. */
export async function applyResolvingConflicts(
  applyTarget: ApplyTarget,
  body: KubeObject,
  options: RequestOptions & { dryRun?: boolean },
): Promise<KubeObject> {
  const fieldManager = applyTarget.manager;
  try {
    return await applyManifest(applyTarget, body, { ...options, fieldManager });
  } catch (error) {
    const conflicts = conflictsIn(error, body);
    if (conflicts.length === 0) throw error;
    const respelt = withLiveSpellings(body, conflicts, applyTarget);
    if (respelt !== body) return applyResolvingConflicts(applyTarget, respelt, options);
    const isWon = (conflict: Conflict): boolean =>
      !isFilledInByOthers(body, conflict) && applyTarget.wins(conflict, isPlaceholder(body, conflict));
    const open = conflicts.filter((conflict) => !isFilledInByOthers(body, conflict) && !isPlaceholder(body, conflict));
    const merged = await mergeControllerEdits(body, open, applyTarget);
    const contested = conflicts.filter((conflict) => !merged.has(conflict) && !isWon(conflict));
    const lost = contested.filter((conflict) => open.includes(conflict));
    if (lost.length > 0) throw new DiagnosticErrors(lost.map((conflict) => conflictIssue(conflict, applyTarget.live)));
    let sent = [...merged].reduce((rest, [{ path }, value]) => withValue(rest, path!, value), body);
    sent = contested.reduce((rest, { path }) => withValue(rest, path!, undefined), sent);
    // What was copied from the live object holds only for the state that was seen.
    if (merged.size > 0)
      sent = withValue(
        sent,
        ["metadata", "resourceVersion"],
        body.metadata.resourceVersion ?? applyTarget.live.metadata.resourceVersion,
      );
    const applied = await applyManifest(applyTarget, sent, {
      ...options,
      fieldManager,
      force: contested.length < conflicts.length,
    });
    const shared = [...merged.keys()].filter(
      (conflict) => !isRespelling(merged.get(conflict), getPath(body, conflict.path!)),
    );
    return shared.length > 0 && !options.dryRun ? shareAgain(applyTarget, applied, shared, options) : applied;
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
