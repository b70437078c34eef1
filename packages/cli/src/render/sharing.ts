import { type Change, type Step, groupBy } from "@keelson/engine";
import { INSIDE, refine } from "./fragments";
import { inline } from "./values";

/** Changes that several objects have in common. */
export interface Shared {
  steps: Step[];
  changes: Change[];
}

/** From this many objects on, or places in one, a change is shown once. */
const MANY = { objects: 3, places: 4 };

/** What differs between two places of one change: which item of a list, and which key holds a document. */
const SELECTOR = new RegExp(
  String.raw`\[[^\]]*\](?=.)|(?<=^(?:data|binaryData))(?:\.[^ ]+|\[".*?"\])(?=${INSIDE})`,
  "g",
);

const likeness = ({ path, before, after, drift, time, regenerated }: Change): string =>
  inline([path.replace(SELECTOR, "[*]"), [before], [after], typeof before, typeof after, drift, time, regenerated]);

/** One change that stands for all of these, with `*` where their paths differ. */
function generalized([first, ...others]: readonly Change[]): Change {
  const selectors = others.map(({ path }) => path.match(SELECTOR) ?? []);
  let index = -1;
  const path = first!.path.replace(
    SELECTOR,
    (own) => (index++, selectors.every((theirs) => theirs[index] === own) ? own : "[*]"),
  );
  return { ...first!, path };
}

function withRepeatsJoined(changes: readonly Change[]): Change[] {
  const groups = groupBy(changes, likeness);
  return changes.flatMap((change) => {
    const same = groups.get(likeness(change))!;
    if (same.length < MANY.places) return [change];
    const joined = generalized(same);
    return change === same[0] ? [{ ...joined, path: `${joined.path} (${same.length} places)` }] : [];
  });
}

/** Each step's changes in their smallest parts, and apart from them those that many updates share. With `full`, none is joined. */
export function shareChanges(steps: readonly Step[], full: boolean): { shared: Shared[]; own: Map<Step, Change[]> } {
  const refined = new Map(steps.map((step) => [step, (step.changes ?? []).flatMap(refine)]));
  if (full) return { shared: [], own: refined };
  const places = [...refined].flatMap(([step, changes]) =>
    // Drift stays with its object, whose heading says where that is declared.
    step.op === "update"
      ? changes.filter(({ drift }) => !drift || !step.location).map((change) => ({ step, change }))
      : [],
  );
  const common = [...groupBy(places, ({ change }) => likeness(change)).values()]
    .map((same) => ({ steps: [...new Set(same.map(({ step }) => step))], changes: same.map(({ change }) => change) }))
    .filter((one) => one.steps.length >= MANY.objects);
  const taken = new Set(common.flatMap(({ changes }) => changes));
  const shared = [...groupBy(common, (one) => one.steps.map(({ id }) => id).join("\n")).values()].map((same) => ({
    steps: same[0]!.steps,
    changes: same.map(({ changes }) => generalized(changes)),
  }));
  const own = [...refined].map(
    ([step, changes]) => [step, withRepeatsJoined(changes.filter((one) => !taken.has(one)))] as const,
  );
  return { shared: shared.sort((a, b) => b.steps.length - a.steps.length), own: new Map(own) };
}
