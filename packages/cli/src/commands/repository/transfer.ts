import { stringifyJson } from "@keelson/core";
import type { MoveRequest } from "@keelson/engine";
import { type Repository, findRepository, loneProgram, requestTransfer } from "@keelson/repository";
import { type Flags, Runner, usualFileIn } from "@keelson/runner";
import type { Context } from "../../context";
import { RepositoryDisplay } from "../../render/repository/display";
import { showRun } from "../show-run";
import { inRepository } from "./session";

/** The programs that may belong to the two stacks. */
function nearbyPrograms({ script }: Context): Repository {
  const file = script?.file ?? usualFileIn(".");
  return findRepository() ?? (file ? loneProgram(file) : { root: process.cwd(), programs: [], isWhole: false });
}

/** Runs `move` or `rename`. */
export async function transfer(
  context: Context,
  names: { from: string; to: string },
  what: MoveRequest["what"],
  flags: Flags,
): Promise<void> {
  const { terminal } = context;
  const display = new RepositoryDisplay(terminal, flags, true);
  const typed = { name: "move", repository: nearbyPrograms(context), flags, display };
  const { request, directory } = await inRepository(context, typed, (command) => requestTransfer(command, names, what));
  const runner = new Runner({ directory, output: "stderr" });
  const result = await showRun(context, { ...request, operands: [], options: request.options as Flags }, (listener) =>
    runner.run(request, listener),
  );
  context.exitCode = Number(!result.ok);
  if (flags.json) return terminal.out(stringifyJson(result, 2));
  if (!result.ok) return;
  terminal.out(
    what === "rename"
      ? "\nNow give the program and its settings the new name. Until then, up refuses."
      : "\nNow move the declarations from the one program to the other. Until then, up refuses on both sides.",
  );
}
