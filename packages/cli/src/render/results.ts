import { visible, plural } from "@keelson/core";
import { renderAdditions } from "./effects";
import { refine } from "./fragments";
import {
  type Result,
  type Step,
  countConditions,
  countRetained,
  formatTime,
  hasDrifted,
  listSome,
  summarizeSteps,
} from "@keelson/engine";
import type { Colors } from "../terminal";
import { type Layout, renderChange } from "./changes";
import { elapsed } from "./messages";
import { renderLocation, stepTitle } from "./blocks";
import { renderSummary } from "./plan";
import { block } from "./values";

export function renderOutputs(outputs: Result["outputs"], { width }: Layout, indent = "  "): string[] {
  return Object.entries(outputs).flatMap(([name, value]) => {
    const lines = block(value, width - name.length - 4);
    const label = `${indent}${visible(name)}:`;
    return lines.length === 1 ? [`${label} ${lines[0]}`] : [label, ...lines.map((line) => `${indent}  ${line}`)];
  });
}

/** What a run did, once it is over. */
export function renderOutcome({ steps, ok, outputChanges = [] }: Result, milliseconds: number, colors: Colors): string {
  const count = (outcome: Step["outcome"]): number => steps.filter((step) => step.outcome === outcome).length;
  const done = steps.filter(({ op, outcome }) =>
    op === "same" ? outcome !== "failed" && outcome !== "skipped" : outcome === "done",
  );
  const [failed, skipped] = [count("failed"), count("skipped")];
  const achieved = renderSummary(summarizeSteps(done), colors, {
    done: true,
    retained: countRetained(done),
    outputs: ok ? outputChanges.length : 0,
  });
  const parts = [...(failed ? [colors.red(`${failed} failed`)] : []), ...(skipped ? [`${skipped} not finished`] : [])];
  const text = ok
    ? achieved
    : [...parts, ...(done.length > 0 ? [achieved.replace(/^No changes, /, "")] : [])].join(", ");
  return `${ok ? colors.green(colors.bold("Done")) : colors.red(colors.bold("Failed"))} in ${elapsed(milliseconds)}${text ? `: ${text.replace(/^No/, "no")}` : ""}`;
}

const isWell = ({ health, op, additions, changes, unchecked, heldUntil }: Step): boolean =>
  health?.state === "ready" && op === "same" && !additions && !changes && !unchecked && !heldUntil;

/** A line for each object of `status`, with its drift below it. */
export function renderStatusLines(shown: readonly Step[], layout: Layout): string[] {
  const { colors } = layout;
  const isUnknown = ({ health }: Step): boolean => health?.state === "unknown";
  const width = Math.min(
    44,
    shown.reduce((widest, step) => Math.max(widest, stepTitle(step).length), 0),
  );
  return shown.flatMap((step) => {
    const ready = step.health?.state === "ready";
    const drift = (step.changes ?? []).filter((change) => change.drift);
    const pending = step.op !== "same" && step.op !== "create" && drift.length < (step.changes?.length ?? 1);
    const words = [
      step.health?.state === "waiting" ? "not ready" : step.health?.state,
      (ready || isUnknown(step)) && step.health?.message,
      drift.length > 0 && "drifted",
      step.additions && "added to by hand",
      pending && "the program has changes",
      step.op === "same" && step.note,
      step.heldUntil && `held until ${formatTime(step.heldUntil)}`,
      step.unchecked && !isUnknown(step) && !hasDrifted(step) && "drift not checked",
    ];
    const text = visible([...new Set(words.filter(Boolean))].join(", "));
    return [
      `${ready ? colors.green("✓") : isUnknown(step) ? colors.dim("?") : colors.red("✗")} ${stepTitle(step).padEnd(width)}  ${isWell(step) ? colors.dim(text) : text}${renderLocation(step, layout)}`,
      ...drift.flatMap(refine).flatMap((change) => renderChange(change, layout)),
      ...renderAdditions(step, layout),
    ];
  });
}

/** Each object's health and drift. The causes of ill health follow as errors. */
export function renderStatus({ steps, reconcile }: Result, layout: Layout): string {
  const lines = renderStatusLines(
    layout.full || steps.length <= 60 ? steps : steps.filter((step) => !isWell(step)),
    layout,
  );
  const {
    health: { ready = 0, unknown = 0 },
    drifted,
    unchecked,
  } = countConditions(steps);
  const counts = [
    ...[`${ready} healthy`, `${steps.length - ready - unknown} unhealthy`, `${drifted} drifted`],
    ...(unknown > 0 ? [`${unknown} unknown`] : []),
    ...(unchecked > unknown ? [`${unchecked - unknown} not checked for drift`] : []),
  ];
  const controller =
    reconcile &&
    visible(`A controller ${reconcile.mode}s its drift, as the service account ${reconcile.serviceAccount}.`);
  return [
    ...lines,
    ...(lines.length ? [""] : []),
    `${plural(steps.length, "object")}: ${counts.join(", ")}`,
    ...(controller ? [layout.colors.dim(controller)] : []),
  ].join("\n");
}

const ALWAYS_SKIPPED =
  "webhooks, operators, what containers do, other people's load on the nodes, and this user's permissions";

/** What a rehearsal has shown, and what it has not. Returns undefined if the result is not a rehearsal's. */
export function renderRehearsal({ ok, rehearsal }: Result, { colors, full }: Layout): string | undefined {
  if (!rehearsal) return undefined;
  const { version, skipped } = rehearsal;
  const verdict = ok
    ? colors.green(colors.bold("The rehearsal passed"))
    : colors.red(colors.bold("The rehearsal failed"));
  const more = skipped.length > 0 ? `\nNor were:${listSome(skipped.map(visible), full ? Infinity : 15)}` : "";
  return `${verdict} on Kubernetes ${version}. Nothing was changed in the cluster.\nNot rehearsed: ${ALWAYS_SKIPPED}.${more}`;
}
