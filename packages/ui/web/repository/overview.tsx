import type { VNode } from "preact";
import type { RepositoryOverview, Standing } from "../../src/api";
import { href } from "../address";
import { Badge, type Tone } from "../parts/badges";
import { Table } from "../parts/lists";
import { Empty } from "../parts/states";
import { Brake, Drift } from "../stack/facts";
import { matchesSearch } from "../text";

export const STANDINGS = {
  healthy: { tone: "good", icon: "ready" },
  unhealthy: { tone: "bad", icon: "failed" },
  "not deployed": { tone: "plain", icon: "missing" },
  unknown: { tone: "plain", icon: "unknown" },
} as const satisfies Record<Standing["health"], { tone: Tone; icon: string }>;

/** The address of a stack's own page, if it has one. */
export const stackHref = ({ health, stateNamespace, name, stack, context }: Standing): string | undefined =>
  health !== "not deployed" && stateNamespace ? href(["stacks", stateNamespace, name, stack], { context }) : undefined;

function Cell({ standing, hasContexts }: { standing: Standing; hasContexts: boolean }): VNode {
  const { name, stack, context, health, running, behind, holds = [], suspended, errors } = standing;
  const [address, isMeasured] = [stackHref(standing), health === "healthy" || health === "unhealthy"];
  return (
    <div class="standing">
      <div class="facts">
        <Badge {...STANDINGS[health]}>{health}</Badge>
        {address && <a href={address}>{`${name}/${stack}`}</a>}
      </div>
      <div class="facts">
        {running?.commit && <code>{running.commit.slice(0, 7) + (running.dirty ? "+changes" : "")}</code>}
        {isMeasured && <Drift {...standing} />}
        {running?.ok === false && <Badge tone="warn">last run unfinished</Badge>}
        {behind.length > 0 && <Badge tone="warn">{`behind ${behind.join(" and ")}`}</Badge>}
      </div>
      {suspended && <Brake label="suspended" {...suspended} />}
      {holds.map((hold) => (
        <Brake key={hold.time + hold.ids[0]} label={`${hold.ids.length} held`} {...hold} />
      ))}
      {errors[0] && <div class="muted message">{errors[0].split("\n", 2).join("\n")}</div>}
      {hasContexts && context && <div class="muted message">{`on context ${context}`}</div>}
    </div>
  );
}

/** The programs against the environments. */
export function Overview({ standings, search }: RepositoryOverview & { search: string }): VNode {
  const environments = [...new Set(standings.map(({ stack }) => stack))];
  const contexts = [...new Set(standings.flatMap(({ context }) => context ?? []))];
  const hasContexts = contexts.length > 1;
  const shown = [...Map.groupBy(standings, ({ program }) => program)].filter(([program, own]) =>
    matchesSearch(search, program, ...own.flatMap(({ name, health }) => [name, health])),
  );
  if (shown.length === 0) return <Empty title="No program matches the search." />;
  return (
    <div class="wide" role="region" aria-label="Programs and environments" tabIndex={0}>
      <Table columns={["Program", ...environments]}>
        {shown.map(([program, own]) => (
          <tr key={program}>
            <th scope="row">
              {own[0]!.name}
              <div class="muted">{program}</div>
            </th>
            {environments.map((environment) => {
              const standing = own.find(({ stack }) => stack === environment);
              return (
                <td key={environment} data-label={environment}>
                  {standing ? <Cell {...{ standing, hasContexts }} /> : <span class="muted">Not meant for it</span>}
                </td>
              );
            })}
          </tr>
        ))}
      </Table>
      {contexts.length === 1 && <p class="muted lead">{`All are on context ${contexts[0]}.`}</p>}
    </div>
  );
}
