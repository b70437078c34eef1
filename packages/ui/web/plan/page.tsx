import type { ComponentChildren, VNode } from "preact";
import type { ObjectView, PlanView, SiteFacts, StepView } from "../../src/api";
import { AnswerFrame, useAnswer } from "../parts/answer";
import { Search } from "../parts/controls";
import { Code, Empty } from "../parts/states";
import { EnvironmentChoice, chosenEnvironment } from "../repository/environment";
import { useApi } from "../use-api";
import { Plan, PlanHeading } from "./plan";

/** The live manifest of an object that is to be deleted. */
function Doomed({ stackId, step: { id } }: { stackId: string; step: StepView }): VNode | null {
  const manifest = useApi<ObjectView>(`stacks/${stackId}/object?${new URLSearchParams({ id })}`).data?.manifest;
  return manifest ? <Code>{manifest}</Code> : null;
}

function LivePlan({
  path,
  subject,
  query,
  children,
}: {
  path: string;
  subject: string;
  query: URLSearchParams;
  children: ComponentChildren;
}): VNode {
  const answer = useAnswer<PlanView>(path);
  const plan = answer.data?.value;
  const wording = {
    ...{ what: "the plan", busy: `Planning ${subject}…`, done: `Planned from ${subject}`, button: "Plan again" },
    failed: `The plan of ${subject} has failed`,
  };
  return (
    <div class="page">
      <header class="heading">
        {plan ? <PlanHeading plan={plan} /> : <h1 class="grow">Plan</h1>}
        {children}
        {plan && <Search label="Search the steps" name="q" query={query} />}
      </header>
      <AnswerFrame from={answer} wording={wording}>
        {({ stackId, ...rest }) => (
          <Plan
            plan={rest}
            search={query.get("q") ?? ""}
            showDeleted={stackId ? (step) => <Doomed stackId={stackId} step={step} /> : undefined}
          />
        )}
      </AnswerFrame>
    </div>
  );
}

/** The plan of the program or, as `--all` makes it, of one environment of the repository. */
export function PlanPage({ site, query }: { site: SiteFacts; query: URLSearchParams }): VNode {
  const environment = site.file && !query.get("stack") ? undefined : chosenEnvironment(site, query);
  if (!site.file && !environment)
    return (
      <div class="page">
        <h1>Plan</h1>
        <Empty title="There is no program to plan.">
          Start with one, as in <code>keelson ui stack.ts</code>.
        </Empty>
      </div>
    );
  const path = environment ? `repository/plan?${new URLSearchParams({ stack: environment })}` : "plan";
  return (
    <LivePlan path={path} subject={environment ? "the repository" : site.file!} query={query}>
      <EnvironmentChoice site={site} value={environment ?? ""} withProgram />
    </LivePlan>
  );
}
