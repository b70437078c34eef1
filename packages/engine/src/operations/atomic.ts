import type { Graph } from "@keelson/core";
import { isRecordedUnder } from "../model/entry";
import { type Identity, formatTarget } from "../model/identity";
import type { Planner } from "../pipeline/plan/planner";
import type { PartialResult } from "../pipeline/present";
import { Run } from "../pipeline/run";
import type { Session } from "../session/session";
import { type Revision, lastGood, rollbackCause } from "../state/revisions";
import { extensions } from "./extensions";
import { loadRevision, revisionSource } from "./preparation";
import { findProvenance, revisionCheckout } from "./provenance";

/** Whether this run, or a failed one before it, has taken the stack away from its last good revision. */
function hasLeftLastGood({ hasChanged, inventory }: Run): boolean {
  const good = lastGood(inventory);
  return hasChanged || (good !== undefined && good !== inventory.facts.revisions.at(-1));
}

/** What a run acted on, as targets for a revision, which knows no components and may have other URNs. */
function targetsIn(revision: Revision | undefined, planner: Planner, keys: readonly string[]): string[] {
  const selected = new Set(keys);
  const candidates: { key: string; urn: string; identity: Identity }[] = [
    ...(revision?.nodes ?? []),
    ...[...planner.inventory.entries.values()].map((entry) => ({ key: entry.key, urn: entry.urn, identity: entry })),
  ];
  // Objects in different namespaces may share a URN.
  const urnsOfOthers = new Set(candidates.filter(({ key }) => !selected.has(key)).map(({ urn }) => urn));
  const targets = candidates
    .filter(({ key }) => selected.has(key))
    .map(({ urn, identity }) => (urnsOfOthers.has(urn) ? formatTarget(identity) : urn));
  return [...new Set(targets)];
}

function sessionForUndoing(
  failed: Planner,
  revision: Revision | undefined,
  keys: readonly string[] | undefined,
): Session {
  const { session } = failed;
  const options = {
    ...session.options,
    atomic: false,
    maxDeletes: undefined,
    message: undefined,
    removeAdditions: false,
    exclude: undefined,
    replace: undefined,
    targets: keys && targetsIn(revision, failed, keys),
  };
  return { ...session, options, usualMaxDeletes: undefined, promotion: undefined };
}

/** The keys of all that belongs to the charts that are `atomic`, and of which a step has failed. */
function failedAtomicCharts({ findings, inventory }: Run, { program }: Planner): string[] {
  const failed = findings.steps.filter(({ outcome }) => outcome === "failed");
  const charts = program.nodes
    .flatMap(({ body, parent }) => (body.role === "release" && body.atomic ? (program.node(parent)?.urn ?? []) : []))
    .filter((urn) => failed.some((step) => isRecordedUnder(step, urn)));
  return [...inventory.entries.values()]
    .filter((entry) => charts.some((urn) => isRecordedUnder(entry, urn)))
    .map(({ key }) => key);
}

function describeUndoing(planner: Planner, number: number | undefined, created: readonly string[]): string {
  const { options } = planner.session;
  const subject = !options.atomic
    ? "the atomic release is"
    : planner.targeting.isPartial
      ? "its targets are"
      : "the stack is";
  const outcome = number ? `${subject} back at revision ${number}` : "what it created has been removed";
  const someKept = created.some((key) => ![undefined, "value"].includes(planner.inventory.entries.get(key)?.tag));
  return `The run failed, and ${outcome}${someKept ? ", except for what is listed as kept" : ""}.`;
}

/**
 * Returns to the last good revision after a failed `up`, if the run or a failed release is atomic. It deletes only what that run created, and leaves alone what
 * `--target` left out. If it succeeds, the outputs in `findings` become those of the stack as it is then.
 */
export async function undo(run: Run, graph: Graph | undefined): Promise<void> {
  const { inventory, heldLock, findings, created, stage } = run;
  if (!stage || !hasLeftLastGood(run)) return;
  const failed = stage.planner;
  const { report, options } = run.session;
  const keys = !options.atomic
    ? failedAtomicCharts(run, failed)
    : failed.targeting.isPartial
      ? failed.targeting.keys
      : undefined;
  if (!options.atomic && keys?.length === 0) return;
  const number = lastGood(inventory)?.number;

  report.say(
    "info",
    number ? `Going back to revision ${number}.` : "There is no earlier revision, so what this run created is removed.",
  );
  const revision = number === undefined ? undefined : await loadRevision(run.session, inventory, number, graph);
  const session = sessionForUndoing(failed, revision, keys);
  // The result keeps the steps of the run that failed.
  const ownFindings: PartialResult = { steps: [], outputs: {}, pending: [] };
  const undoing = new Run(session, inventory, heldLock, ownFindings, {
    command: "up",
    history: {
      cause: number ? rollbackCause(number) : "removal after a failed first up",
      provenance: () => findProvenance(session, inventory, revisionCheckout(inventory, number)),
    },
    extensions,
    source: revisionSource(revision, session),
    isRollback: true,
    prunable: created,
    revision,
    consent: async () => {},
  });
  if (await undoing.execute()) {
    findings.outputs = ownFindings.outputs;
    report.warn(
      "undone",
      undefined,
      describeUndoing(
        failed,
        number,
        [...created].filter((key) => keys?.includes(key) ?? true),
      ),
    );
  } else {
    report.error(
      "not-undone",
      undefined,
      "Going back failed too.",
      "The inventory lists every object: fix the cause and run again.",
    );
  }
}
