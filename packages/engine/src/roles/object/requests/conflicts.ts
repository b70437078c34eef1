import type { Address, Cluster, KubeObject, RequestOptions } from "@keelson/cluster";
import { formatPath, getPath, isRecord, sameData } from "@keelson/core";
import { withValue } from "../../../manifests/edits";
import { pathBeside } from "../../../manifests/ignored";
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
  /** Whether a conflict is ours to win. */
  wins(conflict: Conflict): boolean;
}

export interface ApplyResult {
  result: KubeObject;
  /** The conflicts that were won. */
  won: Conflict[];
}

const isBlank = (value: unknown): boolean => value === null || value === "";

/** `caBundle: ""` and an aggregated role's `rules: []` only hold a place. Winning them would cause an outage. */
function isFilledInByOthers(body: KubeObject, { path }: Conflict): boolean {
  const value = path && getPath(body, path);
  if (path?.at(-1) === "caBundle") return isBlank(value) || value === "Cg==";
  return path?.join() === "rules" && body.aggregationRule != null;
}

/** An empty text, such as a Secret's `tls.crt`, may be waiting for a controller. An empty list means what it says. */
function isPlaceholder(body: KubeObject, { path }: Conflict): boolean {
  const value = path && getPath(body, path);
  return isBlank(value) || (isRecord(value) && Object.keys(value).length === 0);
}

function conflictIssue({ manager, field, path }: Conflict): Issue {
  const name = path ? formatPath(path) : field.replace(/^\./, "");
  return {
    severity: "error",
    code: "conflict",
    message: `${name} is managed by ${manager}, which has set another value.`,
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
  won: Conflict[] = [],
): Promise<ApplyResult> {
  const { cluster, address, manager: fieldManager } = applyTarget;
  try {
    return { result: await cluster.apply(address, body, { ...options, fieldManager }), won };
  } catch (error) {
    const conflicts = conflictsIn(error, body);
    if (conflicts.length === 0) throw error;
    const respelt = withLiveSpellings(body, conflicts, applyTarget);
    if (respelt !== body) return applyResolvingConflicts(applyTarget, respelt, options, won);
    const contested = conflicts.filter((conflict) => isFilledInByOthers(body, conflict) || !applyTarget.wins(conflict));
    const lost = contested.filter((conflict) => !isFilledInByOthers(body, conflict) && !isPlaceholder(body, conflict));
    if (lost.length > 0) throw new DiagnosticErrors(lost.map(conflictIssue));
    const yielding = contested.reduce((rest, { path }) => withValue(rest, path!, undefined), body);
    won.push(...conflicts.filter((conflict) => !contested.includes(conflict)));
    return { result: await cluster.apply(address, yielding, { ...options, fieldManager, force: won.length > 0 }), won };
  }
}
