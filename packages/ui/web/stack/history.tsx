import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { RevisionDiff, RevisionSummary, StackHistory } from "../../src/api";
import { hrefWith, setQuery } from "../address";
import { Badge, SummaryBadges } from "../parts/badges";
import { Select } from "../parts/controls";
import { Diff } from "../parts/diff";
import { Section, Table } from "../parts/lists";
import { Await, Empty, Time } from "../parts/states";
import { Steps } from "../parts/steps";
import { useApi } from "../use-api";

function Row({
  revision,
  isRunning,
  isChosen,
}: {
  revision: RevisionSummary;
  isRunning: boolean;
  isChosen: boolean;
}): VNode {
  const { number, ok, time, cause, user, message, summary, commit, branch, dirty, ciUrl } = revision;
  const source = [commit?.slice(0, 7), branch, dirty && "with local changes"].filter(Boolean).join(" · ");
  const row = useRef<HTMLTableRowElement>(null);
  useEffect(() => {
    if (isChosen) row.current!.scrollIntoView({ block: "nearest" });
  }, [isChosen]);
  return (
    <tr ref={row} class={isChosen ? "chosen" : undefined}>
      <th scope="row">
        {ok ? (
          <a
            href={hrefWith({ to: String(number), from: undefined })}
            aria-current={isChosen || undefined}
          >{`Revision ${number}`}</a>
        ) : (
          `Revision ${number}`
        )}
      </th>
      <td>
        {ok ? (
          <Badge tone="good" icon="ready">
            succeeded
          </Badge>
        ) : isRunning ? (
          <Badge tone="info" icon="waiting">
            running
          </Badge>
        ) : (
          <Badge tone="bad" icon="failed">
            failed
          </Badge>
        )}
      </td>
      <td>
        <Time time={time} />
        <div class="muted">{user}</div>
      </td>
      <td>
        <div class="message">{message ?? cause}</div>
        <div class="muted">
          {[message && cause, source].filter(Boolean).join(" · ")}{" "}
          {ciUrl && /^https?:\/\//.test(ciUrl) && (
            <a href={ciUrl} rel="noreferrer">
              CI run
            </a>
          )}
        </div>
      </td>
      <td>
        <SummaryBadges summary={summary} isDone={ok} retained={revision.retained} outputs={revision.changedOutputs} />
      </td>
    </tr>
  );
}

function Repairs({ repairs }: Pick<StackHistory, "repairs">): VNode {
  return (
    <Table columns={["Repair", "Result", "When and as whom", "What was put back"]}>
      {repairs.toReversed().map(({ revision, ok, time, user, objects, count }, index) => (
        <tr key={index}>
          <th scope="row">{`From revision ${revision}`}</th>
          <td>
            <Badge tone={ok ? "good" : "bad"} icon={ok ? "ready" : "failed"}>
              {ok ? "succeeded" : "not finished"}
            </Badge>
          </td>
          <td>
            <Time time={time} />
            <div class="muted">{user}</div>
          </td>
          <td>
            {objects.map(({ title, fields }) => (
              <div key={title}>{`${title}: ${fields.join(", ") || "it was deleted"}`}</div>
            ))}
            {count > objects.length && <div class="muted">{`and ${count - objects.length} more`}</div>}
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Comparison({ api, from, to }: { api: string; from: string; to: string }): VNode {
  // An address without the number would show another difference after the next deployment.
  useEffect(() => setQuery({ to }), [to]);
  const diff = useApi<RevisionDiff>(`${api}/diff?${new URLSearchParams({ from, to })}`);
  return (
    <Await what="the difference" from={diff}>
      {({ from: earlier, steps, outputs }) => {
        const sides = [earlier ? `Revision ${earlier.number}` : "Before", `Revision ${to}`] as const;
        return (
          <>
            {steps.length + outputs.length === 0 && (
              <Empty title="These revisions hold the same objects and outputs." />
            )}
            {steps.length > 0 && (
              <Steps key={`${from} ${to}`} title="Changed objects" steps={steps} sides={sides} isDone />
            )}
            {outputs.length > 0 && (
              <section>
                <h2>Changed outputs</h2>
                <Diff changes={outputs} sides={sides} />
              </section>
            )}
          </>
        );
      }}
    </Await>
  );
}

export function History({ api, query, isRunning }: { api: string; query: URLSearchParams; isRunning: boolean }): VNode {
  return (
    <Await what="the revisions" from={useApi<StackHistory>(`${api}/revisions`)}>
      {({ revisions: oldestFirst, repairs }) => {
        const revisions = oldestFirst.toReversed();
        const good = revisions
          .filter(({ ok }) => ok)
          .map(({ number }): [string, string] => [String(number), `revision ${number}`]);
        const [from, to] = [query.get("from") ?? "", query.get("to") ?? good[0]?.[0]];
        if (revisions.length === 0) return <Empty title="The stack has no revisions yet." />;
        return (
          <>
            <div class="revisions" role="region" aria-label="Revisions" tabIndex={0}>
              <Table columns={["Revision", "Result", "When and who", "Why", "Changes"]}>
                {revisions.map((one, index) => (
                  <Row
                    key={one.number}
                    revision={one}
                    isRunning={isRunning && index === 0}
                    isChosen={String(one.number) === to}
                  />
                ))}
              </Table>
            </div>
            {to && (
              <>
                <div class="toolbar compare">
                  Compare{" "}
                  <Select label="Compare from" name="from" value={from} options={[["", "the one before"], ...good]} />
                  with <Select label="Compare to" name="to" value={to} options={good} />
                </div>
                <Comparison api={api} from={from} to={to} />
              </>
            )}
            {repairs.length > 0 && (
              <Section title="Repairs" count={repairs.length}>
                <Repairs repairs={repairs} />
              </Section>
            )}
          </>
        );
      }}
    </Await>
  );
}
