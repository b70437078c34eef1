import { KeelsonError, withoutControlCodes } from "@keelson/core";
import type { Result } from "@keelson/engine";
import { COMMANDS, type Flags, type RunListener, type RunRequest } from "@keelson/runner";
import { confirm } from "../confirm";
import type { Context } from "../context";
import { interruption } from "../interruption";
import { renderAnswer } from "../render/answers";
import { Display } from "../render/display";
import { errorLine, podLogLine } from "../render/messages";
import { renderOutcome, renderOutputs } from "../render/results";
import { colorsFor } from "../terminal";

/** A request as it was typed on the command line. */
export interface Typed extends RunRequest {
  operands: string[];
  options: Flags;
}

export function checkPreviewFlags({ format, rehearse, kubeVersion }: Flags): void {
  if (format === "html" && process.stdout.isTTY)
    throw new KeelsonError("--format html prints a web page. Send it to a file, as in > plan.html, or run ui.");
  if (kubeVersion && !rehearse)
    throw new KeelsonError("--kube-version needs --rehearse. A plain preview asks the cluster itself.");
}

/** The errors that only say that something was found which the user asked to fail on. */
const FINDINGS = ["changes-found", "drift", "stale-output", "expiring"];

export function exitCodeFor({ ok, diagnostics }: Pick<Result, "ok" | "diagnostics">): number {
  if (ok) return 0;
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  return errors.length > 0 && errors.every(({ code }) => FINDINGS.includes(code)) ? 2 : 1;
}

const MAX_ERRORS = 25;

export function printErrors(
  errors: readonly string[],
  { terminal }: Context,
  { full }: Pick<Flags, "full"> = {},
): void {
  const shown = full ? errors : errors.slice(0, MAX_ERRORS);
  for (const error of shown) terminal.err(errorLine(error, colorsFor(process.stderr)));
  if (shown.length < errors.length)
    terminal.err(`… and ${errors.length - shown.length} more errors, which --json lists too.`);
}

/**
 * Shows one run on the terminal, asks for its confirmation, and stops it on Ctrl-C. A JSON document is for the caller to
 * print.
 * @param start starts the run, in this process or in another
 * @param signal stops the run too
 * @param isAgreed whether the user has agreed already to all but a deletion
 */
export async function showRun(
  context: Context,
  request: Typed,
  start: (listener: RunListener) => Promise<Result>,
  { signal: cancelled, isAgreed = false }: { signal?: AbortSignal; isAgreed?: boolean } = {},
): Promise<Result> {
  const { terminal } = context;
  const { command, options: flags } = request;
  const { streams, printsData } = COMMANDS[command];
  const aside = Boolean(streams ?? printsData);
  const display = await Display.open(terminal, flags, Boolean(flags.json || flags.format || aside));
  const interrupt = interruption((text) => streams || display.print(text));
  const signal = cancelled ? AbortSignal.any([interrupt.signal, cancelled]) : interrupt.signal;
  let started = Date.now();
  let locations: Record<string, string> = {};
  const result = await start({
    signal,
    onEvent(event) {
      if (event.type === "start") started = Date.now();
      display.onEvent(event);
    },
    onNotice: terminal.err,
    onPodLog: (line) => display.print(podLogLine(line, terminal.colors)),
    onLocations: flags.format === "html" ? (found) => (locations = found) : undefined,
    async confirm(steps) {
      const asked = Date.now();
      const agreed = await confirm(command, steps, flags, { signal, isAgreed, isLaterStage: display.applied });
      started += Date.now() - asked;
      return agreed;
    },
  });
  display.stop();
  interrupt.stopListening();

  const answer = flags.json ? undefined : await renderAnswer(result, { ...request, display, locations });
  const outputs = answer === undefined && !flags.json && result.ok ? renderOutputs(result.outputs, display.layout) : [];
  if (answer !== undefined) {
    if (flags.rehearse) display.gap();
    terminal.out(process.stdout.isTTY && aside ? withoutControlCodes(answer) : answer);
    display.printed();
  }
  if (result.errors.length > 0) {
    display.gap();
    printErrors(result.errors, context, flags);
    display.printed();
  }
  if (display.applied) display.paragraph(renderOutcome(result, Date.now() - started, display.layout.colors));
  if (outputs.length > 0) display.values(["Outputs:", ...outputs].join("\n"));
  return result;
}
