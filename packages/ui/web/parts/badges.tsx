import type { ComponentChildren, VNode } from "preact";
import type { LiveHealth, StepView, Summary } from "../../src/api";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

const ICONS = {
  ready: "M3 8.5l3.2 3.2L13 5",
  waiting: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 5v3.3l2 1.2",
  failed: "M4 4l8 8M12 4l-8 8",
  missing: "M8 2a6 6 0 100 12A6 6 0 008 2zM3.8 12.2l8.4-8.4",
  unknown: "M5.5 6a2.5 2.5 0 113.6 2.2c-.7.4-1.1.8-1.1 1.6M8 12.5v.1",
  drift: "M3 6h10M3 10h10M10.5 2.5l-5 11",
  warning: "M8 2.5l6 11H2zM8 7v3M8 11.8v.1",
  link: "M6.5 9.5l3-3M7 4.5l1-1a2.8 2.8 0 014.5 4.5l-1 1M9 11.5l-1 1A2.8 2.8 0 013.5 8l1-1",
  chevron: "M6 3.5L10.5 8 6 12.5",
};

export function Icon({ name }: { name: keyof typeof ICONS }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

/** A coloured label. Its words must say all that its colour does. */
export function Badge({
  tone,
  icon,
  children,
}: {
  tone: Tone;
  icon?: keyof typeof ICONS;
  children: ComponentChildren;
}): VNode {
  return (
    <span class={`badge ${tone}`}>
      {icon && <Icon name={icon} />}
      {children}
    </span>
  );
}

/** The colour of each kind of health, the gravest first. */
export const HEALTH: Record<LiveHealth["state"], Tone> = {
  failed: "bad",
  missing: "bad",
  waiting: "warn",
  unknown: "plain",
  ready: "good",
};
export const HEALTH_STATES = Object.keys(HEALTH) as LiveHealth["state"][];

export function HealthBadge({ state, count }: { state: LiveHealth["state"]; count?: number }): VNode {
  return (
    <Badge tone={HEALTH[state]} icon={state}>
      {count === undefined ? state : `${count.toLocaleString("en")} ${state}`}
    </Badge>
  );
}

export function HealthCounts({ counts }: { counts: Partial<Record<LiveHealth["state"], number>> }): VNode {
  return (
    <span class="badges">
      {HEALTH_STATES.map((state) => counts[state] && <HealthBadge key={state} state={state} count={counts[state]} />)}
    </span>
  );
}

const OPS: Record<StepView["op"], { sign: string; tone: Tone; done: string }> = {
  create: { sign: "+", tone: "good", done: "created" },
  update: { sign: "~", tone: "warn", done: "updated" },
  replace: { sign: "±", tone: "bad", done: "replaced" },
  delete: { sign: "−", tone: "bad", done: "deleted" },
  same: { sign: "=", tone: "plain", done: "unchanged" },
};

export function OpBadge({ op, retained }: Pick<StepView, "op" | "retained">): VNode {
  const { sign, tone } = OPS[op];
  return (
    <Badge tone={retained ? "plain" : tone}>{`${sign} ${retained ? "leave" : op === "same" ? "keep" : op}`}</Badge>
  );
}

/** @param isDone whether the summary is of a run that has happened */
export function SummaryBadges({
  summary,
  isDone,
  retained = 0,
  outputs = 0,
}: {
  summary: Summary;
  isDone?: boolean;
  /** How many of the deletions leave their object in the cluster. */
  retained?: number | undefined;
  outputs?: number | undefined;
}): VNode {
  const counts = { ...summary, delete: summary.delete - retained };
  const ops = (Object.keys(OPS) as StepView["op"][]).filter((op) => counts[op] > 0);
  return (
    <span class="badges">
      {ops.map((op) => (
        <Badge key={op} tone={OPS[op].tone}>
          {`${counts[op].toLocaleString("en")} ${isDone || op === "same" ? OPS[op].done : `to ${op}`}`}
        </Badge>
      ))}
      {retained > 0 && <Badge tone="plain">{`${retained} ${isDone ? "released" : "to release"}`}</Badge>}
      {outputs > 0 && <Badge tone={OPS.update.tone}>{isDone ? "outputs changed" : "outputs to change"}</Badge>}
    </span>
  );
}
