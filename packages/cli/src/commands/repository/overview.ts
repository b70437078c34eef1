import { stringifyJson, visible } from "@keelson/core";
import { type StackStanding, groupBy } from "@keelson/engine";
import { overview, requireRepository } from "@keelson/repository";
import type { Flags } from "@keelson/runner";
import type { Context } from "../../context";
import { table } from "../../render/messages";
import { RepositoryDisplay } from "../../render/repository/display";
import { printErrors } from "../show-run";
import { inRepository } from "./session";

/** `1a2b3c4 healthy, behind staging`. */
function describeStanding({ running, health, behind, drifted, holds, suspended }: StackStanding): string {
  const commit = running?.commit && running.commit.slice(0, 7) + (running.dirty ? "+changes" : "");
  const notes = [
    health,
    drifted > 0 && `${drifted} drifted`,
    holds && `${holds.flatMap(({ ids }) => ids).length} held`,
    suspended && "suspended",
    running?.ok === false && "last run unfinished",
    behind.length > 0 && `behind ${behind.join(" and ")}`,
  ];
  return visible([commit, notes.filter(Boolean).join(", ")].filter(Boolean).join(" "));
}

/** Prints the repository's programs against their stacks. */
export async function printOverview(context: Context, flags: Flags): Promise<void> {
  const { terminal } = context;
  const display = new RepositoryDisplay(terminal, flags, true);
  const standings = await inRepository(
    context,
    { name: "stacks", repository: requireRepository("--all"), flags, display },
    overview,
  );
  const errors = standings.flatMap(({ name, stack, health, errors: own }) =>
    health === "unknown" ? own.map((error) => `${name}/${stack}: ${error}`) : [],
  );
  const columns = [...new Set(standings.map(({ stack }) => stack))];
  const rows = [...groupBy(standings, ({ program }) => program).values()].map((own) => [
    visible(own[0]!.name),
    ...columns.map((column) => own.filter(({ stack }) => stack === column).map(describeStanding)[0] ?? "-"),
  ]);
  terminal.out(
    flags.json
      ? stringifyJson({ ok: errors.length === 0, stacks: standings, warnings: [], errors }, 2)
      : table([["PROGRAM", ...columns], ...rows]),
  );
  printErrors(errors, context);
  context.exitCode = Number(errors.length > 0);
}
