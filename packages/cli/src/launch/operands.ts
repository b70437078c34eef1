import { existsSync, statSync } from "node:fs";
import { KeelsonError } from "@keelson/core";
import { parseConfigFlags } from "@keelson/program";
import { type Flags, USUAL_FILES, usualFileIn } from "@keelson/runner";
import type { Context } from "../context";
import { SCRIPT } from "./arguments";

/** Takes the program's file out of a command's operands. */
export function splitOperands(
  { script }: Context,
  operands: readonly string[],
  { config = [] }: Flags,
  { takesTargets = false }: { takesTargets?: boolean | undefined } = {},
): { file: string | undefined; rest: string[] } {
  // In `--config key value`, the stray operand may be a secret, which a later message would quote.
  parseConfigFlags(config);
  if (script) return { file: script.file, rest: [...operands] };
  // The source of the workload `web` may well be in a folder of that name.
  const isTarget = (operand: string): boolean =>
    takesTargets && /^[\w-]+$/.test(operand) && usualFileIn(".") !== undefined;
  const isProgram = (operand: string): boolean =>
    existsSync(operand) &&
    (statSync(operand).isDirectory() ? usualFileIn(operand) !== undefined && !isTarget(operand) : SCRIPT.test(operand));
  const given = operands.find(isProgram);
  const lost = operands.find((operand) => SCRIPT.test(operand) && !/^[A-Z]\w*\/|^urn:/.test(operand));
  if (!given && lost) throw new KeelsonError(`There is no file ${lost}.`);
  const file = given && statSync(given).isDirectory() ? usualFileIn(given) : given;
  return { file, rest: operands.filter((operand) => operand !== given) };
}

/** The file that was named or, unless `--name` makes one unnecessary, the usual one. */
export function programFile(
  file: string | undefined,
  flags: Flags,
  { needed }: { needed: boolean },
): string | undefined {
  if (file || (flags.name && !needed)) return file;
  const usual = usualFileIn(".");
  if (usual) return usual;
  throw new KeelsonError(
    `There is no ${USUAL_FILES.join(" or ")} here. Name the program's file${needed ? ", or start one with `keelson init`" : ", or the stack with --name"}.${flags.failOn ? " For every stack of the cluster, pass --all-stacks." : ""}`,
  );
}
