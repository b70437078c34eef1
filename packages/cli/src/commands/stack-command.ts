import { withoutControlCodes } from "@keelson/core";
import { type Invocation, type Result, flagName } from "@keelson/engine";
import type { Option } from "commander";
import { confirm, mayAsk, tellWatcher } from "../confirm";
import type { Context } from "../context";
import type { FlagName, StackFlags } from "../flags";
import { interruption } from "../interruption";
import { ambientRedactor } from "../launch/masking";
import type { Launched } from "../launch/program";
import { readTakeover } from "../launch/pulumi";
import { Display } from "../render/display";
import { errorLine } from "../render/messages";
import { renderOutcome, renderOutputs } from "../render/results";
import { colorsFor } from "../terminal";

/** One command that acts on a stack. */
export interface StackCommand {
  name: string;
  description: string;
  operand?: { usage: string; least?: number; most: number };
  /** The arguments of the example in its help. */
  example: string;
  /** What it uses of the program. For less than all, `--name` can stand in. */
  program: "needed" | "providers" | "name";
  flags: FlagName[];
  options?: () => Option[];
  /** Its standard output is a value for scripts, so all else goes to standard error. */
  aside?: boolean;
  /** It goes on until it is interrupted, and has nothing to save then. */
  streams?: boolean;
  run(invocation: Invocation, operands: string[], flags: StackFlags, context: Context): Promise<Result>;
  /** What to print in place of the outputs. */
  print?(
    result: Result,
    run: { flags: StackFlags; operands: string[]; display: Display; locations: Record<string, string> },
  ): string | undefined | Promise<string>;
}

const MAX_ERRORS = 25;

export function printErrors(errors: readonly string[], { terminal }: Context, { full = false } = {}): void {
  const shown = full ? errors : errors.slice(0, MAX_ERRORS);
  for (const error of shown) terminal.err(errorLine(error, colorsFor(process.stderr)));
  if (shown.length < errors.length)
    terminal.err(`… and ${errors.length - shown.length} more errors, which --json lists too.`);
}

/** Runs the engine on one stack, and shows what happens. A JSON document is for the caller to print. */
export async function runOnStack(
  spec: StackCommand,
  context: Context,
  target: Launched & { cluster: { kubeconfig?: string; context?: string } },
  operands: string[],
  flags: StackFlags,
): Promise<Result> {
  const { terminal } = context;
  const { name, stack, stackFile, cluster, config, warnings, finished, isPulumi } = target;
  const takeover =
    flags.fromPulumi === undefined || flags.fromPulumi === "none"
      ? undefined
      : readTakeover(flags.fromPulumi, isPulumi ? { project: name, stack } : undefined);
  const display = await Display.open(terminal, flags, Boolean(flags.json || flags.format || spec.aside));
  const { signal, release } = interruption((text) => spec.streams || display.print(text));
  let started = Date.now();
  let locations: Record<string, string> = {};
  const plansProgram = spec.program === "needed" || (spec.name === "status" && finished !== undefined);
  const result = await spec.run(
    {
      settings: {
        name,
        stack,
        ...cluster,
        namespace: (plansProgram ? flags.namespace : undefined) ?? stackFile.namespace,
        stateNamespace: flags.stateNamespace ?? stackFile.stateNamespace,
        keepRevisions: stackFile.keepRevisions,
        onEvent(event) {
          display.onEvent(event);
          if (event.type === "step" && event.state === "waiting") tellWatcher();
        },
        signal,
      },
      options: {
        ...flags,
        targets: flags.target,
        async confirm(steps) {
          const asked = Date.now();
          const agreed = await confirm(spec.name, steps, flags, signal, display.applied);
          started += Date.now() - asked;
          return agreed;
        },
      },
      // Deleting everything is what `destroy` is for, so only the flag limits it.
      usualMaxDeletes: spec.name === "destroy" ? undefined : stackFile.maxDeletes,
      mayAsk: mayAsk(flags),
      expectedNamespace: plansProgram ? undefined : flags.namespace,
      config,
      policies: async () => target.policies,
      inherited: takeover?.inherited,
      warnings: [...warnings, ...(takeover?.warnings ?? [])],
      onLocations: flags.format === "html" ? (found) => (locations = found) : undefined,
      nameOption: flagName,
      redactor: ambientRedactor(),
      load: finished && spec.program !== "name" ? async () => finished : undefined,
    },
    operands,
    flags,
    context,
  );
  display.stop();
  release();

  const own = flags.json ? undefined : await spec.print?.(result, { flags, operands, display, locations });
  const outputs = own === undefined && !flags.json && result.ok ? renderOutputs(result.outputs, display.layout) : [];
  if (own !== undefined) {
    if (flags.rehearse) display.gap();
    terminal.out(!process.stdout.isTTY || !spec.aside ? own : withoutControlCodes(own));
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
