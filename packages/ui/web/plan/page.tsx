import type { VNode } from "preact";
import type { PlanStatus } from "../../src/api";
import { Search } from "../parts/controls";
import { Await, Empty, Loading, Notice, Time } from "../parts/states";
import { useApi } from "../use-api";
import { Plan, PlanHeading } from "./plan";

export function PlanPage({ query }: { query: URLSearchParams }): VNode {
  const state = useApi<PlanStatus>("plan", 500);
  const plan = state.data?.plan;
  return (
    <div class="page">
      <header class="heading">
        {plan ? <PlanHeading plan={plan} /> : <h1>Plan</h1>}
        {plan && <Search label="Search the steps" name="q" query={query} />}
      </header>
      <Await what="the plan" from={state}>
        {({ file, planning, error }) => (
          <>
            {!file && (
              <Empty title="There is no program to plan.">
                Start with one, as in <code>keelson ui stack.ts</code>.
              </Empty>
            )}
            {planning && <Loading>{`Planning ${file}…`}</Loading>}
            {plan && !planning && (
              <p class="loading">
                Planned <Time time={plan.time} />
                {` from ${file}. Saving a file plans again.`}
              </p>
            )}
            {error && (
              <Notice tone="bad" title={`${file} failed. Fix it and save, and it is planned again.`}>
                {error}
              </Notice>
            )}
            {plan && <Plan plan={plan} search={query.get("q") ?? ""} />}
          </>
        )}
      </Await>
    </div>
  );
}
