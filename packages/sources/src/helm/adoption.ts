import { type Expansion, type HelmRecord, KeelsonError, getField, mergeFields, sameData } from "@keelson/core";
import type { LoadedChart, Occasion, Output } from "./chart";
import { asFloats } from "./integers";
import { layersOf } from "./leaves";
import { isHook, parseOutput, type Rendered } from "./output";
import { postRender } from "./post-renderer";
import { renderKeepingValues } from "./random-values";
import { recordText } from "./record";
import { listDifferences } from "./regenerated";

export interface Adoption {
  occasion: Occasion;
  output: Output;
  /** Where the objects differ from Helm's record, although the chart and the values are the same. */
  differences?: string[];
}

/**
 * Whether the chart and its values are those of Helm's record. Helm stores no subchart, so a change to one shows only
 * in the objects.
 */
function hasSameInputs({ contents }: LoadedChart, ours: HelmRecord, helms: HelmRecord): boolean {
  const own = new Map(contents.files.filter(([name]) => name.startsWith("templates/")));
  const templates = helms.chart.templates ?? [];
  const values = ({ chart, config }: HelmRecord): object => mergeFields(chart.values ?? {}, config ?? {});
  return (
    ["name", "version"].every(
      (field) => getField(ours.chart.metadata, field) === getField(helms.chart.metadata, field),
    ) &&
    // A record that Keelson has handed back has no files.
    templates.every(({ name, data }) => own.get(name)?.toString("base64") === (data ?? "")) &&
    (templates.length === 0 || templates.length === [...own.keys()].filter((name) => !name.includes("/.")).length) &&
    sameData(values(ours), values(helms))
  );
}

/** The ways in which Helm may have rendered its record, which doesn't say how a number was given. The likeliest first. */
function possibleOccasions({ version, config }: HelmRecord, deployed: Rendered[], printed: string[]): Occasion[] {
  const numbers = [{ floats: printed }, { floats: printed, small: true }, { floats: asFloats(config) }];
  // After `helm rollback`, the record may hold what the installation rendered.
  return [...new Set([version > 1, false])].flatMap((isUpgrade) =>
    [...new Map(numbers.map((one) => [JSON.stringify(one), one])).values()].map((integers) => ({
      revision: { number: version, isUpgrade },
      deployed,
      repeating: isUpgrade ? undefined : [],
      anyNumber: true,
      integers,
    })),
  );
}

/** Renders the chart as Helm did. Returns undefined if the chart or its values are not those of the record. */
async function reproduce(
  chart: LoadedChart,
  helms: HelmRecord,
  occasions: readonly Occasion[],
  { signal }: Expansion,
): Promise<Adoption | undefined> {
  let closest: Adoption | undefined;
  for (const occasion of occasions) {
    const earlier = { objects: occasion.deployed, sameInputs: true };
    const output = await renderKeepingValues(chart, occasion, earlier).catch(() => undefined);
    if (!output?.record) continue;
    if (!hasSameInputs(chart, output.record, helms)) return undefined;
    const ordinary = (all: readonly Rendered[]): Rendered[] => all.filter((entry) => !isHook(entry));
    const objects = await postRender(ordinary(output.objects), chart.request, signal);
    const differences = listDifferences(objects, ordinary(occasion.deployed));
    if (differences.length < (closest?.differences?.length ?? Infinity))
      closest = { occasion, output: { ...output, record: { ...output.record, info: helms.info } }, differences };
    if (differences.length === 0) break;
  }
  // A record that Keelson has handed back lists the objects as transformations left them.
  return closest && !helms.chart.templates?.length ? { ...closest, differences: [] } : closest;
}

const objectKey = ({ object }: Rendered): string => `${object.kind} ${object.metadata.name}`;

/**
 * Takes over from Helm. The same chart and values must give the same objects, and anything else is an upgrade.
 * Returns undefined if Helm's release has only its name in common with this one.
 */
export async function adopt(
  chart: LoadedChart,
  helms: HelmRecord,
  expansion: Expansion,
): Promise<Adoption | undefined> {
  const deployed = parseOutput(recordText(helms), `Helm's record of ${helms.name}`);
  const { name, version } = helms.chart.metadata;
  if (name === chart.contents.name && version !== chart.contents.version && chart.isLatest)
    throw new KeelsonError(
      `Helm has deployed version ${version} of the chart, and the takeover would upgrade it to the latest, ${chart.contents.version}. ` +
        `Give the chart version: "${version}", or the exact version to upgrade to.`,
    );
  const printed = asFloats(helms.config, layersOf(helms.manifest).join());
  const isSameChart = helms.info.status === "deployed" && version === chart.contents.version;
  let taken = isSameChart && (await reproduce(chart, helms, possibleOccasions(helms, deployed, printed), expansion));
  if (!taken) {
    const revision = { number: helms.version + 1, isUpgrade: true };
    const occasion = { revision, deployed, integers: { floats: printed } };
    taken = { occasion, output: await renderKeepingValues(chart, occasion, { objects: deployed }) };
  }

  const rendered = new Set((await postRender(taken.output.objects, chart.request, expansion.signal)).map(objectKey));
  if (name !== chart.contents.name && !deployed.some((one) => rendered.has(objectKey(one)))) return undefined;
  const left = deployed.filter((one) => !isHook(one) && !rendered.has(objectKey(one))).map(objectKey);
  if (left.length > 0)
    expansion.warn(
      `Helm's release has objects that the chart no longer renders. They stay in the cluster, in no stack: ${left.join(", ")}.`,
    );
  return taken;
}
