import { lineageOf, qualifiedTypeIn } from "@keelson/core";
import type { Plan } from "../plan/plan";
import type { Node } from "../resolve/node";
import type { Entry } from "./entry";

/** A chart counts as installed once a run has deployed all of it, whatever became of the rest of the stack. */
export function noteInstalled({ planner, nodes }: Plan, performed: ReadonlyMap<Node, unknown>, applied: boolean): void {
  const { inventory, program, selection } = planner;
  const fellShort = (node: Node): boolean =>
    !performed.has(node) || nodes.get(node)!.steps.some(({ outcome = "done" }) => outcome !== "done");
  const unfinished = new Set(program.nodes.filter(fellShort).flatMap(({ declaration }) => lineageOf(declaration)));
  if (applied && !selection) inventory.installed.clear();
  for (const node of program.nodes) {
    if (node.body.role === "deferred" && planner.isSelected(node) && !unfinished.has(node.declaration!))
      inventory.installed.add(node.urn);
  }
}

function isPartOf(chartUrn: string): (entry: Entry) => boolean {
  const types = `${qualifiedTypeIn(chartUrn)}$`;
  const name = chartUrn.split("::").slice(3).join("::");
  return ({ component, urn }) => component?.includes(name) === true && qualifiedTypeIn(urn).startsWith(types);
}

/** A chart stops counting once a run has removed the last of it, so that its install hooks run if it comes back. */
export function noteUninstalled({ planner: { inventory, program }, removals }: Plan): void {
  if (removals.size === 0) return;
  const charts = program.nodes.filter(({ body }) => body.role === "deferred");
  const declared = new Set(charts.flatMap(({ urn, aliases }) => [urn, ...aliases]));
  const pruned = [...removals.keys()];
  const remaining = [...inventory.entries.values()];
  for (const urn of inventory.installed) {
    if (declared.has(urn)) continue;
    const isPart = isPartOf(urn);
    if (pruned.some(isPart) && !remaining.some(isPart)) inventory.installed.delete(urn);
  }
}
