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

interface Options {
  sides: readonly [string, string];
  /** Whether the page has no script, so that all its content must be there from the start. */
  isStatic?: boolean | undefined;
}

function StepBody({ step, sides }: { step: StepView } & Options): VNode {
  const { effects = [], changes, additions, manifest, location, component = [], verified } = step;
  const facts = [step.apiVersion, component.join(" › "), location, !verified && "not yet checked by the server"];
  return (
    <div class="step-body">
      <p class="muted">{facts.filter(Boolean).join(" · ")}</p>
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
    </div>
  );
}

function Step({ step, isOpen, ...options }: { step: StepView; isOpen: boolean } & Options): VNode {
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

export function Steps({ title, steps, ...options }: { title: string; steps: readonly StepView[] } & Options): VNode {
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
