import { visible } from "@keelson/core";
import { type Change, type Op, type Step, dangerRank, formatTitle, groupBy, isDestructive } from "@keelson/engine";
import type { Colors } from "../terminal";
import { type Layout, renderChange } from "./changes";
import { renderEffect } from "./effects";
import { createdManifest, describeEssentials, findEssentials } from "./essentials";
import { shareChanges } from "./sharing";
import { block, inline } from "./values";

/** A part of a plan: one step, or several that are alike. */
export interface Block {
  steps: readonly Step[];
  /** The lines that name the block's objects. They are never cut. */
  head: string[];
  /** The lines below the names. Effects come first, since the end may be cut. */
  detail: string[];
  /** The path of the steps' component. */
  heading: string;
}

export const SIGNS: Record<Op, string> = { create: "+", update: "~", replace: "±", delete: "-", same: " " };
const NOTE_COLUMN = 48;
/** A plan with more steps than this groups those that are alike. What it deletes or replaces is always listed. */
export const LONG_PLAN = 60;
const MOST_CHANGES = 40;

export function paint(step: Step, { green, yellow, red, bold, dim }: Colors): (text: string) => string {
  if (isDestructive(step)) return (text) => red(bold(text));
  return step.op === "create" ? green : step.op === "same" ? dim : yellow;
}

/** @param step has its `stack` in a plan of several */
export function stepTitle(step: Step & { stack?: string }): string {
  return visible(
    `${formatTitle(step)}${step.cluster ? ` on ${step.cluster}` : ""}${step.stack ? ` [${step.stack}]` : ""}`,
  );
}

/** Where the program declares an object that has drifted, to follow its title. */
export const renderLocation = ({ location }: Step, { colors }: Layout): string =>
  location ? colors.dim(` (${visible(location)})`) : "";

/** Sorts blocks with the most dangerous first. What one object has of its own says more than what many share. */
export function sortByDanger(blocks: readonly Block[]): Block[] {
  const ranks = new Map(
    blocks.map((one) => [one, one.steps.reduce((least, step) => Math.min(least, dangerRank(step)), Infinity)]),
  );
  return blocks.toSorted(
    (a, b) => ranks.get(a)! - ranks.get(b)! || Number(a.steps.length > 1) - Number(b.steps.length > 1),
  );
}

/** Items in as few lines as they fit. */
export function flow(
  lead: string,
  items: readonly string[],
  separator: string,
  width: number,
  indent = "    ",
): string[] {
  const lines = [lead];
  items.forEach((item, index) => {
    const text = index < items.length - 1 ? item + separator : item;
    if (index > 0 && lines.at(-1)!.length + text.trimEnd().length > width) lines.push(indent);
    lines[lines.length - 1] += text;
  });
  return lines.map((line) => line.trimEnd());
}

function headline(step: Step, layout: Layout): string[] {
  const { colors, width } = layout;
  const title = `${SIGNS[step.op]} ${stepTitle(step)}`;
  const text = step.location ? `${title} (${visible(step.location)})` : title;
  const note = visible(step.op === "replace" ? `replace: ${step.note}` : (step.note ?? ""));
  const painted = paint(step, colors)(title) + renderLocation(step, layout);
  if (!note) return [painted];
  const gap = [NOTE_COLUMN - text.length, 2].find(
    (spaces) => spaces >= 2 && text.length + spaces + note.length <= width,
  );
  return gap ? [painted + " ".repeat(gap) + colors.dim(note)] : [painted, `    ${colors.dim(note)}`];
}

/** Names a group's objects, with a line for each kind: `~ 3 × ConfigMap: a, b, c`. Past `most`, only the first few are named. */
export function groupHead(steps: readonly Step[], { colors, width }: Layout, most = Infinity): string[] {
  return [...groupBy(steps, ({ op, kind }) => `${op} ${kind}`).values()].flatMap((same) => {
    const [first] = same as [Step];
    const names = same.map((step) => stepTitle(step).slice(step.kind.length + 1));
    const shown =
      same.length > Math.max(3, most) ? [...names.slice(0, 2), `${names[2]} and ${same.length - 3} more`] : names;
    const lead = `${SIGNS[first.op]} ${same.length > 1 ? `${same.length} × ${visible(first.kind)}: ` : `${visible(first.kind)} `}`;
    return flow(lead, shown, ", ", width, "      ").map(paint(first, colors));
  });
}

function renderChanges(changes: readonly Change[], layout: Layout): string[] {
  const shown = layout.full ? changes : changes.slice(0, MOST_CHANGES);
  const rest = changes.length - shown.length;
  return [
    ...shown.flatMap((change) => renderChange(change, layout)),
    ...(rest > 0 ? [layout.colors.dim(`    … ${rest} more changes (--full shows them)`)] : []),
  ];
}

/** The manifest of a new object, without the fields of its title and without the ownership labels. */
export function manifestLines(step: Step, width: number): string[] {
  const {
    kind: _,
    metadata,
    ...rest
  } = (createdManifest(step) ?? {}) as { kind?: string; metadata?: Record<string, unknown> };
  const isOwn = ([key]: [string, unknown]): boolean => !/^keelson\/(stack|owner)$/.test(key);
  const maps = Object.entries(metadata ?? {})
    .filter(([field]) => field !== "name" && field !== "namespace")
    .map(
      ([field, value]) =>
        [
          field,
          /^(labels|annotations)$/.test(field) && typeof value === "object"
            ? Object.fromEntries(Object.entries(value ?? {}).filter(isOwn))
            : value,
        ] as const,
    )
    .filter(([, value]) => inline(value) !== "{}");
  const fields = { ...(maps.length > 0 && { metadata: Object.fromEntries(maps) }), ...rest };
  return Object.entries(fields).flatMap(([key, value]) =>
    block({ [key]: value }, Math.min(width, 60)).map((line) => line.replace(/^\{(.*)\}$/, "$1")),
  );
}

function creationLines(steps: readonly Step[], layout: Layout): string[] {
  const { colors, width, full } = layout;
  if (full) return manifestLines(steps[0]!, width).map((line) => `    ${line}`);
  const facts = describeEssentials(steps.map(createdManifest));
  const [privileges, others] = [
    facts.filter(({ label }) => label === "privileges"),
    facts.filter(({ label }) => label !== "privileges"),
  ];
  return [
    ...privileges.map(({ text }) => `    ${colors.yellow(text)}`),
    ...(others.length > 0
      ? flow(
          "    ",
          others.map(({ text }) => text),
          "   ",
          width,
        ).map((line) => colors.dim(line))
      : []),
  ];
}

/** @param mostNamed in a group that is larger, only the first few objects are named */
export function toBlocks(steps: readonly Step[], layout: Layout, mostNamed: number): Block[] {
  const changing = steps.filter(({ op }) => op !== "same");
  const long = !layout.full && changing.length > LONG_PLAN;
  const { shared, own } = shareChanges(changing, layout.full);
  const named = new Set<Step>();
  const common = shared.map(({ steps: same, changes }): Block => {
    const head = groupHead(same, layout, same.every((step) => named.has(step)) ? 0 : mostNamed);
    for (const step of same) named.add(step);
    if (new Set(same.map(({ kind }) => kind)).size > 1)
      head.push(layout.colors.dim(`  In each of these ${same.length}:`));
    return { steps: same, head, detail: renderChanges(changes, layout), heading: "" };
  });

  const rest = changing.filter((step) => !named.has(step) || own.get(step)?.length || step.note || step.effects);
  const componentPath = (step: Step): string => visible((step.component ?? []).join(" › "));
  // Two hundred components of five objects each would be as long as no grouping at all.
  const headingOf = long && new Set(rest.map(componentPath)).size > 12 ? () => "" : componentPath;
  const likeness = (step: Step): unknown =>
    (long || (named.has(step) && !own.get(step)?.length)) && !isDestructive(step)
      ? inline([
          headingOf(step),
          step.op,
          step.kind,
          step.note,
          own.get(step),
          step.effects,
          findEssentials(createdManifest(step)).get("privileges"),
        ])
      : step;
  const single = [...groupBy(rest, likeness).values()].map((alike): Block => {
    const [first] = alike as [Step];
    const heading = headingOf(first);
    const inner = heading ? { ...layout, width: layout.width - 2 } : layout;
    const note = first.note ? [`    ${layout.colors.dim(visible(first.note))}`] : [];
    const head =
      alike.length > 1
        ? [...groupHead(alike, inner, alike.every((step) => named.has(step)) ? 0 : mostNamed), ...note]
        : headline(first, inner);
    const effects = (first.effects ?? []).map((effect) =>
      renderEffect(alike.length > 1 ? { ...effect, message: `each: ${effect.message}` } : effect, inner),
    );
    return {
      steps: alike,
      head,
      heading,
      detail: [...effects, ...creationLines(alike, inner), ...renderChanges(own.get(first) ?? [], inner)],
    };
  });
  return [...common, ...single];
}
