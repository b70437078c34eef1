import { type Graph, type LogMessage, formatLocation, shortType } from "@keelson/core";
import { type Result, type Step, summaryOf } from "../events";
import { GRACE, untilStopped } from "../run/stopping";
import { Report, type Subject } from "../run/report";
import { type Session, openSession } from "../run/session";
import type { RunOptions, StackSettings } from "../settings";

/** A program that has run to its end. */
export interface Finished {
  graph: Graph;
  outputs: unknown;
}

/** What one command is given. */
export interface Invocation {
  settings: StackSettings;
  options: RunOptions;
  /** Runs the program, or hands over one that has run. Undefined for a stack that is known only by its name. */
  load?: (() => Promise<Finished>) | undefined;
}

/** What a command has found so far. It is in the result even if the command then fails. */
export interface Findings {
  steps: Step[];
  outputs: Record<string, unknown>;
}

/** Shows a program's log, and makes its secret settings known to the redactor. */
export function listenTo(graph: Graph, report: Report): void {
  report.redactor.add(graph.secrets);
  graph.listen(({ severity, message, resource }: LogMessage) => {
    const location = resource?.location();
    const subject: Subject | undefined = resource && {
      describe: () => `${shortType(resource.type)} ${resource.name}${location ? ` (${formatLocation(location)})` : ""}`,
    };
    report.say(severity, report.clean(message), subject);
  });
}

/** Runs one command from start to end. It never throws: whatever goes wrong is in the result. */
export async function command(
  { settings, options, load }: Invocation,
  body: (session: Session, findings: Findings, program: Finished | undefined) => Promise<void>,
): Promise<Result> {
  const report = new Report(settings.onEvent, options.showSecrets ?? false);
  const findings: Findings = { steps: [], outputs: {} };
  let session: Session | undefined;
  try {
    const program = await load?.();
    if (program) listenTo(program.graph, report);
    const opened = (session = await openSession(settings, options, report));
    const run = (): Promise<void> => body(opened, findings, program);
    if (report.errors.length === 0)
      await untilStopped(program ? program.graph.enter(run) : run(), opened.signal, GRACE.end);
  } catch (error) {
    report.fail(session?.signal.aborted ? session.signal.reason : error);
  } finally {
    await session?.close();
  }
  const { warnings, errors } = report;
  const { name, stack = "default" } = settings;
  return { ok: errors.length === 0, name, stack, summary: summaryOf(findings.steps), ...findings, warnings, errors };
}
