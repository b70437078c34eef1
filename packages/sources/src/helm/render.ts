import { KeelsonError, UNKNOWN, errorMessage } from "@keelson/core";
import type { Loading } from "../source/loading";
import { markSecrets, withoutSecrets } from "../source/secrets";
import { LoadedChart } from "./chart";
import type { Contents } from "./contents";
import { findCounterpart, type Rendered } from "./output";
import { postRender } from "./post-renderer";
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

/** A chart may refuse a made-up value, which is no fault of the program. It is then pending. */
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
  const objects = await postRender(rendering.objects, request, expansion.signal);
  // A chart may refuse the decoys. Then only the values that contain a secret as it is are masked.
  const decoys =
    rendering.decoys && (await postRender(rendering.decoys, request, expansion.signal).catch(() => undefined));
  const marked = objects.map((entry) =>
    decoys ? markSecrets(entry, findCounterpart(entry, objects, decoys)?.object) : entry,
  );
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
