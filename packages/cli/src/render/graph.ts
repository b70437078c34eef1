import { visible } from "@keelson/core";
import type { RenderedResource } from "@keelson/engine";

type Resources = readonly RenderedResource[];

/** What is drawn: a resource, or a stack. */
export interface GraphNode {
  title: string;
  /** @param reason why a stack comes after the other */
  needs: readonly { resource: GraphNode; strength: string; reason?: string }[];
}

type Nodes = readonly GraphNode[];

/** Beyond this a tree stops indenting, or a long chain would be mostly margin. */
const MAX_DEPTH = 30;

/**
 * Leaves out groups, whose edges their members have already, and phases without hooks, whose edges pass to what
 * follows them.
 */
export function worthDrawing(resources: Resources): Resources {
  const copies = new Map<RenderedResource, RenderedResource>();
  const drawnNeeds = ({ needs }: RenderedResource): RenderedResource["needs"] =>
    needs.flatMap((need) => (need.resource.idle ? drawnNeeds(need.resource) : [need]));
  for (const resource of resources) {
    if (resource.idle || resource.role === "component" || resource.role === "deferred") continue;
    const strengths = new Map<RenderedResource, RenderedResource["needs"][number]["strength"]>();
    for (const need of drawnNeeds(resource)) {
      // In apply order, what a resource needs comes before it.
      const copy = copies.get(need.resource);
      if (copy && strengths.get(copy) !== "ready") strengths.set(copy, need.strength);
    }
    const needs = [...strengths].map(([need, strength]) => ({ resource: need, strength }));
    copies.set(resource, { ...resource, needs });
  }
  return [...copies.values()];
}

/** Each resource under those that it needs. One that is needed through several is listed in full only once. */
function tree(resources: Nodes): string[] {
  const dependents = new Map(resources.map((resource) => [resource, [] as GraphNode["needs"][number][]]));
  for (const resource of resources) {
    // An edge that a longer path implies would only repeat the resource.
    const indirect = new Set(resource.needs.flatMap((need) => need.resource.needs.map((further) => further.resource)));
    for (const edge of resource.needs)
      if (!indirect.has(edge.resource) || edge.strength === "ready")
        dependents.get(edge.resource)?.push({ ...edge, resource });
  }
  const lines: string[] = [];
  const listed = new Set<GraphNode>();
  const pending = resources
    .filter(({ needs }) => needs.length === 0)
    .map((resource): GraphNode["needs"][number] & { margin: string; branch: string } => ({
      resource,
      strength: "exists",
      margin: "",
      branch: "",
    }))
    .reverse();
  for (let next; (next = pending.pop());) {
    const { resource, strength, margin, branch, reason = strength === "ready" && "once that is ready" } = next;
    const below = dependents.get(resource)!;
    const again = listed.has(resource);
    lines.push(
      `${margin}${branch}${visible(resource.title)}${reason ? ` (${visible(reason)})` : ""}${again ? " (see above)" : ""}`,
    );
    listed.add(resource);
    const inner = margin.length >= MAX_DEPTH * 3 ? margin : margin + (branch === "├─ " ? "│  " : branch && "   ");
    if (!again)
      pending.push(
        ...below
          .map((edge, index) => ({ ...edge, margin: inner, branch: index === below.length - 1 ? "└─ " : "├─ " }))
          .reverse(),
      );
  }
  return lines;
}

function listEdges(resources: Nodes): { from: string; to: string; ready: boolean }[] {
  const ids = new Map(resources.map((resource, index) => [resource, `n${index}`]));
  return resources.flatMap((resource) =>
    resource.needs.map((need) => ({
      from: ids.get(need.resource)!,
      to: ids.get(resource)!,
      ready: need.strength === "ready",
    })),
  );
}

function mermaid(resources: Nodes): string[] {
  const label = (text: string): string => text.replace(/[^\w ./:-]/gu, (character) => `#${character.codePointAt(0)};`);
  return [
    "flowchart LR",
    ...resources.map(({ title }, index) => `  n${index}["${label(title)}"]`),
    ...listEdges(resources).map(({ from, to, ready }) => `  ${from} -->${ready ? "|ready|" : ""} ${to}`),
  ];
}

function dot(resources: Nodes): string[] {
  const nodes = resources.map(({ title }, index) => `  n${index} [label=${JSON.stringify(visible(title))}];`);
  return [
    "digraph {",
    "  rankdir=LR;",
    "  node [shape=box];",
    ...nodes,
    ...listEdges(resources).map(({ from, to, ready }) => `  ${from} -> ${to}${ready ? ' [label="ready"]' : ""};`),
    "}",
  ];
}

/** Arrows and branches lead from a resource to those that come after it. */
export const GRAPH_FORMATS = { tree, mermaid, dot };
