import { KeelsonError, UNKNOWN, errorMessage } from "@keelson/core";
import type { ManifestObject } from "../reader/manifests";
import type { Loading } from "../source/loading";
import { derivedNames, markSecrets, maskedError, withoutSecrets } from "../source/secrets";
import { LoadedChart } from "./chart";
import type { Contents } from "./contents";
import { findCounterpart, type Rendered } from "./output";
import { postRender } from "./post-renderer";
import { isUnder } from "./regenerated";
import { chooseRendering, type Rendering } from "./rendering";
import type { ChartRequest } from "./request";
import { type ChartValues, readValues } from "./values";
import { Workspace } from "./workspace";

export interface RenderedChart {
  contents: Contents;
  /** What is to be declared: with `crds/`, post-rendered, and with their secrets marked. */
  objects: Rendered[];
  rendering: Rendering;
}

/** Leaves a chart pending if it refuses a made-up secret, which is no fault of the program. */
async function excuseStandIns(error: unknown, { merged }: ChartValues, loading: Loading): Promise<void> {
  if (!loading.graph?.standIns.length || merged.secrets.length === 0) return;
  loading.warn(`It doesn't render with stand-ins for its secrets: ${withoutSecrets(errorMessage(error), merged)}`);
  await loading.expansion.resolve(UNKNOWN, "values");
}

async function render(
  workspace: Workspace,
  request: ChartRequest,
  values: ChartValues,
  loading: Loading,
): Promise<RenderedChart> {
  const { expansion } = loading;
  const chart = await LoadedChart.load(workspace, request, values, loading);
  if (chart.asksFor) await expansion.afterDependencies(chart.asksFor);
  const rendering = await chooseRendering(chart, expansion).catch(async (error: unknown) => {
    await loading.excuseWhileLocking();
    await excuseStandIns(error, values, loading);
    throw error;
  });
  const twins = rendering.decoys && postRender(rendering.decoys, request, expansion.signal);
  const decoys = await twins?.catch(() => []);
  const objects = await postRender(rendering.objects, request, expansion.signal).catch(async (error: unknown) => {
    throw KeelsonError.isInstance(error) ? await maskedError(error, values.merged, async () => twins) : error;
  });
  const twinOf = (entry: Rendered): ManifestObject | undefined => findCounterpart(entry, objects, decoys ?? [])?.object;
  // Without a cluster, nothing tells a random name from one that derives from a secret.
  if (expansion.cluster && decoys?.length === objects.length) {
    const steady = objects.filter(({ regenerated }) => !isUnder(["metadata", "name"], regenerated));
    expansion.maskNames(derivedNames(steady.map((entry) => [entry.object, twinOf(entry)])));
  }
  const marked = decoys ? objects.map((entry) => markSecrets(entry, twinOf(entry))) : objects;
  return { contents: chart.contents, objects: [...chart.crds, ...marked], rendering };
}

/** Fetches a chart, and renders it with the real helm unless the stack has that very rendering stored. */
export async function renderChart(request: ChartRequest, loading: Loading): Promise<RenderedChart> {
  let known = request.values;
  try {
    return await Workspace.use(loading, async (workspace) => {
      const values = await readValues(workspace, request, loading);
      known = values.merged;
      return render(workspace, request, values, loading);
    });
  } catch (error) {
    if (!KeelsonError.isInstance(error)) throw error;
    throw new KeelsonError(withoutSecrets(errorMessage(error), known));
  }
}
