import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { ObjectSummary, StackSnapshot } from "../../src/api";
import { type Address, href, hrefWith } from "../address";
import { Badge, HEALTH, HEALTH_STATES, HealthBadge, HealthCounts } from "../parts/badges";
import { Search, Select, Tabs } from "../parts/controls";
import { Await, Empty, Notice } from "../parts/states";
import { matchesSearch, noDrift, objectName, plural } from "../text";
import { useApi } from "../use-api";
import { Brake, Expiry, LastRun, Running } from "./facts";
import { Graph, countHealth } from "./graph";
import { History } from "./history";
import { ObjectPanel } from "./object";

function passes({ health, drifted }: ObjectSummary, filter: string): boolean {
  if (filter === "drifted") return drifted === true;
  return filter === "unready" ? health.state !== "ready" : !filter || health.state === filter;
}

const FILTERS: [string, string][] = [
  ["", "Any state"],
  ["unready", "not ready"],
  ...[...HEALTH_STATES, "drifted"].map((state): [string, string] => [state, state]),
];

/** How many objects in trouble are named above the graph. */
const MOST_TROUBLES = 3;

/** Leads to what is not well, which a large graph may hold far below. A workload stands for its pods. */
function Troubles({
  objects,
  selected,
}: {
  objects: readonly ObjectSummary[];
  selected: string | undefined;
}): VNode | null {
  const gravity = ({ health, urn }: ObjectSummary): number => HEALTH_STATES.indexOf(health.state) * 2 + Number(!urn);
  const unwell = objects.filter(({ health }) => HEALTH[health.state] === "bad" || health.state === "waiting");
  const ids = new Set(unwell.map(({ id }) => id));
  const listed = unwell.filter(({ urn, needs }) => urn ?? !ids.has(needs[0]!)).sort((a, b) => gravity(a) - gravity(b));
  if (listed.length === 0) return null;
  const next = listed[(listed.findIndex(({ id }) => id === selected) + 1) % listed.length]!;
  const linkTo = (id: string): string => hrefWith({ object: id, q: undefined, kind: undefined, state: undefined });
  return (
    <nav class="troubles" aria-label="Objects that are not ready">
      {listed.slice(0, MOST_TROUBLES).map((one) => (
        <p key={one.id}>
          <HealthBadge state={one.health.state} /> <a href={linkTo(one.id)}>{`${one.kind} ${objectName(one)}`}</a>{" "}
          <span class="muted">{one.health.message}</span>
        </p>
      ))}
      {listed.length > MOST_TROUBLES && (
        <p>
          <a href={hrefWith({ state: "unready" })}>{`Show all ${listed.length}`}</a> ·{" "}
          <a href={linkTo(next.id)}>Go to the next</a>
        </p>
      )}
    </nav>
  );
}

function Objects({
  api,
  snapshot: { objects, drift, expiring },
  query,
}: {
  api: string;
  snapshot: StackSnapshot;
  query: URLSearchParams;
}): VNode {
  const [search = "", kind = "", state = "", selected] = ["q", "kind", "state", "object"].map(
    (name) => query.get(name) ?? undefined,
  );
  const kinds = useMemo(() => [...new Set(objects.map((one) => one.kind))].sort(), [objects]);
  const shown = useMemo(
    () =>
      objects.filter(
        (one) =>
          (!kind || one.kind === kind) &&
          passes(one, state) &&
          matchesSearch(search, one.kind, objectName(one), ...one.component),
      ),
    [objects, search, kind, state],
  );
  return (
    <>
      <div class="toolbar">
        <Search label="Search the objects" name="q" query={query} />
        <Select
          label="Kind"
          name="kind"
          value={kind}
          options={[["", "Any kind"], ...kinds.map((one): [string, string] => [one, one])]}
        />
        <Select label="State" name="state" value={state} options={FILTERS} />
        <span class="muted" role="status">
          {shown.length < objects.length ? `${shown.length} of ` : ""}
          {plural(objects.length, "object")}, pods included
        </span>
      </div>
      {expiring.length > 0 && (
        <Notice tone="warn" title="Certificates are at their end">
          {expiring.map((text) => (
            <div key={text}>{text}</div>
          ))}
        </Notice>
      )}
      {drift.state === "failed" && (
        <Notice tone="warn" title="Drift can't be measured">
          {drift.message}
        </Notice>
      )}
      <Troubles objects={objects} selected={selected} />
      <div class="split">
        {shown.length > 0 ? (
          <Graph objects={shown} selected={selected} />
        ) : (
          <Empty title={objects.length > 0 ? "No object matches." : "The stack has no objects."} />
        )}
        {selected && (
          <ObjectPanel
            key={selected}
            api={api}
            id={selected}
            objects={objects}
            isMeasured={drift.state === "measured"}
            query={query}
          />
        )}
      </div>
    </>
  );
}

function Facts({ objects, drift, running, lastRun, expires, suspended, reconcile }: StackSnapshot): VNode {
  const unchecked = objects.filter((one) => one.unchecked ?? one.health.state === "unknown").length;
  const held = objects.filter((one) => one.heldUntil).length;
  const [counts, drifted] = [countHealth(objects), objects.filter((one) => one.drifted).length];
  return (
    <p class="facts">
      <HealthCounts counts={counts} />
      {drifted > 0 && <Badge tone="info" icon="drift">{`${drifted} drifted`}</Badge>}
      {drifted === 0 && drift.state !== "failed" && !running && (
        <span class="muted">{drift.state === "measured" ? noDrift(unchecked) : "Measuring drift…"}</span>
      )}
      {running ? <Running {...running} /> : lastRun && <LastRun {...lastRun} />}
      {expires && <Expiry time={expires} />}
      {held > 0 && <Badge tone="warn" icon="warning">{`${held} held`}</Badge>}
      {suspended && <Brake label="suspended" {...suspended} />}
      {reconcile && <span class="muted">{`A controller ${reconcile}s its drift`}</span>}
    </p>
  );
}

export function StackPage({ path, query }: Address): VNode {
  const [base, isHistory] = [path.slice(0, 4), path[4] === "history"];
  const context = query.get("context") ?? undefined;
  const api = [...(context ? ["contexts", encodeURIComponent(context)] : []), ...base].join("/");
  const snapshot = useApi<StackSnapshot>(api, 1_000);
  const { lastRun, running } = snapshot.data ?? {};
  const tabs = [
    { text: "Graph", href: href(base, { context }), isCurrent: !isHistory },
    { text: "History", href: href([...base, "history"], { context }), isCurrent: isHistory },
  ];
  return (
    <div class={isHistory ? "page" : "page full"}>
      <header class="heading">
        <div class="grow">
          <h1>{`${path[2]}/${path[3]}`}</h1>
          {context && <p class="muted message">{`on context ${context}`}</p>}
          {snapshot.data && <Facts {...snapshot.data} />}
        </div>
        <Tabs label="Views of the stack" tabs={tabs} />
      </header>
      <Await what="the stack" from={snapshot}>
        {(data) =>
          isHistory ? (
            <History key={`${lastRun?.number} ${lastRun?.ok}`} api={api} query={query} isRunning={!!running} />
          ) : (
            <Objects api={api} snapshot={data} query={query} />
          )
        }
      </Await>
    </div>
  );
}
