import { KeelsonError, deepCopy, getPath, sameData, setField, type Path } from "@keelson/core";
import type { LoadedChart, Occasion, Output } from "./chart";
import { hookEvents } from "./hooks";
import { chooseKeptCalls, forcesChange, type Comparison } from "./kept-calls";
import { callsIn, isStringData, layersOf, leavesOf, steadyWords, textsOf, wordsOf } from "./leaves";
import { findCounterpart, isHook, type Rendered } from "./output";
import { isRenewable, type RandomCall } from "./random-calls";
import { markRegenerated, randomLeaves } from "./regenerated";

/** What is known of the release's present values. */
export interface Earlier {
  /** The stored rendering, or what another tool has on record. */
  objects: readonly Rendered[];
  /** The random calls, if Keelson has recorded them. Without them, the live objects count for more than `objects`. */
  calls?: readonly RandomCall[] | undefined;
  /** Whether the chart and its values are the same as then, so that a random value can be kept without being understood. */
  sameInputs?: boolean;
}

/**
 * The earlier rendering of an object. One of another name counts only if that name is random, or the template has no
 * other.
 */
function findEarlier(entry: Rendered, all: readonly Rendered[], earlier: readonly Rendered[]): Rendered | undefined {
  const twin = findCounterpart(entry, all, earlier);
  const isAlone = (list: readonly Rendered[]): boolean =>
    list.filter(({ file, object }) => file === entry.file && object.kind === entry.object.kind).length === 1;
  const hasRandomName = entry.regenerated?.some((path) => path.join() === "metadata,name");
  const isSame = twin?.object.metadata.name === entry.object.metadata.name;
  return isSame || hasRandomName || (isAlone(all) && isAlone(earlier)) ? twin : undefined;
}

async function findAllEarlier(
  chart: LoadedChart,
  objects: readonly Rendered[],
  { objects: earlier, calls }: Earlier,
): Promise<Map<Rendered, Rendered>> {
  const pairs = objects.map(async (entry): Promise<[Rendered, Rendered][]> => {
    if (!entry.regenerated) return [];
    const twin = findEarlier(entry, objects, earlier);
    const isOnRecord = calls && twin?.object.metadata.name === entry.object.metadata.name;
    const live = isOnRecord ? undefined : await chart.readLive(entry.object);
    const found = live ? ({ ...twin, file: entry.file, object: live } as Rendered) : twin;
    return found ? [[entry, found]] : [];
  });
  return new Map((await Promise.all(pairs)).flat());
}

/**
 * Gives an object the earlier values that no call could be made to repeat, such as a checksum that Helm has rendered.
 * Each holds for as long as the template gives the same in its place.
 * @param isPinned whether a value is to be kept from now on
 */
export function withPins(
  entry: Rendered,
  twin: Rendered,
  isPinned: (key: string, old: unknown) => boolean = () => false,
): Rendered {
  const [object, then] = [deepCopy(entry.object), leavesOf(twin.object)];
  const pins: Record<string, unknown> = {};
  const put = (path: Path, value: unknown): void =>
    setField(getPath(object, path.slice(0, -1)) as object, path.at(-1)!, value);
  for (const [key, { path, value }] of randomLeaves(entry)) {
    const old = then.get(key)?.value;
    if (old === undefined || sameData(old, value) || !(sameData(twin.pins?.[key], value) || isPinned(key, old)))
      continue;
    pins[key] = value;
    put(path, isStringData(object, path) ? Buffer.from(String(old), "base64").toString() : old);
  }
  return Object.keys(pins).length > 0 ? { ...entry, object, pins } : entry;
}

/** Refuses to copy a pinned value to another place, which would then get a value that fits nothing. */
function refuseUnpinnedCopies(objects: readonly Rendered[], calls: readonly RandomCall[]): void {
  for (const { object, pins = {} } of objects.filter(({ object: { kind } }) => kind === "Secret"))
    for (const [key, value] of Object.entries(pins)) {
      const text = layersOf(value)[1]!;
      if (text.length < 8 || callsIn(value, calls).length > 0) continue;
      const holdsCopy = (entry: Rendered): boolean =>
        randomLeaves(entry).some(([, leaf]) => layersOf(leaf.value).some((layer) => layer.includes(text)));
      const copy = objects.find(holdsCopy)?.object;
      if (copy)
        throw new KeelsonError(
          `${copy.kind} ${copy.metadata.name} needs the random ${key.replace("/data/", "")} of the Secret ${object.metadata.name}, ` +
            "which the chart can't be made to repeat. Set that value in the chart's values.",
        );
    }
}

/** Sorts an object's random values into those that hold nothing new, and those in which a new one ousts one in use. */
function judge(
  entry: Rendered,
  twin: Rendered,
  steady: (key: string) => ReadonlySet<string>,
  { calls, earlierCalls, rotated }: Record<"calls" | "earlierCalls" | "rotated", readonly RandomCall[]>,
): Pick<Rendered, "kept" | "lost"> {
  const [kept, lost]: [Path[], Path[]] = [[], []];
  const then = leavesOf(twin.object);
  const wordsIn = (some: readonly RandomCall[]): Set<string> =>
    new Set(
      some
        .flatMap(textsOf)
        .flatMap(wordsOf)
        .map((word) => word.toLowerCase()),
    );
  for (const [key, { path, value }] of randomLeaves(entry)) {
    const old = then.get(key);
    if (!old) continue;
    const [now, before] = [value, old.value].map((one) => new Set(wordsOf(one))) as [Set<string>, Set<string>];
    const [held, plain] = [callsIn(value, calls), steady(key)];
    const fresh = [...now].filter((word) => !before.has(word) && !plain.has(word));
    const excused = wordsIn([...held.filter(isRenewable), ...rotated]);
    const ofCalls = wordsIn(twin.pins?.[key] === undefined ? callsIn(old.value, earlierCalls) : []);
    const unexcused = fresh.filter((word) => !excused.has(word.toLowerCase()));
    const shown = wordsIn(held);
    const hasHidden = unexcused.some((word) => !shown.has(word.toLowerCase()));
    const vanished = [...before].filter(
      (word) => !now.has(word) && (ofCalls.size === 0 || hasHidden || ofCalls.has(word.toLowerCase())),
    );
    const matters = entry.object.kind === "Secret" ? key.startsWith("/data/") : held.length > 0;
    const isLost = matters && !forcesChange([{ entry, key }]) && unexcused.length > 0 && vanished.length > 0;
    // A loss that a targeted run has stored is still ahead.
    if (isLost || (!isHook(entry) && twin.lost?.some((other) => sameData(other, old.path)))) lost.push(path);
    else if (fresh.length === 0) kept.push(path);
  }
  return { kept, lost };
}

/**
 * Refuses a rendering in which a hook would lose a value in use. A hook is made anew whatever it holds, so
 * `ignoreChanges` can't prevent the loss as it can in an object.
 */
async function refuseLossInHooks(
  chart: LoadedChart,
  { revision }: Occasion,
  objects: readonly Rendered[],
): Promise<void> {
  const runs = (event: string): boolean =>
    !chart.request.skipHooks && event.endsWith(revision.isUpgrade ? "-upgrade" : "-install");
  const hooks = objects.filter((one) => one.object.kind === "Secret" && one.lost?.length && hookEvents(one).some(runs));
  const lives = await Promise.all(hooks.map(({ object }) => chart.readLive(object)));
  const hook = hooks.find((_, index) => lives[index]);
  if (!hook) return;
  throw new KeelsonError(
    `The hook Secret ${hook.object.metadata.name} would get a new random ${hook.lost?.map((path) => path.at(-1)).join(", ")} ` +
      "in place of the one in use, which can't be kept. Set that value in the chart's values, or delete the Secret to have a new one.",
  );
}

/**
 * Renders a chart with the random values that its release has. A first rendering shows where each value goes, the
 * earlier objects show what is there now, and a last rendering is given that.
 * @param isRotated whether the user has asked for new values in an object
 */
export async function renderKeepingValues(
  chart: LoadedChart,
  occasion: Occasion,
  earlier: Earlier,
  isRotated: (entry: Rendered) => boolean = () => false,
): Promise<Output> {
  const first = await chart.render(occasion);
  const second = await chart.renderDifferently(occasion, first);
  if (!second) return first;
  const objects = markRegenerated(first.objects, second.objects);
  const comparison: Comparison = {
    objects,
    calls: first.calls,
    earlier: await findAllEarlier(chart, objects, earlier),
    stored: { calls: earlier.calls ?? [], objects: earlier.objects },
    rotated: new Set(objects.filter(isRotated)),
  };
  const { supply, rotated } = chooseKeptCalls(comparison);
  const last = supply ? await chart.render(occasion, supply) : first;

  const judged = last.objects.map((rendered) => {
    const original = findCounterpart(rendered, last.objects, objects);
    const twin = original && comparison.earlier.get(original);
    const entry = original?.regenerated ? { ...rendered, regenerated: original.regenerated } : rendered;
    if (!original || !twin || comparison.rotated.has(original)) return entry;
    const [one, other] = [original, findCounterpart(original, objects, second.objects) ?? original].map(({ object }) =>
      leavesOf(object),
    );
    const steady = (key: string): Set<string> => steadyWords(one?.get(key)?.value, other?.get(key)?.value);
    const isPinned = (key: string, old: unknown): boolean =>
      earlier.sameInputs === true && [...steady(key)].every((word) => wordsOf(old).includes(word));
    const pinned = withPins(entry, twin, isPinned);
    const earlierCalls = [...comparison.stored.calls, ...last.calls];
    return { ...pinned, ...judge(pinned, twin, steady, { calls: last.calls, earlierCalls, rotated }) };
  });
  refuseUnpinnedCopies(judged, last.calls);
  await refuseLossInHooks(chart, occasion, judged);
  return { ...last, objects: judged };
}
