import path from "node:path";
import { plural, stringifyJson } from "@keelson/core";
import { isPattern } from "@keelson/program";
import type { Outcome, ProgramStack, Relations } from "@keelson/repository";
import type { Flags } from "@keelson/runner";
import { prepareFolder, writeFolders } from "../../../../runner/src/offline/folder";
import type { Context } from "../../context";
import { GRAPH_FORMATS, type GraphNode } from "../../render/graph";
import { merge } from "../../render/repository/merged";
import { checkSummary } from "../check";
import { conclude, pendingField } from "../offline";
import { printManifests, printOmitted, renderedFields } from "../render";

type Ending = (context: Context, outcome: Outcome & { relations?: Relations }, flags: Flags) => Promise<void>;

/** The `--json` document, with the fields that each stack has for this command. */
function printDocument({ terminal }: Context, outcome: Outcome, fieldsOf: (stack: ProgramStack) => object): void {
  const stacks = outcome.stacks.map((one) => {
    const { ok, name, stack, warnings, errors, pending } = one.result!;
    return {
      program: one.program.path,
      ok,
      name,
      stack,
      ...fieldsOf(one),
      warnings,
      errors,
      ...pendingField({ pending }),
    };
  });
  const { ok, warnings, errors } = merge(outcome);
  terminal.out(stringifyJson({ ok, stacks, warnings, errors }, 2));
}

const check: Ending = async (context, outcome, flags) => {
  const merged = merge(outcome);
  conclude(context, merged);
  const count = ({ result }: ProgramStack): number => result!.checked ?? 0;
  if (flags.json) return printDocument(context, outcome, (stack) => ({ objects: count(stack) }));
  if (!flags.format)
    return context.terminal.out(
      checkSummary(
        outcome.stacks.reduce((sum, one) => sum + count(one), 0),
        merged,
        flags,
      ),
    );
  const located = outcome.stacks.flatMap((stack) =>
    merge({ stacks: [stack], warnings: [], errors: [] }).diagnostics.map((one) => ({
      ...one,
      fallback: stack.program.file,
    })),
  );
  const general = merge({ ...outcome, stacks: [] }).diagnostics;
  context.terminal.out(
    (await import("../../render/sarif")).renderSarif([...located, ...general], outcome.stacks[0]?.program.file),
  );
};

const graph: Ending = async (context, outcome, { json, format }) => {
  const ok = conclude(context, merge(outcome));
  const needsOf = (stack: ProgramStack): { other: ProgramStack; reason: string }[] =>
    [...outcome.relations!.order.dependencies.get(stack)!].map(([other, { reason }]) => ({
      other,
      reason: `${reason} ${other.title}`,
    }));
  if (json)
    return printDocument(context, outcome, (stack) => ({
      needs: needsOf(stack).map(({ other, reason }) => ({ name: other.result!.name, stack: other.stack, reason })),
    }));
  const nodes = new Map<ProgramStack, GraphNode>();
  for (const stack of outcome.stacks)
    nodes.set(stack, {
      title: stack.title,
      needs: needsOf(stack).map(({ other, reason }) => ({ resource: nodes.get(other)!, strength: "exists", reason })),
    });
  if (ok) context.terminal.out(GRAPH_FORMATS[format as keyof typeof GRAPH_FORMATS]([...nodes.values()]).join("\n"));
};

/** Writes each stack's files to a folder of its own, once all the folders are known to take them. Returns how many there are. */
function writeStacks(stacks: readonly ProgramStack[], out: string, { stack: typed = "" }: Flags): number {
  const changes = stacks.map(({ result, stack }) => {
    const { files, stillBusy } = result!.rendered!;
    return prepareFolder(path.join(out, isPattern(typed) ? stack : "", result!.name), files, stillBusy);
  });
  writeFolders(changes);
  return stacks.reduce((sum, { result }) => sum + result!.rendered!.files.length, 0);
}

const render: Ending = async (context, outcome, flags) => {
  const ok = conclude(context, merge(outcome));
  const renderedOf = ({ result }: ProgramStack): NonNullable<NonNullable<typeof result>["rendered"]> =>
    (ok && result!.rendered) || { objects: [], omitted: [], files: [], stillBusy: undefined };
  const all = outcome.stacks.map(renderedOf);
  printOmitted(
    all.flatMap(({ omitted }) => omitted),
    context,
  );
  const written = ok && flags.out ? writeStacks(outcome.stacks, flags.out, flags) : undefined;
  if (flags.json) printDocument(context, outcome, (stack) => renderedFields(renderedOf(stack), flags));
  else if (written === undefined)
    await printManifests(
      all.flatMap(({ objects }) => objects),
      context,
    );
  else context.terminal.out(`Wrote ${plural(written, "file")} to ${flags.out}, with a folder for each program.`);
};

/** What each command that needs no cluster does with the results of several programs. */
export const OFFLINE_ENDINGS = { check, graph, render };
