import { KeelsonError, getField, stringifyJson } from "@keelson/core";
import * as engine from "@keelson/engine";
import type { CommandName, Flags } from "@keelson/runner";
import type { Display } from "./display";
import { renderMarkdown } from "./markdown";
import { renderOutputs, renderRehearsal, renderStatus } from "./results";
import { renderDiff, renderRevisions } from "./revisions";

interface ShownRun {
  command: CommandName;
  operands: string[];
  options: Flags;
  display: Display;
  locations: Record<string, string>;
}

export function oneOutput({ outputs }: engine.Result, name: string): string {
  const value = getField(outputs, name);
  if (value === undefined)
    throw new KeelsonError(
      `The stack has no output "${name}". Its outputs: ${Object.keys(outputs).join(", ") || "none"}.`,
    );
  return typeof value === "string" ? value : stringifyJson(value);
}

function describeForgotten(steps: readonly engine.Step[], { toHelm }: Flags): string | undefined {
  const done = steps.filter(({ outcome, retained }) => outcome === "done" && retained);
  const [first] = done;
  if (!first) return undefined;
  if (toHelm) return "It is Helm's now. Remove the chart from the program.";
  return done.length === 1
    ? `Forgot ${engine.formatTitle(first)}. If the program still declares it, remove it there too.`
    : `${done.map((step) => `Forgot ${engine.formatTitle(step)}.`).join("\n")}\nIf the program still declares them, remove them there too.`;
}

/** What a command prints in place of the stack's outputs, if anything. */
export async function renderAnswer(result: engine.Result, run: ShownRun): Promise<string | undefined> {
  const { command, operands, options, display, locations } = run;
  const { layout, context, pending } = display;
  if (command === "preview") {
    if (options.format === "html") return (await import("./html")).renderHtml(result, { context, pending, locations });
    return options.format ? renderMarkdown(result, context, layout.full, pending) : renderRehearsal(result, layout);
  }
  if (command === "status") return result.ok || result.steps.length > 0 ? renderStatus(result, layout) : undefined;
  if (command === "forget") return describeForgotten(result.ok || !options.toHelm ? result.steps : [], options);
  if (!result.ok) return undefined;
  if (command === "diff") return renderDiff(result as engine.DiffResult, layout);
  if (command === "revisions") return renderRevisions(result as Awaited<ReturnType<typeof engine.revisions>>, layout);
  if (command !== "output") return undefined;
  return operands[0]
    ? oneOutput(result, operands[0])
    : renderOutputs(result.outputs, layout, "").join("\n") || undefined;
}
