import type { VNode } from "preact";
import type { PlanView, PlannedStack, StepView } from "../../src/api";
import { Badge, HealthBadge, SummaryBadges } from "../parts/badges";
import { Diff } from "../parts/diff";
import { Section } from "../parts/lists";
import { Code, Empty } from "../parts/states";
import { type StepOptions, Steps } from "../parts/steps";
import { matchesSearch, objectName, plural } from "../text";
import { Findings } from "./findings";

/** The title of each section, by its steps' rank of danger. */
const SECTIONS = ["Refused by the server", "Deletions", "Replacements", "Changes to look at", "Changes", "New objects"];
const UNCHANGED = "Unchanged, with fields added by hand";

const sectionOf = ({ op, danger }: StepView): string => (op === "same" && danger > 3 ? UNCHANGED : SECTIONS[danger]!);

function Listing({ title, items }: { title: string; items: readonly string[] }): VNode | null {
  if (items.length === 0) return null;
  return (
    <Section title={title} count={items.length}>
      <ul class="card rows">
        {items.map((item, index) => (
          <li key={index}>{item}</li>
        ))}
      </ul>
    </Section>
  );
}

/** All that the search looks at in a step. */
function textsOf(step: StepView): (string | undefined)[] {
  const { op, kind, stack, note, component = [], effects = [], changes, additions, manifest } = step;
  const fields = [...changes, ...additions].flatMap(({ path, note: cause, rows }) => [
    path,
    cause,
    ...rows.flatMap((row) => ("skipped" in row ? [] : [row.before, row.after])),
  ]);
  return [
    op,
    kind,
    objectName(step),
    stack,
    note,
    manifest,
    ...component,
    ...effects.map(({ message }) => message),
    ...fields,
  ];
}

function Stacks({ stacks }: { stacks: readonly PlannedStack[] }): VNode {
  const isNews = ({ ok, summary: { same: _same, ...changes }, pending, outputs }: PlannedStack): boolean =>
    !ok || pending + outputs > 0 || Object.values(changes).some(Boolean);
  const shown = stacks.filter(isNews);
  return (
    <Section title="Stacks, in the order of deployment" count={stacks.length}>
      <ul class="card rows">
        {shown.map(({ title, context, ok, pending, ...counts }) => (
          <li key={title} class="wraps">
            <strong>{title}</strong>
            <span class="muted">{context}</span>
            {ok ? <SummaryBadges {...counts} /> : <HealthBadge state="failed" />}
            {pending > 0 && <Badge tone="warn">{`${pending} pending`}</Badge>}
          </li>
        ))}
        {shown.length < stacks.length && (
          <li class="muted">{`${plural(stacks.length - shown.length, "stack")} without changes`}</li>
        )}
      </ul>
    </Section>
  );
}

export function PlanHeading({ plan }: { plan: PlanView }): VNode {
  const { name, stack, context, summary, retained, outputChanges, diagnostics } = plan;
  const warnings = diagnostics.filter(({ severity }) => severity === "warning").length;
  return (
    <div class="grow">
      <h1>{`Plan for ${name ? `${name}/` : ""}${stack}`}</h1>
      <p class="facts">
        {context && <span class="muted">{`on context ${context}`}</span>}
        <SummaryBadges summary={summary} retained={retained} outputs={outputChanges.length} />
        {warnings > 0 && <Badge tone="warn" icon="warning">{`${plural(warnings, "warning")} below`}</Badge>}
      </p>
    </div>
  );
}

/** Shows a preview. This uses nothing of the browser, since it also makes the file of `--format html`. */
export function Plan({
  plan,
  search = "",
  ...options
}: { plan: PlanView; search?: string } & Omit<StepOptions, "sides">): VNode {
  const { diagnostics, pending, rehearsal, outputChanges } = plan;
  const steps = search ? plan.steps.filter((step) => matchesSearch(search, ...textsOf(step))) : plan.steps;
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const warnings = diagnostics.filter(
    ({ severity, title, message, policy }) => severity === "warning" && matchesSearch(search, title, message, policy),
  );
  const isEmpty = plan.steps.every(({ op }) => op === "same") && pending.length + outputChanges.length === 0;
  return (
    <>
      {plan.effects && <p class="lead">{plan.effects}</p>}
      <Findings title="Errors" findings={errors} />
      {isEmpty &&
        (errors.length > 0 ? (
          <Empty title="The preview failed, so there is no plan." />
        ) : (
          <Empty title="No changes.">The cluster matches the program.</Empty>
        ))}
      {!isEmpty && search && steps.length === 0 && <Empty title="No step matches the search." />}
      {[...SECTIONS, UNCHANGED].map((title) => {
        const own = steps.filter((step) => sectionOf(step) === title);
        return (
          own.length > 0 && (
            <Steps key={title} title={title} steps={own} sides={["In the cluster", "Planned"]} {...options} />
          )
        );
      })}
      {plan.stacks && <Stacks stacks={plan.stacks} />}
      {outputChanges.length > 0 && (
        <Section title="Changed outputs" count={outputChanges.length}>
          <div class="card">
            <Diff changes={outputChanges} sides={["Stored", "Planned"]} />
          </div>
        </Section>
      )}
      <Listing title="Pending until a later stage" items={pending.map(({ title, note }) => `${title}: ${note}`)} />
      <Findings title="Warnings" findings={warnings.filter(({ policy }) => !policy)} />
      <Findings title="Policy findings" findings={warnings.filter(({ policy }) => policy)} />
      {rehearsal && <p class="lead">{`Rehearsed on Kubernetes ${rehearsal.version}.`}</p>}
      <Listing title="What the rehearsal could not show" items={rehearsal?.skipped ?? []} />
      {plan.outputs && (
        <section>
          <h2>Outputs</h2>
          <Code>{plan.outputs}</Code>
        </section>
      )}
    </>
  );
}
