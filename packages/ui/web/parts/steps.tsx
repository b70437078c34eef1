import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { StepView } from "../../src/api";
import { objectName, plural } from "../text";
import { Badge, Icon, OpBadge } from "./badges";
import { Diff } from "./diff";
import { Section } from "./lists";
import { Code } from "./states";

/** How many steps of a section are open at first, and how many are listed at a time. */
const [OPEN, PAGE] = [8, 200];

export interface StepOptions {
  sides: readonly [string, string];
  /** Whether the page has no script, so that all its content must be there from the start. */
  isStatic?: boolean | undefined;
  /** Whether the steps have been taken, as in a stack's history. */
  isDone?: boolean | undefined;
  /** Shows the object that a step deletes. */
  showDeleted?: ((step: StepView) => VNode) | undefined;
}

/** What a deletion means for its object. */
function describeDeletion({ kind, retained, archived }: StepView, isDone: boolean | undefined): string {
  const [leaves, stays, is] = isDone ? ["left", "stayed", "was"] : ["leaves", "stays", "is"];
  if (retained) return `This ${kind} ${leaves} the stack, and ${stays} in the cluster.`;
  return `This ${kind} ${leaves} the stack, and ${is} deleted${archived ? ". A copy is kept with the stack's state" : " with all that it holds and owns"}.`;
}

function StepBody({ step, sides, isDone, showDeleted }: { step: StepView } & StepOptions): VNode {
  const { effects = [], changes, additions, manifest, location, component = [], verified } = step;
  const facts = [
    `${step.apiVersion} ${step.kind}`,
    component.join(" › "),
    location,
    !verified && "not yet checked by the server",
  ];
  return (
    <div class="step-body">
      <p class="muted">{facts.filter(Boolean).join(" · ")}</p>
      {step.op === "delete" && <p>{describeDeletion(step, isDone)}</p>}
      {effects.map(({ severity, message }) => (
        <p key={message} class="effect">
          <Badge tone={severity === "error" ? "bad" : severity === "warning" ? "warn" : "info"}>
            {severity === "info" ? "effect" : severity}
          </Badge>{" "}
          {message}
        </p>
      ))}
      {changes.length > 0 && <Diff changes={changes} sides={sides} />}
      {additions.length > 0 && <Diff changes={additions} sides={["Added by hand, and kept", "In the program"]} />}
      {manifest && <Code>{manifest}</Code>}
      {step.op === "delete" && showDeleted?.(step)}
    </div>
  );
}

function Step({ step, isOpen, ...options }: { step: StepView; isOpen: boolean } & StepOptions): VNode {
  const [open, setOpen] = useState(isOpen);
  const { kind, note, cluster, stack, changes, effects = [] } = step;
  const facts = [
    stack,
    cluster && `on ${cluster}`,
    note,
    changes.length > 0 && plural(changes.length, "field"),
    effects.length > 0 && plural(effects.length, "effect"),
  ];
  return (
    <details class="step" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <OpBadge {...step} />
        <span class="title">
          <span class="muted">{kind}</span> {objectName(step)}
        </span>
        <span class="muted">{facts.filter(Boolean).join(" · ")}</span>
      </summary>
      {(open || options.isStatic) && <StepBody step={step} {...options} />}
    </details>
  );
}

export function Steps({
  title,
  steps,
  ...options
}: { title: string; steps: readonly StepView[] } & StepOptions): VNode {
  const [shown, setShown] = useState(options.isStatic ? Infinity : PAGE);
  const isOpen = ({ op }: StepView, index: number): boolean => index < OPEN && (op !== "create" || steps.length === 1);
  return (
    <Section title={title} count={steps.length}>
      <div class="card">
        {steps.slice(0, shown).map((step, index) => (
          <Step key={step.id} step={step} isOpen={isOpen(step, index)} {...options} />
        ))}
      </div>
      {steps.length > shown && (
        <button onClick={() => setShown(shown + PAGE)}>{`Show more (${steps.length - shown} left)`}</button>
      )}
    </Section>
  );
}
