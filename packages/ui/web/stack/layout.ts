import { graphlib, layout } from "@dagrejs/dagre";
import type { ObjectSummary } from "../../src/api";

export const NODE = { width: 236, height: 62 };
const GAP = { node: 12, rank: 44, shelf: 20, group: 16 };
const GROUP = { heading: 44, padding: 16 };
/** An object with more dependents than this would pull them all into one knot, so only its panel lists them. */
const MOST_DEPENDENTS = 60;
/** With more connected objects than this, the layout takes too long, and nobody could follow its lines. */
const MOST_CONNECTED = 300;

type GraphObject = Pick<ObjectSummary, "id" | "kind" | "component" | "needs">;

export interface Point {
  x: number;
  y: number;
}

export interface Edge {
  from: string;
  to: string;
  points: Point[];
}

export interface Group {
  name: string;
  /** The group's members, also while it is collapsed. */
  ids: string[];
  /** The other groups that this one depends on. */
  needs: string[];
  /** Whether some edges are left out, there being too many. */
  isSimplified: boolean;
  y: number;
  height: number;
}

export interface Layout {
  groups: Group[];
  /** The top left corner of each node, in reading order. */
  nodes: (Point & { id: string })[];
  edges: Edge[];
  width: number;
  height: number;
}

/** Objects that edges connect, laid out on their own. Nodes and edges go by their position in the list. */
interface Drawing {
  corners: Point[];
  routes: Point[][];
  width: number;
  height: number;
}

const SINGLE: Drawing = { corners: [{ x: 0, y: 0 }], routes: [], ...NODE };
/** The drawings so far, by the shape of their graph. Most stacks repeat a few shapes. */
const drawings = new Map<string, Drawing>();

function draw(size: number, links: readonly [number, number][]): Drawing {
  const shape = links.join(" ");
  let drawing = size === 1 ? SINGLE : drawings.get(shape);
  if (drawing) return drawing;
  const graph = new graphlib.Graph().setGraph({ rankdir: "LR", nodesep: GAP.node, edgesep: 6, ranksep: GAP.rank });
  for (let index = 0; index < size; index++) graph.setNode(String(index), { ...NODE });
  for (const [from, to] of links) graph.setEdge(String(from), String(to), {});
  layout(graph);
  const corners = Array.from({ length: size }, (_, index) => {
    const { x, y } = graph.node(String(index)) as Point;
    return { x: x - NODE.width / 2, y: y - NODE.height / 2 };
  });
  const routes = links.map(([from, to]) => {
    // A long edge keeps the lane that was made for it, through each column that it crosses.
    const { points } = graph.edge(String(from), String(to)) as { points: Point[] };
    const lanes = points.slice(1, -1).filter((_, index) => index % 2 === 1);
    const [start, end] = [corners[from]!, corners[to]!];
    return [
      { x: start.x + NODE.width, y: start.y + NODE.height / 2 },
      ...lanes.flatMap(({ x, y }) => [
        { x: x - NODE.width / 2, y },
        { x: x + NODE.width / 2, y },
      ]),
      { x: end.x, y: end.y + NODE.height / 2 },
    ];
  });
  const { width, height } = graph.graph() as { width: number; height: number };
  drawings.set(shape, (drawing = { corners, routes, width, height }));
  return drawing;
}

function push<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  if (!lists.get(key)?.push(value)) lists.set(key, [value]);
}

/** For each member, those of the group that it needs, without the edges that would only be clutter. */
function drawnEdges(members: readonly GraphObject[]): { needs: Map<string, string[]>; isSimplified: boolean } {
  const byId = new Map(members.map((one) => [one.id, one]));
  const dependents = new Map<string, string[]>();
  // Each object names its namespace and its kind.
  const own = ({ needs }: GraphObject): string[] =>
    needs.filter((id) => byId.has(id) && !["Namespace", "CustomResourceDefinition"].includes(byId.get(id)!.kind));
  for (const member of members)
    for (const id of own(member)) if (member.kind !== "Pod") push(dependents, id, member.id);
  const isHub = (id: string): boolean => (dependents.get(id)?.length ?? 0) > MOST_DEPENDENTS;
  const needs = members.map((member): [string, string[]] => {
    const direct = own(member).filter((id) => !isHub(id));
    const indirect = new Set(direct.flatMap((id) => byId.get(id)!.needs));
    return [member.id, direct.filter((id) => !indirect.has(id))];
  });
  return { needs: new Map(needs), isSimplified: [...dependents.keys()].some(isHub) };
}

function connectedSets(needs: ReadonlyMap<string, string[]>): string[][] {
  const neighbours = new Map([...needs].map(([id, others]) => [id, [...others]]));
  for (const [id, others] of needs) for (const other of others) push(neighbours, other, id);
  const placed = new Set<string>();
  return [...needs.keys()].flatMap((first) => {
    if (placed.has(first)) return [];
    const set = new Set([first]);
    for (const id of set) for (const other of (placed.add(id), neighbours.get(id)!)) set.add(other);
    return [[...set]];
  });
}

/** Puts a group's drawings on shelves from `top` down, the connected ones first, and of those the workloads. */
function layOutGroup(
  members: readonly GraphObject[],
  top: number,
  room: number,
  result: Layout,
): { bottom: number; isSimplified: boolean } {
  const { needs, isSimplified } = drawnEdges(members);
  const pods = new Set(members.filter(({ kind }) => kind === "Pod").map(({ id }) => id));
  const hasPods = (set: string[]): number => Number(set.some((id) => pods.has(id)));
  const sets = connectedSets(needs).sort((a, b) => hasPods(b) - hasPods(a));
  const isDrawn = ({ length }: string[]): boolean => length > 1 && length <= MOST_CONNECTED;
  const position = new Map(members.map(({ id, kind }, index) => [id, { kind, index }]));
  const singles = sets
    .filter((set) => !isDrawn(set))
    .flat()
    .sort((a, b) => {
      const [one, other] = [position.get(a)!, position.get(b)!];
      return one.kind === other.kind ? one.index - other.index : one.kind < other.kind ? -1 : 1;
    });
  let [x, y, bottom] = [GROUP.padding, top, top];
  [...sets.filter(isDrawn), ...singles.map((id) => [id])].forEach((ids, turn, all) => {
    const links =
      ids.length === 1
        ? []
        : ids.flatMap((id, to) => needs.get(id)!.map((other): [number, number] => [ids.indexOf(other), to]));
    const { corners, routes, width, height } = draw(ids.length, links);
    const followsDrawing = (all[turn - 1]?.length ?? 1) > 1;
    if (x > GROUP.padding && (x + width > room - GROUP.padding || (followsDrawing && ids.length === 1)))
      [x, y] = [GROUP.padding, bottom + (followsDrawing ? GAP.shelf : GAP.node)];
    const moved = (point: Point): Point => ({ x: x + point.x, y: y + point.y });
    result.nodes.push(
      ...ids.map((id, index) => ({ id, ...moved(corners[index]!) })).sort((a, b) => a.x - b.x || a.y - b.y),
    );
    result.edges.push(
      ...links.map(([from, to], index) => ({ from: ids[from]!, to: ids[to]!, points: routes[index]!.map(moved) })),
    );
    result.width = Math.max(result.width, x + width + GROUP.padding);
    [x, bottom] = [x + width + (ids.length > 1 ? GAP.rank : GAP.node), Math.max(bottom, y + height)];
  });
  return {
    bottom: bottom + GROUP.padding,
    isSimplified: isSimplified || sets.some(({ length }) => length > MOST_CONNECTED),
  };
}

const groupName = ({ component }: GraphObject): string => component.join(" › ");

/** One box for each component or chart, one below the other, with what it needs on the left of what needs it. */
export function layOut(
  objects: readonly GraphObject[],
  room: number,
  collapsed: ReadonlySet<string> = new Set(),
): Layout {
  const groups = new Map<string, GraphObject[]>();
  for (const object of objects) push(groups, groupName(object), object);
  const groupOf = new Map(objects.map((object) => [object.id, groupName(object)]));
  const result: Layout = { groups: [], nodes: [], edges: [], width: room, height: 0 };
  for (const name of [...groups.keys()].sort()) {
    const [members, y] = [groups.get(name)!, result.height];
    const { bottom, isSimplified } = collapsed.has(name)
      ? { bottom: y + GROUP.heading, isSimplified: false }
      : layOutGroup(members, y + GROUP.heading, room, result);
    const needs = new Set(members.flatMap((member) => member.needs.map((id) => groupOf.get(id) ?? "")));
    const others = [...needs].filter((other) => other && other !== name);
    result.groups.push({ name, ids: members.map(({ id }) => id), needs: others, isSimplified, y, height: bottom - y });
    result.height = bottom + GAP.group;
  }
  return result;
}
