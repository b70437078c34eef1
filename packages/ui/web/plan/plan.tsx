import type { VNode } from "preact";
import type { PlanView, StepView } from "../../src/api";
import { Badge, SummaryBadges } from "../parts/badges";
import { Diff } from "../parts/diff";
import { Section } from "../parts/lists";
import { Code, Empty } from "../parts/states";
import { Steps } from "../parts/steps";
import { matchesSearch, objectName } from "../text";

/** The title of each section, by its steps' rank of danger. */
const SECTIONS = ["Refused by the server", "Deletions", "Replacements", "Changes to look at", "Changes", "New objects"];
const UNCHANGED = "Unchanged, with fields added by hand";

const sectionOf = ({ op, danger }: StepView): string => (op === "same" && danger > 3 ? UNCHANGED : SECTIONS[danger]!);

function Findings({ title, findings }: { title: string; findings: PlanView["diagnostics"] }): VNode | null {
  if (findings.length === 0) return null;
  return (
    <Section title={title} count={findings.length}>
      <ul class="card rows">
        {findings.map(({ severity, code, policy, about, location, message, hint }, index) => (
          <li key={index}>
            <Badge tone={severity === "error" ? "bad" : "warn"} icon={severity === "error" ? "failed" : "warning"}>
              {severity}
            </Badge>
            <div>
              <div>
                <strong>{about}</strong>{" "}
                <span class="muted">
                  {[location && [location.file, location.line ?? []].flat().join(":"), !policy && code]
                    .filter(Boolean)
                    .join(" · ")}
                </span>
              </div>
              <div class="message">{[message, hint].filter(Boolean).join("\n")}</div>
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}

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

export function PlanHeading({ plan: { name, stack, context, summary, outputChanges } }: { plan: PlanView }): VNode {
  return (
    <div class="grow">
      <h1>{`Plan for ${name ? `${name}/` : ""}${stack}`}</h1>
      <p class="facts">
        {context && <span class="muted">{`on context ${context}`}</span>}
        <SummaryBadges summary={summary} outputs={outputChanges.length} />
      </p>
    </div>
  );
}

/** Shows a preview. This uses nothing of the browser, since it also makes the file of `--format html`. */
export function Plan({ plan, search = "", isStatic }: { plan: PlanView; search?: string; isStatic?: boolean }): VNode {
  const { diagnostics, pending, rehearsal, outputChanges } = plan;
  const steps = plan.steps.filter((step) =>
    matchesSearch(
      search,
      step.op,
      step.kind,
      objectName(step),
      ...(step.component ?? []),
      ...step.changes.map(({ path }) => path),
    ),
  );
  const others = (severity: string): PlanView["diagnostics"] =>
    diagnostics.filter((one) => !one.policy && one.severity === severity);
  const hasFailed = diagnostics.some(({ severity }) => severity === "error");
  const isEmpty = plan.steps.every(({ op }) => op === "same") && pending.length + outputChanges.length === 0;
  return (
    <>
      {plan.effects && <p class="lead">{plan.effects}</p>}
      <Findings title="Errors" findings={others("error")} />
      <Findings title="Policy findings" findings={diagnostics.filter(({ policy }) => policy)} />
      {isEmpty &&
        (hasFailed ? (
          <Empty title="The preview failed, so there is no plan." />
        ) : (
          <Empty title="No changes.">The cluster matches the program.</Empty>
        ))}
      {!isEmpty && search && steps.length === 0 && <Empty title="No step matches the search." />}
      {[...SECTIONS, UNCHANGED].map((title) => {
        const own = steps.filter((step) => sectionOf(step) === title);
        return (
          own.length > 0 && (
            <Steps key={title} title={title} steps={own} sides={["In the cluster", "Planned"]} isStatic={isStatic} />
          )
        );
      })}
      {outputChanges.length > 0 && (
        <Section title="Changed outputs" count={outputChanges.length}>
          <div class="card">
            <Diff changes={outputChanges} sides={["Stored", "Planned"]} />
          </div>
        </Section>
      )}
      <Listing title="Pending until a later stage" items={pending.map(({ title, note }) => `${title}: ${note}`)} />
      <Findings title="Warnings" findings={others("warning")} />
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
