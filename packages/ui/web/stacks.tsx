import type { VNode } from "preact";
import type { StackList, StackOverview } from "../src/api";
import { href } from "./address";
import { Badge, HealthCounts } from "./parts/badges";
import { Search } from "./parts/controls";
import { Table } from "./parts/lists";
import { Await, Empty, Notice } from "./parts/states";
import { Drift, Expiry, LastRun, Running } from "./stack/facts";
import { matchesSearch } from "./text";
import { useApi } from "./use-api";

function Condition({ objects, condition, error, running }: StackOverview): VNode {
  if (error)
    return (
      <td colSpan={2}>
        <Badge tone="bad" icon="failed">
          unreadable
        </Badge>{" "}
        <span class="message">{error}</span>
      </td>
    );
  if (!condition)
    return (
      <td colSpan={2} class="muted">
        {running ? "Measured after the run" : "Measuring…"}
      </td>
    );
  return (
    <>
      <td>
        <HealthCounts counts={condition.health} />
      </td>
      <td>
        <Drift {...condition} total={objects} />
      </td>
    </>
  );
}

function Row({ one }: { one: StackOverview }): VNode {
  const { stateNamespace, name, stack, objects, running, lastRun, expires } = one;
  return (
    <tr>
      <th scope="row">
        <a href={href(["stacks", stateNamespace, name, stack])}>{`${name}/${stack}`}</a>
        <div class="muted">{`state in ${stateNamespace}`}</div>
        {one.suspended && (
          <Badge tone="warn" icon="warning">
            suspended
          </Badge>
        )}{" "}
        {Boolean(one.held) && <Badge tone="warn" icon="warning">{`${one.held} held`}</Badge>}
      </th>
      <td data-label="Objects">{objects?.toLocaleString("en")}</td>
      <Condition {...one} />
      <td>{running ? <Running {...running} /> : lastRun && <LastRun {...lastRun} />}</td>
      <td data-label="Expires">{expires ? <Expiry time={expires} /> : <span class="muted">never</span>}</td>
    </tr>
  );
}

export function StacksPage({ query }: { query: URLSearchParams }): VNode {
  const list = useApi<StackList>("stacks", 1_500);
  return (
    <div class="page">
      <header class="heading">
        <div class="grow">
          <h1>Stacks</h1>
          {list.data && <p class="muted">{`on context ${list.data.context}`}</p>}
        </div>
        <Search label="Search the stacks" name="q" query={query} />
      </header>
      <Await what="the cluster's stacks" from={list}>
        {({ stacks: all, warnings }) => {
          const stacks = all.filter((one) =>
            matchesSearch(query.get("q") ?? "", `${one.name}/${one.stack}`, one.stateNamespace),
          );
          return (
            <>
              {warnings.map((warning) => (
                <Notice key={warning} tone="warn">
                  {warning}
                </Notice>
              ))}
              {all.length === 0 && (
                <Empty title="This cluster has no stacks yet.">
                  Deploy one with <code>keelson up</code>, and it appears here.
                </Empty>
              )}
              {all.length > 0 && stacks.length === 0 && <Empty title="No stack matches the search." />}
              {stacks.length > 0 && (
                <Table columns={["Stack", "Objects", "Health", "Drift", "Last deployment", "Expires"]}>
                  {stacks.map((one) => (
                    <Row key={`${one.stateNamespace}/${one.name}/${one.stack}`} one={one} />
                  ))}
                </Table>
              )}
            </>
          );
        }}
      </Await>
      {list.error && !list.data && (
        <p class="muted">
          The <a href="#/schema">schemas</a> can be read without a cluster.
        </p>
      )}
    </div>
  );
}
