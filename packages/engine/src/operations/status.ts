import { certificateStep, findExpiring, renewalHint } from "../features/certificates";
import { reportStaleOutputs } from "../features/contracts/stale";
import { currentHolds, describeHold } from "../features/holds";
import { describeSuspension } from "../features/suspension";
import { shownOutputs } from "../manifests/masking";
import type { Certificate } from "../model/certificates";
import { formatTime, hasDrifted } from "../model/drift";
import { DiagnosticError, type Issue, option } from "../model/errors";
import type { Result, Step } from "../model/events";
import { activeHolds } from "../model/holds";
import { formatTitle, listSome } from "../model/identity";
import type { RunOptions } from "../model/settings";
import { promotedConfig } from "../model/versions";
import { roles } from "../roles";
import type { Session } from "../session/session";
import { Inventory } from "../state/inventory";
import { listCertificates } from "../state/inventory-format";
import { type Invocation, command } from "./command";
import { shownHolds } from "./holds";
import { statusSteps, withHolds } from "./measure";
import { reachOtherClusters } from "./preparation";
import { readDeployedOrSummary, summaryOutputs, summarySteps } from "./without-secrets";

type Condition = NonNullable<RunOptions["failOn"]>[number];
const CONDITIONS: readonly string[] = ["drift", "stale", "expiring"] satisfies Condition[];

/** The conditions of `--fail-on`. Each item may list several, with commas between. */
export function parseConditions(failOn: readonly string[] = []): Set<Condition> {
  const names = [failOn].flat().flatMap((item) =>
    String(item)
      .split(",")
      .map((name) => name.trim()),
  );
  const stray = names.find((name) => !CONDITIONS.includes(name));
  if (stray === undefined) return new Set(names as Condition[]);
  throw new DiagnosticError(
    "invalid-option",
    `${option("failOn")} takes ${CONDITIONS.join(", ")}, and not ${JSON.stringify(stray)}.`,
  );
}

/** Fails on drift that no hold covers, and where drift can't be ruled out. */
function failOnDrift(steps: readonly Step[], isWhole: boolean, { report }: Session): void {
  const open = steps.filter(({ heldUntil }) => !heldUntil);
  const drifted = open.filter(hasDrifted);
  const unchecked = open.filter((step) => step.unchecked).map((step) => `${formatTitle(step)}: ${step.unchecked}`);
  if (drifted.length > 0) report.error("drift", undefined, `These have drifted:${listSome(drifted.map(formatTitle))}`);
  else if (unchecked.length > 0)
    report.error("unchecked", undefined, `Drift can't be ruled out for these:${listSome(unchecked)}`);
  else if (!isWhole)
    report.error(
      "unchecked",
      undefined,
      "Nobody has set a field by hand, but other drift can't be ruled out.",
      `${option("failOn")} drift needs get on the stack's Secrets.`,
    );
}

function reportExpiring(
  certificates: readonly Certificate[] | undefined,
  severity: Issue["severity"],
  session: Session,
): void {
  const { report, connections } = session;
  if (!certificates && severity === "error")
    report.error("unchecked", undefined, "The stack's summary lists its certificates only from its next up on.");
  for (const one of findExpiring(certificates ?? [], session)) {
    // One that has ended is unhealthy, and is reported as that.
    if (Date.parse(one.ends) <= connections.home.cluster.now()) continue;
    const message = `${one.kind} ${report.shownName(one.name)} expires at ${formatTime(one.ends)}.`;
    report.add({ severity, code: "expiring", message, hint: renewalHint(one, session) });
  }
}

/** @param byRevision set to use only the providers of a program that may be ahead of the stack */
export function status(invocation: Invocation, { byRevision = false } = {}): Promise<Result> {
  return command(invocation, async (session, findings, loaded) => {
    const { report, connections, owner } = session;
    const failOn = parseConditions(session.options.failOn);
    const severity = (condition: Condition): Issue["severity"] => (failOn.has(condition) ? "error" : "warning");
    const state = await readDeployedOrSummary(session);
    const isWhole = state instanceof Inventory;
    const { running, suspended, reconcile } = isWhole ? state.facts : state;
    const holds = isWhole ? currentHolds(state, session) : activeHolds(state.holds, connections.home.cluster);
    const certificates = isWhole ? listCertificates(state.entries.values(), roles) : state.certificates;
    if (isWhole && !loaded) await reachOtherClusters(session, state, loaded);

    const steps = isWhole
      ? await statusSteps(session, state, loaded, byRevision)
      : [
          ...withHolds(await summarySteps(state, session), holds),
          ...findExpiring(certificates ?? [], session).map((one) => certificateStep(one, session)),
        ];
    findings.steps = report.showSteps(steps);
    findings.outputs = isWhole ? shownOutputs(state.facts.outputs, report) : summaryOutputs(state, session);
    if (running) findings.running = { ...running, config: promotedConfig(running) };
    if (reconcile) findings.reconcile = reconcile;
    if (holds.length > 0) findings.holds = shownHolds(holds, session);
    if (certificates?.length)
      findings.certificates = certificates.map((one) => ({
        ...one,
        urn: report.shownName(one.urn),
        name: report.shownName(one.name),
      }));

    if (suspended)
      report.warn("suspended", undefined, describeSuspension(owner.title, (findings.suspended = suspended)));
    for (const hold of holds) {
      const titles = steps.filter(({ id }) => hold.ids.includes(id)).map(formatTitle);
      report.warn("held", undefined, `Held ${describeHold(hold)}.${listSome(titles)}`);
    }
    await reportStaleOutputs((isWhole ? state.facts.contract : state)?.reads ?? [], session, severity("stale"));
    reportExpiring(certificates, severity("expiring"), session);
    if (failOn.has("drift")) failOnDrift(steps, isWhole, session);
    for (const step of steps) {
      if (step.health?.state !== "ready" && step.health?.state !== "unknown")
        report.error("not-ready", undefined, `${formatTitle(step)} is not healthy: ${step.health?.message}`);
    }
  });
}
