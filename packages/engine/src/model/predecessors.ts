import { groupKind as toGroupKind } from "@keelson/core";
import type { Entry } from "./entry";
import { type ResolvedNode, ownsObject } from "./nodes";

/**
 * Among the entries that have left the program, those whose place an object may take: what its resource had under other
 * names. A chart's or a file's resources are named after their objects, so failing those it is any object of its kind.
 */
export function predecessorsAmong<E extends Entry>(
  leaving: readonly E[],
  node: ResolvedNode,
): { own: E[]; likely: E[] } {
  const { urn, aliases, identity } = node;
  const own = leaving.filter((entry) => entry.urn === urn || aliases.includes(entry.urn));
  const isAlike = (entry: E): boolean =>
    ownsObject(entry) &&
    !entry.deletion.retainOnDelete &&
    entry.cluster === identity?.cluster &&
    toGroupKind(entry) === toGroupKind(identity);
  return { own, likely: own.length > 0 ? own : leaving.filter(isAlike) };
}
