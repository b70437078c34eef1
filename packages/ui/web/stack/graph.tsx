import { Fragment, type VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { LiveHealth, ObjectSummary } from "../../src/api";
import { hrefWith } from "../address";
import { HEALTH, HealthCounts, Icon } from "../parts/badges";
import { objectName } from "../text";
import { type Edge, type Group, NODE, type Point, layOut } from "./layout";

/** Only what is within this many pixels of the view is in the document. */
const MARGIN = 400;

export function countHealth(objects: readonly ObjectSummary[]): Partial<Record<LiveHealth["state"], number>> {
  const counts: Partial<Record<LiveHealth["state"], number>> = {};
  for (const { health } of objects) counts[health.state] = (counts[health.state] ?? 0) + 1;
  return counts;
}

function pathOf({ points }: Edge): string {
  return points
    .map(({ x, y }, index) => {
      const before = points[index - 1];
      const middle = before && (before.x + x) / 2;
      return before ? `C${middle},${before.y} ${middle},${y} ${x},${y}` : `M${x},${y}`;
    })
    .join("");
}

export function Edges({ edges, selected = "" }: { edges: readonly Edge[]; selected?: string | undefined }): VNode {
  return (
    <svg class="edges" aria-hidden="true">
      {edges.map((edge) => (
        <path
          key={`${edge.from} ${edge.to}`}
          d={pathOf(edge)}
          class={[edge.from, edge.to].includes(selected) ? "selected" : undefined}
        />
      ))}
    </svg>
  );
}

function Node({ object, at, isSelected }: { object: ObjectSummary; at: Point; isSelected: boolean }): VNode {
  const { id, kind, name, namespace, health, drifted } = object;
  return (
    <a
      class={`node ${HEALTH[health.state]}`}
      style={{ left: at.x, top: at.y, ...NODE }}
      href={hrefWith({ object: id })}
      aria-current={isSelected || undefined}
      title={[`${kind} ${objectName(object)}`, health.message].filter(Boolean).join("\n")}
    >
      <Icon name={health.state} />
      <span class="name">{name}</span>{" "}
      <span class="about">
        {kind}
        {health.state === "ready" ? <span class="unseen"> ready</span> : <b class="state">{` · ${health.state}`}</b>}
        {drifted && <b class="drifted"> · drifted</b>}
        {namespace && ` · ${namespace}`}
      </span>
    </a>
  );
}

function GroupBox({
  group,
  counts,
  isOpen,
  toggle,
}: {
  group: Group;
  counts: ReturnType<typeof countHealth>;
  isOpen: boolean;
  toggle(): void;
}): VNode {
  const { name, needs, isSimplified, y, height } = group;
  const notes = [needs.length > 0 && `needs ${needs.join(", ")}`, isSimplified && "too many edges to draw them all"];
  return (
    <div class="group" style={{ top: y, height }}>
      <h2>
        <button aria-expanded={isOpen} onClick={toggle}>
          <Icon name="chevron" />
          {name || "Outside any component"}
        </button>
        <HealthCounts counts={counts} />
        <span class="muted">{notes.filter(Boolean).join(" · ")}</span>
      </h2>
    </div>
  );
}

export function Graph({
  objects,
  selected,
}: {
  objects: readonly ObjectSummary[];
  selected: string | undefined;
}): VNode {
  const view = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState<{ width: number; height: number }>();
  const [top, setTop] = useState(0);
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  useLayoutEffect(() => {
    const measure = (): void => setSize({ width: view.current!.clientWidth, height: view.current!.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(view.current!);
    return () => observer.disconnect();
  }, []);
  const byId = useMemo(() => new Map(objects.map((object) => [object.id, object])), [objects]);
  const layout = useMemo(
    () => layOut(size ? objects : [], size?.width ?? 0, collapsed),
    [objects, size?.width, collapsed],
  );
  const counts = useMemo(() => layout.groups.map(({ ids }) => countHealth(ids.map((id) => byId.get(id)!))), [layout]);
  const toggle = (name: string): void =>
    setCollapsed(new Set(collapsed.has(name) ? [...collapsed].filter((one) => one !== name) : [...collapsed, name]));
  const chosen = layout.nodes.find(({ id }) => id === selected);
  useLayoutEffect(() => {
    const group = selected && byId.get(selected)?.component.join(" › ");
    if (group !== undefined && collapsed.has(group)) toggle(group);
  }, [selected]);
  // The panel takes room from the graph, which moves the nodes, and may leave the chosen one beyond either edge.
  useLayoutEffect(() => {
    const [box, { scrollTop, scrollLeft, clientHeight, clientWidth }] = [view.current!, view.current!];
    if (!chosen) return;
    if (chosen.y < scrollTop || chosen.y + NODE.height > scrollTop + clientHeight)
      box.scrollTop = chosen.y - clientHeight / 3;
    if (chosen.x < scrollLeft || chosen.x + NODE.width > scrollLeft + clientWidth)
      box.scrollLeft = chosen.x - (clientWidth - NODE.width) / 2;
  }, [chosen?.id, size?.width, size?.height]);

  const isNear = (from: number, to: number): boolean =>
    to > top - MARGIN && from < top + (size?.height ?? 0) + 2 * MARGIN;
  const nodes = layout.nodes.filter(({ y, id }) => isNear(y, y + NODE.height) || id === selected);
  const edges = layout.edges.filter(({ points }) =>
    isNear(Math.min(...points.map(({ y }) => y)), Math.max(...points.map(({ y }) => y))),
  );
  return (
    <div
      class="graph"
      ref={view}
      role="region"
      aria-label="The stack's objects"
      tabIndex={0}
      onScroll={({ currentTarget }) => setTop(Math.floor(currentTarget.scrollTop / MARGIN) * MARGIN)}
    >
      <div class="canvas" style={{ width: layout.width, height: layout.height }}>
        {layout.groups.map(
          (group, index) =>
            isNear(group.y, group.y + group.height) && (
              <Fragment key={group.name}>
                <GroupBox
                  group={group}
                  counts={counts[index]!}
                  isOpen={!collapsed.has(group.name)}
                  toggle={() => toggle(group.name)}
                />
                {nodes
                  .filter(({ y }) => y >= group.y && y < group.y + group.height)
                  .map((at) => (
                    <Node key={at.id} object={byId.get(at.id)!} at={at} isSelected={at.id === selected} />
                  ))}
              </Fragment>
            ),
        )}
        <Edges edges={edges} selected={selected} />
      </div>
    </div>
  );
}
