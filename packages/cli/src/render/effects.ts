import { visible, plural } from "@keelson/core";
import { type Effect, type Step, describeAuthor, groupBy } from "@keelson/engine";
import { type Layout, renderChange } from "./changes";

export function renderEffect({ severity, message }: Effect, { colors }: Layout): string {
  const text = visible(message);
  return `    ${severity === "info" ? colors.cyan(`→ ${text}`) : (severity === "error" ? colors.red : colors.yellow)(`! ${text}`)}`;
}

const verb = (count: number, one: string, many: string): string => (count === 1 ? one : many);

/** For each type of effect: the phrase for a number of steps that have it. */
const SUMS: Record<Effect["type"], (count: number) => string> = {
  "pods-refused": (count) => `the pods of ${plural(count, "workload")} are refused`,
  quota: (count) => `${plural(count, "workload")} ${verb(count, "is", "are")} short of quota`,
  downtime: (count) => `${plural(count, "workload")} will be without pods`,
  "no-backends": (count) => `${plural(count, "change")} ${verb(count, "leaves", "leave")} a Service without backends`,
  address: (count) => `${plural(count, "Service")} ${verb(count, "loses its", "lose their")} address`,
  "in-use": (count) => `${plural(count, "object")} ${verb(count, "goes", "go")} while in use`,
  crd: (count) => `${plural(count, "CRD")} ${verb(count, "drops", "drop")} a version or a field`,
  permission: (count) => `${plural(count, "step")} ${verb(count, "lacks", "lack")} permission`,
  restart: (count) => `${plural(count, "pod")} ${verb(count, "restarts", "restart")}`,
  grant: (count) => `${plural(count, "change")} ${verb(count, "grants", "grant")} permissions`,
  grow: (count) => `${plural(count, "StatefulSet")} ${verb(count, "is", "are")} created again over running pods`,
};

/** Sums up a plan's effects: `Effects: 1 workload will be without pods; 4 pods restart.` Returns undefined if it has none. */
export function summarizeEffects(steps: readonly Step[]): string | undefined {
  const all = steps.flatMap((step) => (step.effects ?? []).map((effect) => ({ ...effect, step })));
  // The summary leaves out the obvious effect that a deleted workload stops.
  const byType = groupBy(
    all.filter(({ type, severity }) => type !== "downtime" || severity !== "info"),
    ({ type }) => type,
  );
  const parts = Object.entries(SUMS).flatMap(([type, sum]) => {
    const own = byType.get(type as Effect["type"]);
    if (!own) return [];
    return [
      sum(
        type === "restart"
          ? own.reduce((total, { pods = 0 }) => total + pods, 0)
          : new Set(own.map(({ step }) => step)).size,
      ),
    ];
  });
  return parts.length > 0 ? `Effects: ${parts.join("; ")}.` : undefined;
}

/** What people have added to one object, each with its author and time. */
export function renderAdditions({ additions = [] }: Step, layout: Layout): string[] {
  return additions.flatMap((addition) => {
    const author = visible(describeAuthor(addition));
    const [first, ...rest] = renderChange(
      { path: addition.path, after: addition.value },
      { ...layout, width: layout.width - author.length },
    );
    return [`${first}    ${layout.colors.magenta(author)}`, ...rest];
  });
}
