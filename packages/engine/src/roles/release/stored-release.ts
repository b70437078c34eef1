import { type StoredRelease, matchesWildcard } from "@keelson/core";
import { inheritedResource } from "../../features/takeover/inheritance";
import { type Identity, identityKey } from "../../model/identity";
import { namesObject, parseTarget } from "../../model/target-names";
import type { Draft, ResolveContext } from "../../pipeline/resolve/draft";
import { automaticName } from "../object/naming";
import { type ReleaseName, isSameRelease, releaseData } from "./entry";
import { readRendering } from "./renderings";

/**
 * What the stack has on record of a chart's release. That goes with its name and namespace, so a resource that has been
 * renamed finds it again.
 * @param isDeclared whether the program has a resource of this URN
 */
export async function findStoredRelease(
  draft: Draft,
  name: ReleaseName,
  isDeclared: (urn: string) => boolean,
  { inventory, session, report }: ResolveContext,
): Promise<StoredRelease> {
  if (!inventory || !session) return { rendering: undefined, lastRevision: 0, installed: false };
  const isOwn = (urn: string): boolean => urn === draft.urn || draft.aliases.includes(urn);
  const all = [...inventory.entries.values()].flatMap((entry) => {
    const data = releaseData(entry);
    return data ? [{ ...data, matches: entry.cluster === draft.placement.cluster && isSameRelease(data, name) }] : [];
  });
  const candidates = all.filter(({ matches }) => matches);
  const found = candidates.find(({ chart }) => isOwn(chart)) ?? candidates.find(({ chart }) => !isDeclared(chart));
  if (!found) {
    // Format 1 may list a chart as installed and have no rendering of it.
    const installed = !all.some(({ chart }) => isOwn(chart)) && inventory.facts.installed.some(isOwn);
    return { rendering: undefined, lastRevision: 0, installed };
  }
  const rendering = await readRendering(inventory.store, found, { signal: session.signal });
  if (!rendering)
    report.warn(
      "damaged-state",
      draft,
      `The Secret ${found.secrets[0]}, which held its last rendering, has been deleted, so it is rendered anew, with the random values of its live objects.`,
    );
  const installed = found.lastRevision > 1 || !found.unfinished || inventory.facts.installed.includes(found.chart);
  return { rendering, lastRevision: found.lastRevision, rotation: found.rotation, installed };
}

/** Whether `--replace` names a chart or one of its objects. The chart must know before it renders them. */
export function isReplaced(
  draft: Draft,
  object: Identity | undefined,
  { session, inventory }: ResolveContext,
): boolean {
  return (session?.options.replace ?? []).some((target) => {
    if (object) return namesObject(target, object) || target === inventory?.entries.get(identityKey(object))?.urn;
    const { type, name } = parseTarget(target);
    const releases = [...(inventory?.entries.values() ?? [])].flatMap((entry) => {
      const data = releaseData(entry);
      return type && data?.chart === draft.urn ? [data.release, `${data.namespace}/${data.release}`] : [];
    });
    const isNamed = matchesWildcard(name, draft.declaration.name) || releases.includes(name);
    return target === draft.urn || (isNamed && [undefined, "chart", "release"].includes(type));
  });
}

/** The name of a release that the program doesn't name, if that is not the logical name. */
export function findReleaseName(draft: Draft, context: ResolveContext): string | undefined {
  const { inventory } = context;
  const releases = [...(inventory?.entries.values() ?? [])].flatMap((entry) => releaseData(entry) ?? []);
  const recorded = [draft.urn, ...draft.aliases]
    .map((urn) => releases.findLast(({ chart }) => chart === urn))
    .find(Boolean)?.release;
  const automatic = automaticName(draft);
  if (recorded && (automatic || /-[0-9a-f]{8}$/.test(recorded))) return recorded;
  // Format 1 may have deployed the chart under its logical name, with no rendering.
  return inventory?.facts.installed.includes(draft.urn)
    ? undefined
    : (inheritedResource(draft, context)?.release?.name ?? automatic);
}
