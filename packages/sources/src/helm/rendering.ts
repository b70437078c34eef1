import {
  type Expansion,
  type Fields,
  type HelmRecord,
  KeelsonError,
  type ReleaseRendering,
  getField,
  mergeFields,
  sameData,
} from "@keelson/core";
import { adopt } from "./adoption";
import type { LoadedChart, Occasion, Output } from "./chart";
import { helmHooks } from "./hooks";
import { asFloats, type Integers } from "./integers";
import type { Lookup } from "./lookups";
import { maskNotes } from "./notes";
import { findCounterpart, type Rendered } from "./output";
import { repeating, type RandomCall } from "./random-calls";
import { renderKeepingValues, withPins } from "./random-values";
import { findHelmReleases } from "./record";
import { listDifferences } from "./regenerated";

/** What is stored of a release. It is a stored format: a new field must be optional. */
export interface Rendering extends ReleaseRendering {
  /** The digests of the chart and its values, and of what else it could see. */
  inputs: string;
  environment: string;
  lookups: Lookup[];
  isUpgrade: boolean;
  /** The objects before a post-renderer and transformations, and without `crds/`. */
  objects: Rendered[];
  crdFiles: string[];
  /** Which values were secret, and the objects for other values in their place. */
  secrets: unknown;
  decoys?: Rendered[] | undefined;
  calls?: RandomCall[] | undefined;
  integers?: Integers | undefined;
  /** Set if the release was adopted. It has `inputs` if Helm had deployed the same inputs. */
  adopted?: { inputs?: string | undefined; differences?: string[] | undefined } | undefined;
}

/** Puts together what is stored of a dry run. */
async function complete(
  chart: LoadedChart,
  occasion: Occasion,
  { objects, record, lookups, calls }: Omit<Output, "calls"> & Pick<Rendering, "calls">,
): Promise<Omit<Rendering, "crdFiles">> {
  const { name, namespace, values } = chart.request;
  const decoys = await chart.renderDecoys(occasion, calls);
  const notes = record?.info.notes ?? "";
  const secrets = [...objects.map(({ object }) => object), ...((await chart.lookups?.secrets()) ?? [])].filter(
    ({ kind }) => kind === "Secret",
  );
  const { metadata = { name: chart.contents.name, version: chart.contents.version }, values: defaults } =
    record?.chart ?? {};
  return {
    record: {
      name,
      namespace,
      version: occasion.revision.number,
      info: { notes },
      chart: { metadata, values: defaults },
      config: record?.config,
      hooks: helmHooks(objects),
    },
    shownNotes: maskNotes(notes, decoys && (decoys.record?.info.notes ?? ""), values, secrets),
    inputs: chart.inputs,
    environment: await chart.environment(),
    lookups,
    isUpgrade: occasion.revision.isUpgrade,
    objects,
    calls,
    integers: occasion.integers,
    secrets: values.secrets,
    decoys: decoys?.objects,
  };
}

/** How a stored rendering passed integers. Earlier versions of Keelson, like Pulumi, passed every number as a float. */
const integersOf = (stored: Rendering): Integers => stored.integers ?? { floats: asFloats(stored.record.config) };

/** Whether the chart still gives the objects of a stored rendering. Resolves to what it has read, if so. */
async function repeat(chart: LoadedChart, occasion: Occasion, stored: Rendering): Promise<Lookup[] | undefined> {
  const { objects, calls } = stored;
  const again = calls
    ? await chart.render(occasion, repeating(calls))
    : await renderKeepingValues(chart, occasion, { objects, sameInputs: true });
  const pinned = again.objects.map((entry) => {
    const twin = findCounterpart(entry, again.objects, objects);
    return twin?.pins ? withPins({ ...entry, regenerated: twin.regenerated }, twin) : entry;
  });
  return listDifferences(pinned, objects, calls !== undefined).length === 0 ? again.lookups : undefined;
}

/** The stored rendering, if it still is what the chart would give. Helm runs only if something that it read has changed. */
async function confirm(chart: LoadedChart, stored: Rendering): Promise<Rendering | undefined> {
  const { objects, record, lookups, isUpgrade } = stored;
  const revision = { number: record.version, isUpgrade };
  const occasion = { revision, deployed: objects, repeating: lookups, integers: integersOf(stored) };
  const environment = await chart.environment();
  let current = stored;
  if (environment !== stored.environment || !(await chart.lookups?.areUnchanged(lookups, objects))) {
    const read = await repeat(chart, occasion, stored);
    if (!read) return undefined;
    current = { ...stored, environment, lookups: read };
  }
  const { secrets } = chart.request.values;
  // An earlier version stored no decoys if the chart refused them, or had its secrets only from lookups.
  const lacksDecoys = !stored.decoys && (secrets.length > 0 || Boolean((await chart.lookups?.secrets())?.length));
  if (sameData(secrets, stored.secrets) && !lacksDecoys) return current;
  return { ...current, ...(await complete(chart, occasion, current)) };
}

/**
 * Helm's record of the release. A user who may not list Secrets can still adopt objects, and is then told how to drop
 * the record.
 */
async function findHelmRelease(
  { request }: LoadedChart,
  { cluster, adopt }: Expansion,
): Promise<HelmRecord | undefined> {
  if (!(adopt || request.adopt) || !cluster) return undefined;
  const found = await findHelmReleases(cluster, request.namespace, request.name).catch((error: unknown) => {
    if (getField(error, "status") === 403) return [];
    throw error;
  });
  return found[0];
}

/**
 * Refuses a release that counts on `reuseValues`. Values never carry over, so it would go back to the chart's defaults.
 */
function refuseLostValues({ request }: LoadedChart, earlier: Fields | null | undefined): void {
  const values = request.values.value ?? {};
  if (!request.reuseValues || sameData(mergeFields(earlier ?? {}, values), values)) return;
  throw new KeelsonError(
    "reuseValues has no effect, and the release has values that the program lacks. Put them in values, or remove reuseValues to drop them.",
  );
}

/** Decides between what is stored, what Helm has deployed, and a new rendering. */
export async function chooseRendering(chart: LoadedChart, expansion: Expansion): Promise<Rendering> {
  const { name, namespace } = chart.request;
  const [earlier, helms] = await Promise.all([
    expansion.storedRelease(namespace, name),
    findHelmRelease(chart, expansion),
  ]);
  const stored = earlier.rendering as Rendering | undefined;
  refuseLostValues(chart, (stored?.record ?? helms)?.config);
  const sameInputs = stored?.inputs === chart.inputs ? stored : undefined;
  const crdFiles = await chart.useCrds(sameInputs?.crdFiles);
  const installed = earlier.installed || stored?.adopted !== undefined;
  // Once the stack has deployed the chart, Helm's record is out of date, and is only to be retired.
  const isOutdated = (installed || stored) && helms?.chart.metadata.name === chart.contents.name;
  const adopted = stored?.adopted ?? (isOutdated ? {} : undefined);

  const mayBeRandom = ({ object, regenerated }: Rendered): boolean =>
    regenerated !== undefined || Boolean(stored?.lookups.some(({ own }) => own.includes(object.metadata.name)));
  const rotates = Boolean(stored?.objects.some((entry) => mayBeRandom(entry) && chart.isRotated(entry)));
  const confirmed = sameInputs && !rotates && (await confirm(chart, sameInputs));
  if (confirmed) return { ...confirmed, adopted };
  const taken = helms && !installed && !stored ? await adopt(chart, helms, expansion) : undefined;
  if (taken) {
    const { differences } = taken;
    const rendering = await complete(chart, taken.occasion, taken.output);
    return { ...rendering, crdFiles, rotation: 0, adopted: { inputs: differences && chart.inputs, differences } };
  }
  if (expansion.inherited?.release && !installed && !stored)
    throw new KeelsonError(
      `Helm has no release ${namespace}/${name} here, though the state that is taken over lists it. Check the context.`,
    );
  const isUpgrade = installed && !chart.request.alwaysInstall;
  const inherited = stored ? undefined : expansion.inherited?.manifests;
  const occasion = {
    revision: { number: isUpgrade ? earlier.lastRevision + 1 : 1, isUpgrade },
    deployed: stored?.objects ?? [],
    integers: stored ? integersOf(stored) : { floats: inherited ? asFloats(chart.given) : [] },
  };
  const objects = stored?.objects ?? (inherited ?? []).map((object) => ({ object, file: "" }) as Rendered);
  const present = { objects, calls: stored?.calls, sameInputs: inherited !== undefined };
  const output = await renderKeepingValues(chart, occasion, present, chart.isRotated);
  const before = earlier.rotation ?? 0;
  const hasRotated = rotates || (installed && output.objects.some((one) => one.regenerated && chart.isRotated(one)));
  const rotation = hasRotated ? Math.max(before, earlier.lastRevision) + 1 : before;
  return { ...(await complete(chart, occasion, output)), crdFiles, rotation, adopted: adopted && {} };
}
