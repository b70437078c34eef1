import { KeelsonError, plural, stringifyJson } from "@keelson/core";
import {
  type ManyStacksCommand,
  type Outcome,
  type PromoteRequest,
  hasFailed,
  loneProgram,
  promote,
  requireRepository,
  runOnAll,
} from "@keelson/repository";
import { COMMANDS, type Flags } from "@keelson/runner";
import type { Context } from "../../context";
import { programFile, splitOperands } from "../../launch/operands";
import { renderMarkdown } from "../../render/markdown";
import { RepositoryDisplay } from "../../render/repository/display";
import { merge, renderStackTable, toDocument } from "../../render/repository/merged";
import { renderOutcome, renderOutputs, renderStatus } from "../../render/results";
import { checkPreviewFlags, exitCodeFor, printErrors } from "../show-run";
import { inRepository } from "./session";
import { createColors } from "picocolors";

async function renderDocument(outcome: Outcome, { format, full = false }: Flags): Promise<string> {
  const merged = merge(outcome);
  const { context, pendingEvents: pending, locations } = merged;
  if (format === "html")
    return (await import("../../render/html")).renderHtml(merged, { context, pending, locations }, outcome.stacks);
  return renderMarkdown(merged, context, full, pending, renderStackTable(outcome.stacks, createColors(false)));
}

/** Prints how a command on several stacks has ended, and sets the exit code. */
async function conclude(
  context: Context,
  name: string,
  outcome: Outcome,
  flags: Flags,
  display: RepositoryDisplay,
): Promise<void> {
  const { terminal } = context;
  const { layout, appliedSince } = display;
  const merged = merge(outcome);
  display.warn(merged.warnings);
  if (flags.json) terminal.out(stringifyJson(toDocument(outcome), 2));
  else if (flags.format) terminal.out(await renderDocument(outcome, flags));
  else if (name === "status" && (merged.ok || merged.steps.length > 0)) terminal.out(renderStatus(merged, layout));
  if (merged.errors.length > 0) display.print("");
  printErrors(merged.errors.map(terminal.clean), context, flags);
  if (appliedSince !== undefined)
    display.print(
      `\n${renderOutcome(merged, Date.now() - appliedSince, layout.colors)} (${plural(outcome.stacks.length, "stack")})`,
    );
  const outputs = name === "up" && merged.ok && !flags.json ? renderOutputs(merged.outputs, layout) : [];
  if (outputs.length > 0) terminal.out(["", "Outputs:", ...outputs].join("\n"));
  context.exitCode =
    name === "status" ? exitCodeFor(merged) : outcome.hasUnexpectedChanges ? 2 : Number(hasFailed(outcome));
}

function refuseOperands(flag: string, [stray]: readonly string[]): void {
  // In `--config key value`, the stray operand may be a secret.
  if (stray !== undefined)
    throw new KeelsonError(
      `${flag} takes the programs that keelson.yaml lists, and no other arguments. Leave out the one or the other.`,
    );
}

/** Runs a command with `--all` or `--affected`. */
export async function runAll(
  name: ManyStacksCommand,
  context: Context,
  operands: string[],
  flags: Flags,
): Promise<void> {
  const flag = flags.affected === undefined ? "--all" : "--affected";
  const { offline } = COMMANDS[name];
  refuseOperands(flag, operands);
  if (!offline) checkPreviewFlags(flags);
  const display = new RepositoryDisplay(context.terminal, flags, Boolean(flags.json || flags.format || offline));
  const outcome = await inRepository(
    context,
    { name, repository: requireRepository(flag), flags, display },
    (command) => runOnAll(command, name),
  );
  if (offline) return (await import("./offline")).OFFLINE_ENDINGS[name as "check"](context, outcome, flags);
  await conclude(context, name, outcome, flags, display);
}

export async function runPromote(
  context: Context,
  operands: string[],
  { from, to, soak, ...flags }: Flags & PromoteRequest,
): Promise<void> {
  const { file, rest } = flags.all ? { file: undefined, rest: operands } : splitOperands(context, operands, flags);
  if (flags.all) refuseOperands("--all", rest);
  else if (rest.length > 0)
    throw new KeelsonError(
      `promote takes one program, a .ts or .js file, and doesn't know what to do with "${rest[0]}".`,
    );
  const repository = flags.all ? requireRepository("--all") : loneProgram(programFile(file, flags, { needed: true })!);
  const display = new RepositoryDisplay(context.terminal, flags, Boolean(flags.json));
  const outcome = await inRepository(context, { name: "promote", repository, flags, display }, (command) =>
    promote(command, { from, to, soak }),
  );
  await conclude(context, "promote", outcome, flags, display);
}
