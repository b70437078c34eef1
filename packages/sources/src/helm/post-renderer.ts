import { KeelsonError, deepCopy } from "@keelson/core";
import { formatManifests } from "../reader/format";
import { runProgram } from "../source/programs";
import { findCounterpart, isHook, parseOutput, type Rendered } from "./output";
import type { ChartRequest } from "./request";

/** Passes objects through the chart's post-renderer. Returns copies, since transformations change objects in place. */
export async function postRender(
  objects: readonly Rendered[],
  { postRenderer }: ChartRequest,
  signal: AbortSignal | undefined,
): Promise<Rendered[]> {
  if (!postRenderer) return deepCopy([...objects]);
  const { command, args = [] } = postRenderer;
  const ordinary = objects.filter((entry) => !isHook(entry));
  const input = await formatManifests(ordinary.map(({ object }) => object));
  const result = parseOutput(await runProgram(command, args, { input, signal }), command);
  if (input && result.length === 0) throw new KeelsonError(`The post-renderer ${command} printed no objects.`);
  const marked = result.map((entry) => {
    const { regenerated, kept, lost } = findCounterpart(entry, result, ordinary) ?? {};
    return { ...entry, regenerated, kept, lost };
  });
  return [...deepCopy(objects.filter(isHook)), ...marked];
}
