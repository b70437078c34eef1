import type { Removal } from "../../model/actions";
import { type Entry, isRecordedUnder } from "../../model/entry";
import { type Node, type NodeId, isDeferred, isKeyedNode, isSkipped } from "../../model/nodes";
import { reachableFrom } from "../../model/order";
import type { Feature, RunContext } from "../../pipeline/feature";
import type { Planner } from "../../pipeline/plan/planner";
import { type ReleaseEntry, releaseData } from "../../roles/release/entry";
import type { Inventory } from "../../state/inventory";

/**
 * A chart counts as installed once a run has deployed all of it, whatever became of the rest of the stack.
 * @param finished the nodes that this run has taken to their end
 * @param whole whether it covered the whole program, and succeeded
 * @returns the charts that it has deployed in full
 */
function noteInstalled(
  inventory: Inventory,
  nodes: readonly Node[],
  finished: ReadonlySet<NodeId>,
  whole: boolean,
): Node[] {
  const parents = new Map(nodes.map(({ id, parent }) => [id, parent === undefined ? [] : [parent]]));
  const unfinished = reachableFrom(
    nodes.filter((node) => !finished.has(node.id) || isSkipped(node)).map(({ id }) => id),
    (id) => parents.get(id) ?? [],
  );
  const charts = nodes.filter((node) => isDeferred(node) && !unfinished.has(node.id));
  inventory.setFacts({
    installed: [
      ...new Set([
        ...(whole && unfinished.size === 0 ? [] : inventory.facts.installed),
        ...charts.map(({ urn }) => urn),
      ]),
    ],
  });
  return charts;
}

/** Notes that a run has succeeded with these charts. Returns the notes of those that it has installed or upgraded. */
function finishReleases(
  inventory: Inventory,
  nodes: readonly Node[],
  charts: readonly Node[],
): { chart: Node; notes: string }[] {
  return nodes.flatMap((node) => {
    if (node.body.role !== "release" || !isKeyedNode(node)) return [];
    const [chart, data] = [charts.find(({ id }) => id === node.parent), releaseData(inventory.entries.get(node.key))];
    if (!chart || !data?.unfinished) return [];
    inventory.fold<ReleaseEntry>(node.key, { data: { ...data, unfinished: undefined } });
    const notes = node.body.rendering?.shownNotes;
    return notes ? [{ chart, notes }] : [];
  });
}

/** A chart stops counting once a run has removed the last of it, so that its install hooks run if it comes back. */
function noteUninstalled(
  inventory: Inventory,
  { program: { nodes }, roles }: Planner,
  removals: readonly Removal[],
): void {
  const isBookkeeping = (entry: Entry): boolean => roles(entry).isBookkeeping === true;
  if (removals.length === 0) return;
  const declared = new Set(nodes.flatMap((node) => (isDeferred(node) ? [node.urn, ...node.aliases] : [])));
  const remaining = [...inventory.entries.values()].filter((entry) => !isBookkeeping(entry));
  const hasGone = (urn: string): boolean =>
    !declared.has(urn) &&
    removals.some(({ entry }) => isRecordedUnder(entry, urn)) &&
    !remaining.some((entry) => isRecordedUnder(entry, urn));
  const gone = inventory.facts.installed.filter(hasGone);
  for (const entry of [...inventory.entries.values()].filter(isBookkeeping))
    if (gone.some((urn) => isRecordedUnder(entry, urn))) inventory.fold(entry.key, "remove");
  inventory.setFacts({ installed: inventory.facts.installed.filter((urn) => !gone.includes(urn)) });
}

/** Keeps the list of the charts that are installed, which tells an upgrade from an installation, and prints their notes. */
export function installedCharts({ session: { report }, inventory, loaded, revision }: RunContext): Feature {
  return {
    afterRun({ plan, planner, applied, succeeded }) {
      const { nodes } = planner.program;
      const isWhole = succeeded && !plan.targeted;
      noteUninstalled(inventory, planner, plan.removals);
      if (revision && isWhole)
        inventory.setFacts({ installed: [...new Set([...inventory.facts.installed, ...revision.installed])] });
      if (!loaded) return;
      const finished = new Set(applied.filter(({ untargeted }) => !untargeted).map(({ node }) => node.id));
      const charts = noteInstalled(inventory, nodes, finished, isWhole);
      for (const { chart, notes } of succeeded ? finishReleases(inventory, nodes, charts) : [])
        report.say("info", `Notes:\n${report.clean(notes)}`, chart);
    },
  };
}
