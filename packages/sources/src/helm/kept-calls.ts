import { bcrypt } from "../reader/library";
import { align, type Match } from "./alignment";
import { isReusable, hasOwnKey, isSignedBy } from "./certificates";
import { templateName } from "./instrument";
import { callsIn, leavesOf, textsOf, type Leaf } from "./leaves";
import type { Rendered } from "./output";
import { bySlot, isCertificate, repeating, type RandomCall, type Supplier } from "./random-calls";
import { randomLeaves } from "./regenerated";

/** A rendering with new random values, beside what the release has now. */
export interface Comparison {
  objects: readonly Rendered[];
  calls: readonly RandomCall[];
  /** What each of the objects is now, if it exists. */
  earlier: ReadonlyMap<Rendered, Rendered>;
  /** The calls of the stored rendering, and its objects. */
  stored: { calls: readonly RandomCall[]; objects: readonly Rendered[] };
  /** The objects whose values the user has asked to rotate. */
  rotated: ReadonlySet<Rendered>;
}

interface Place {
  entry: Rendered;
  key: string;
  leaf: Leaf;
}

function findPlaces(objects: readonly Rendered[], calls: readonly RandomCall[]): Map<RandomCall, Place[]> {
  const places = new Map<RandomCall, Place[]>();
  for (const entry of objects)
    for (const [key, leaf] of randomLeaves(entry))
      for (const call of callsIn(entry.pins?.[key] ?? leaf.value, calls))
        places.set(call, [...(places.get(call) ?? []), { entry, key, leaf }]);
  return places;
}

/** Whether a value is there to make each upgrade differ: in the name of a Job, or only in annotations of pods. */
export function forcesChange(places: readonly Omit<Place, "leaf">[]): boolean {
  const namesRun = ({ entry, key }: Omit<Place, "leaf">): boolean =>
    key === "/metadata/name" && ["Job", "Pod"].includes(entry.object.kind);
  return places.some(namesRun) || places.every(({ key }) => key.includes("/template/metadata/annotations/"));
}

/** What stands in the places of each call's result now, the best fit first. */
function findMatches({ objects, calls, earlier, stored }: Comparison): Match[] {
  const matches = objects.flatMap((entry) => {
    const twin = earlier.get(entry);
    if (!twin) return [];
    const [now, then] = [leavesOf(entry.object), leavesOf(twin.object)];
    const added = randomLeaves(entry).filter(([key]) => !then.has(key));
    const removed = randomLeaves(twin).filter(([key]) => !now.has(key));
    // One random value that goes while one comes is taken for a renamed key.
    const renamed = added.length === 1 && removed.length === 1 ? removed[0]?.[1] : undefined;
    return randomLeaves(entry).flatMap(([key, { value }]) => {
      const old = twin.pins?.[key] ?? (then.get(key) ?? renamed)?.value;
      return old === undefined ? [] : align(value, calls, old, stored.calls);
    });
  });
  return matches.sort((a, b) => b.score - a.score || 0);
}

/** The earlier call that has left these texts: a stored one, or else one that is pieced together from them. */
function earlierCall(
  call: RandomCall,
  matches: readonly Match[],
  stored: readonly RandomCall[],
): RandomCall | undefined {
  const [first, second] = [0, 1].map((part) => matches.find((one) => one.call === call && one.part === part)?.was);
  const found = (first ?? second)?.toLowerCase();
  if (found === undefined) return undefined;
  const known = stored.find(
    (one) => one.name === call.name && textsOf(one).some((text) => text.toLowerCase() === found),
  );
  if (known) return known;
  const pieced = (result: RandomCall["result"]): RandomCall => ({ ...call, args: undefined, result });
  if (isCertificate(call.result))
    return first ? pieced({ Cert: `${first}\n`, Key: second ? `${second}\n` : call.result.Key }) : undefined;
  if (call.name === "encryptAES" || !first) return undefined;
  if (typeof call.result === "number") return /^-?\d+$/.test(first) ? pieced(Number(first)) : undefined;
  return pieced(call.name === "genPrivateKey" ? `${first}\n` : first);
}

/** Whether a result that was read from an object is one for these arguments. Any password is. */
function couldComeFrom({ name, result }: RandomCall, args: unknown[], issuer: string | undefined): boolean {
  if (isCertificate(result)) return !issuer || isSignedBy(result, issuer);
  if (name !== "bcrypt" && name !== "htpasswd") return true;
  const [, user = "", hash] = /^(?:(.*):)?(\$2[aby]\$\d\d\$[\w./]{53})$/.exec(String(result)) ?? [];
  return hash !== undefined && user === (args.at(-2) ?? "") && bcrypt().compareSync(String(args.at(-1)), hash);
}

/** A result that no object shows as it is, such as one that goes into a checksum, is known only by its site. */
function matchBySite(hidden: readonly RandomCall[], { stored }: Comparison): [RandomCall, RandomCall][] {
  const shown = findPlaces(stored.objects, stored.calls);
  const earlier = bySlot(stored.calls.filter((call) => !shown.has(call)));
  return [...bySlot(hidden)].flatMap(([slot, call]) => (earlier.has(slot) ? [[call, earlier.get(slot)!]] : []));
}

/** Whether a call stands in the template of one of these objects, or in a helper that such a template may use. */
function mayGoInto(entries: readonly Rendered[], { site }: RandomCall, calls: readonly RandomCall[]): boolean {
  const hasHiddenValue = (entry: Rendered): boolean =>
    randomLeaves(entry).some(([key, { value }]) => key.startsWith("/data/") && callsIn(value, calls).length === 0);
  return entries.some(
    (entry) => hasHiddenValue(entry) && (/^(\S*\/)?_/.test(site) || site.startsWith(`${templateName(entry.file)} `)),
  );
}

/** Decides which calls get an earlier result. `rotated` are those that get a new one because the user has asked. */
export function chooseKeptCalls(comparison: Comparison): { supply: Supplier | undefined; rotated: RandomCall[] } {
  const { objects, calls, stored } = comparison;
  const places = findPlaces(objects, calls);
  const matches = findMatches(comparison);
  const hidden = calls.filter((call) => !places.has(call));
  const kept = new Map(matchBySite(hidden, comparison));
  for (const [call, own] of places) {
    const earlier = forcesChange(own) ? undefined : earlierCall(call, matches, stored.calls);
    if (earlier) kept.set(call, earlier);
  }

  const rotated = calls.filter((call) => places.get(call)?.some(({ entry }) => comparison.rotated.has(entry)));
  // A checksum of a Secret renders its template once more, and must change with it.
  const sites = new Set(rotated.map(({ site }) => site));
  rotated.push(...hidden.filter((call) => sites.has(call.site) || mayGoInto([...comparison.rotated], call, calls)));
  for (const call of rotated) kept.delete(call);

  const secrets = objects.filter(({ object }) => object.kind === "Secret");
  for (const [call, { result }] of kept) {
    const isOutdated = isCertificate(result) && isCertificate(call.result) && !isReusable(result, call.result);
    if (isOutdated || (call.name === "now" && !mayGoInto(secrets, call, calls))) kept.delete(call);
  }
  // A certificate whose key no object had will do only while nothing needs that key.
  for (const [call, { result }] of kept) {
    if (!isCertificate(result) || !isCertificate(call.result) || hasOwnKey(result)) continue;
    const { Cert, Key } = call.result;
    const unsigned = calls.filter((other) => other.issuer === Cert && !kept.has(other));
    const showsKey = places.get(call)?.some(({ leaf }) => callsIn(leaf.value, [{ ...call, result: Key }]).length > 0);
    if (showsKey || unsigned.length > 0) kept.delete(call);
    if (unsigned.some((other) => rotated.includes(other))) rotated.push(call);
  }

  if (kept.size === 0) return { supply: undefined, rotated };
  const [slots, repeat] = [bySlot(calls), repeating(calls)];
  const hiddenTexts = hidden.flatMap(textsOf);
  const supply: Supplier = (call, slot, args) => {
    const earlier = kept.get(slots.get(slot)!);
    // An authority that no object shows can't be told from another.
    const issuer = hiddenTexts.includes(call.issuer?.trim() ?? "") ? undefined : call.issuer;
    const fits = earlier && (earlier.args ? earlier.args === call.args : couldComeFrom(earlier, args, issuer));
    return fits ? earlier.result : repeat(call, slot, args);
  };
  return { supply, rotated };
}
