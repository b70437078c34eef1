import { type ConnectionPool, connect } from "@keelson/cluster";
import { type Graph, type LogMessage, type Redactor, type Settings, shortType } from "@keelson/core";
import type { LoadedProgram } from "@keelson/program";
import { type Rehearsal, rehearsalDriver } from "../features/rehearsal";
import { DiagnosticError, type OptionNamer } from "../model/errors";
import { type Result, summarizeSteps } from "../model/events";
import type { Upstream } from "../model/footprint";
import type { RunOptions, StackSettings } from "../model/settings";
import { EVERYTHING } from "../model/target-names";
import type { PartialResult } from "../pipeline/present";
import { checkPulumiSettings } from "../roles/provider/pulumi-settings";
import { type Driver, liveDriver } from "../session/driver";
import { Report } from "../session/report";
import { type Session, openSession } from "../session/session";
import { GRACE, untilStopped } from "../session/stopping";
import { UpstreamPlans } from "../session/upstream";

/** What one command is given. */
export interface Invocation extends Pick<
  Session,
  "mayAsk" | "usualMaxDeletes" | "expectedNamespace" | "promotion" | "isReview" | "sharedLists"
> {
  settings: StackSettings;
  options: RunOptions;
  /** Runs the program, or hands over a program that has run. A stack that is known only by its name has none. */
  load?: ((redactor: Redactor) => Promise<LoadedProgram>) | undefined;
  /** The redactor to use, for a caller that has output of its own to mask. */
  redactor?: Redactor | undefined;
  /** The stack's config. @default the program's */
  config?: Settings["config"] | undefined;
  /** What another tool has deployed, and this run takes over. */
  inherited?: Session["inherited"];
  /** Loads the policies. It is called before the program runs. */
  policies?: (() => Promise<Session["policies"]>) | undefined;
  rehearsal?: Rehearsal | undefined;
  /** How the run reaches clusters and files, unless it is a rehearsal. @default directly */
  driver?: Driver | undefined;
  /** Set if the stack is one of several in a command. */
  isOneOfMany?: boolean | undefined;
  /** What other stacks do first, in a run of several. */
  upstream?: Upstream | undefined;
  /** The connections that the stacks of one process share. */
  pool?: ConnectionPool | undefined;
  onWait?: Session["onWait"];
  /** In a preview, receives the place where each resource is declared, by URN. Finding those places takes time. */
  onLocations?: ((locations: Record<string, string>) => void) | undefined;
  /** How the caller spells its options. */
  nameOption?: OptionNamer | undefined;
  /** What the caller has noticed before the run. */
  warnings?: readonly string[] | undefined;
}

/** Shows a program's log. `stop` is called on a failure that leaves its graph incomplete. */
export function listenTo(graph: Graph, report: Report, stop?: (reason: Error) => void): void {
  report.locate = (id, path) => {
    const location = graph.declarations[id]?.location();
    return location && { file: location.file, line: (path && location.lineOf?.(path)) ?? location.line };
  };
  graph.listen(({ severity, message: text, resource, fatal }: LogMessage) => {
    const message = report.clean(text);
    if (fatal) stop?.(new DiagnosticError("program", message));
    const about = resource && { id: resource.index, title: `${shortType(resource.type)} ${resource.name}` };
    if (severity === "debug" || severity === "info") report.say(severity, message, about);
    else report.add({ severity, code: "program", message, about });
  });
}

/** Runs one command from start to end. It never throws: whatever goes wrong is in the result. */
export async function command(
  invocation: Invocation,
  body: (session: Session, findings: PartialResult, program: LoadedProgram | undefined) => Promise<void>,
): Promise<Result> {
  const { settings, options, load, redactor, config, policies: loadPolicies, rehearsal, pool, nameOption } = invocation;
  const { inherited, onWait, mayAsk, usualMaxDeletes, expectedNamespace, upstream, isReview, sharedLists } = invocation;
  const report = new Report({ onEvent: settings.onEvent, showSecrets: options.showSecrets, redactor, nameOption });
  const findings: PartialResult = { steps: [], outputs: {}, pending: [] };
  let session: Session | undefined;
  try {
    for (const warning of invocation.warnings ?? []) report.warn("settings", undefined, warning);
    const policies = await loadPolicies?.();
    const program = await load?.(report.redactor);
    if (program) listenTo(program.graph, report, (reason) => session?.stop(reason));
    const lookUp = config ?? program?.graph.settings.config ?? (() => undefined);
    const targets = options.targets ?? (options.exclude?.length ? [EVERYTHING] : undefined);
    const opened = (session = await openSession(settings, { ...options, targets }, report, {
      config: lookUp,
      ...{ inherited, policies, onWait, mayAsk, usualMaxDeletes, expectedNamespace, isReview, sharedLists },
      driver: rehearsal
        ? rehearsalDriver(rehearsal)
        : (invocation.driver ?? { ...liveDriver, connect: (target) => connect(target, pool) }),
      isRehearsal: rehearsal !== undefined,
      // A copy of the cluster says nothing of what other stacks have run.
      promotion: rehearsal ? undefined : invocation.promotion,
      upstream: upstream && new UpstreamPlans(upstream),
    }));
    if (program) program.graph.promiseTimeout = opened.limits.timeout;
    const run = async (): Promise<void> => {
      checkPulumiSettings(opened);
      await body(opened, findings, program);
    };
    if (report.errors.length === 0)
      await untilStopped(program ? program.graph.enter(run) : run(), opened.signal, GRACE.end);
  } catch (error) {
    report.fail(session?.signal.aborted ? session.signal.reason : error);
  } finally {
    await session?.close();
  }
  const { warnings, errors, diagnostics } = report;
  const { name, stack = "default" } = settings;
  return {
    ok: errors.length === 0,
    name,
    stack,
    summary: summarizeSteps(findings.steps),
    ...findings,
    warnings,
    errors,
    diagnostics,
  };
}
