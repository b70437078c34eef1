import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { ObjectSummary, ObjectView } from "../../src/api";
import { hrefWith, setQuery } from "../address";
import { Badge, HealthBadge } from "../parts/badges";
import { Tabs, tabsFor } from "../parts/controls";
import { Diff } from "../parts/diff";
import { Await, Code, Empty, Time } from "../parts/states";
import { objectName } from "../text";
import { useApi } from "../use-api";
import { Logs } from "./logs";

const MOST_LINKS = 100;

function Related({ title, objects }: { title: string; objects: readonly ObjectSummary[] }): VNode | null {
  if (objects.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <ul class="links">
        {objects.slice(0, MOST_LINKS).map((one) => (
          <li key={one.id}>
            <a href={hrefWith({ object: one.id })}>{`${one.kind} ${objectName(one)}`}</a>
          </li>
        ))}
        {objects.length > MOST_LINKS && <li class="muted">{`and ${objects.length - MOST_LINKS} more`}</li>}
      </ul>
    </>
  );
}

function Overview({
  object,
  view,
  objects,
  isMeasured,
}: {
  object: ObjectSummary;
  view: ObjectView;
  objects: readonly ObjectSummary[];
  isMeasured: boolean;
}): VNode {
  const { health, location, drift, additions } = view;
  const schema = `#/schema?${new URLSearchParams({ kind: `${object.apiVersion}/${object.kind}` })}`;
  return (
    <>
      {health.message && <Code>{health.message}</Code>}
      <dl>
        <dt>Kind</dt>
        <dd>
          <a href={schema}>{`${object.apiVersion} ${object.kind}`}</a>
        </dd>
        {object.component.length > 0 && (
          <>
            <dt>Part of</dt>
            <dd>{object.component.join(" › ")}</dd>
          </>
        )}
        {location && (
          <>
            <dt>Declared at</dt>
            <dd>
              <code>{location}</code>
            </dd>
          </>
        )}
        {object.heldUntil && (
          <>
            <dt>Its hold ends</dt>
            <dd>
              <Time time={object.heldUntil} />
            </dd>
          </>
        )}
      </dl>
      {object.urn && <h3>Drift</h3>}
      {drift.length > 0 && <Diff changes={drift} sides={["In the cluster", "As deployed"]} />}
      {additions.length > 0 && <Diff changes={additions} sides={["Added by hand", "As deployed"]} />}
      {object.urn && drift.length + additions.length === 0 && (
        <p class="muted">
          {object.health.state === "missing"
            ? "It has been deleted."
            : health.state === "unknown"
              ? "It can't be measured from here."
              : object.unchecked
                ? `It can't be measured: ${object.unchecked}`
                : isMeasured
                  ? "None: it is as it was deployed."
                  : "Not measured yet."}
        </p>
      )}
      <Related title="Needs" objects={objects.filter(({ id }) => object.needs.includes(id))} />
      <Related title="Needed by" objects={objects.filter(({ needs }) => needs.includes(object.id))} />
    </>
  );
}

function Events({ events }: ObjectView): VNode {
  if (!events) return <Empty title="This user may not list events." />;
  if (events.length === 0) return <Empty title="No events.">The cluster keeps them for about an hour.</Empty>;
  return (
    <ul class="rows">
      {events.map(({ type, reason, message, count, time }, index) => (
        <li key={index}>
          <div>
            {type === "Warning" ? (
              <Badge tone="warn" icon="warning">
                {reason}
              </Badge>
            ) : (
              <Badge tone="plain">{reason}</Badge>
            )}{" "}
            <span class="muted">
              <Time time={time} />
              {count > 1 && `, ${count} times`}
            </span>
            <div class="message">{message}</div>
          </div>
        </li>
      ))}
    </ul>
  );
}

export function ObjectPanel({
  api,
  id,
  objects,
  isMeasured,
  query,
}: {
  api: string;
  id: string;
  objects: readonly ObjectSummary[];
  isMeasured: boolean;
  query: URLSearchParams;
}): VNode {
  const object = objects.find((one) => one.id === id);
  const details = useApi<ObjectView>(object && `${api}/object?${new URLSearchParams({ id })}`, 2_000);
  const names = ["overview", "manifest", "events", ...(details.data?.containers.length ? ["logs"] : [])];
  const tab = names.find((name) => name === query.get("tab")) ?? "overview";
  const panel = useRef<HTMLElement>(null);
  useEffect(() => panel.current?.focus(), []);
  const close = (): void => {
    document.querySelector<HTMLElement>(".node[aria-current]")?.focus();
    setQuery({ object: undefined, container: undefined });
  };
  return (
    <section
      class="panel"
      ref={panel}
      tabIndex={-1}
      aria-label="The selected object"
      onKeyDown={({ key }) => key === "Escape" && close()}
    >
      <div class="heading">
        <div class="grow">
          <h2>{object ? `${object.kind} ${objectName(object)}` : "Not found"}</h2>
          {object && <HealthBadge state={object.health.state} />}
        </div>
        <button onClick={close}>Close</button>
      </div>
      {!object && <Empty title="The stack has no such object.">It may have been deleted.</Empty>}
      {object && <Tabs label="Views of the object" tabs={tabsFor(names, tab)} />}
      {object && (
        <div class="panel-body" tabIndex={0}>
          <Await what="the object" from={details}>
            {(view) => (
              <>
                {tab === "overview" && (
                  <Overview object={object} view={view} objects={objects} isMeasured={isMeasured} />
                )}
                {tab === "manifest" &&
                  (view.manifest ? (
                    <Code>{view.manifest}</Code>
                  ) : (
                    <Empty title="There is no manifest to show.">{view.health.message}</Empty>
                  ))}
                {tab === "events" && <Events {...view} />}
                {tab === "logs" && <Logs api={api} containers={view.containers} query={query} />}
              </>
            )}
          </Await>
        </div>
      )}
    </section>
  );
}
