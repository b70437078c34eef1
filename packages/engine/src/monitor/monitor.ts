import { KeelsonError } from "@keelson/core";
import { storedExpiry } from "../features/expiry/stored";
import { DiagnosticError, type OptionNamer } from "../model/errors";
import type { Step } from "../model/events";
import { activeHolds } from "../model/holds";
import type { StackSettings } from "../model/settings";
import { statusSteps } from "../operations/measure";
import { liveDriver } from "../session/driver";
import { Report } from "../session/report";
import { type Session, openSession } from "../session/session";
import type { Inventory } from "../state/inventory";
import { toRevisionSummary } from "../state/revisions";
import type { StackFacts } from "./types";

/** Says that a stack or an object is not there, so that what was last seen of it no longer holds. */
export class GoneError extends KeelsonError {}

/** A session that stays open, and only reads. What it returns and throws has been masked. */
export class Monitor {
  protected constructor(protected readonly session: Session) {}

  protected static async openSession(
    settings: StackSettings,
    nameOption: OptionNamer,
    driver = liveDriver,
  ): Promise<Session> {
    const report = new Report({ nameOption });
    const extras = { inherited: undefined, policies: undefined, driver, onWait: undefined };
    // The timeout is how long a server that doesn't answer is waited for.
    return openSession(settings, { timeout: "10s" }, report, { config: () => undefined, ...extras }).catch(
      (error: unknown) => Promise.reject(new KeelsonError(report.explain(error))),
    );
  }

  /** Whether the session has ended, after an outage or `close`. The caller then opens another monitor. */
  get hasEnded(): boolean {
    return this.session.signal.aborted;
  }

  async close(): Promise<void> {
    this.session.stop(new KeelsonError("It is no longer watched."));
    await this.session.close();
  }

  protected async worded<T>(work: () => Promise<T>): Promise<T> {
    const { report, signal } = this.session;
    return work().catch((error: unknown) => {
      const isGone = error instanceof DiagnosticError && ["no-state", "not-found"].includes(error.issue.code);
      throw new (isGone ? GoneError : KeelsonError)(report.explain(signal.aborted ? signal.reason : error), {
        cause: error,
      });
    });
  }
}

export function storedFacts(
  { name, stack, stateNamespace }: Session["owner"],
  inventory: Inventory,
  { connections }: Session,
): StackFacts {
  const last = inventory.facts.revisions.at(-1);
  return {
    name,
    stack,
    stateNamespace,
    lastRun: last && toRevisionSummary(last),
    expires: storedExpiry(inventory)?.time,
    suspended: inventory.facts.suspended,
    held: activeHolds(inventory.facts.holds, connections.home.cluster).flatMap(({ ids }) => ids).length,
    reconcile: inventory.facts.reconcile?.mode,
  };
}

/** The steps of `status`, measured again and again in the background, at a pace that leaves the server alone. */
export class Measurement {
  steps: Step[] | undefined;
  error: string | undefined;
  private notBefore = 0;

  /** @param pause the least time between two, in milliseconds. A slow one is followed by a longer pause. */
  constructor(private readonly pause: number) {}

  get isDue(): boolean {
    return Date.now() >= this.notBefore;
  }

  async take(session: Session, inventory: Inventory, queue = (work: () => Promise<void>) => work()): Promise<void> {
    this.notBefore = Infinity;
    await queue(async () => {
      const [started, report] = [Date.now(), session.report.muted()];
      try {
        [this.steps, this.error] = [report.showSteps(await statusSteps({ ...session, report }, inventory)), undefined];
      } catch (error) {
        [this.steps, this.error] = [undefined, report.explain(error)];
      }
      this.notBefore = Date.now() + Math.max(this.pause, 3 * (Date.now() - started));
    });
  }
}
