import path from "node:path";
import { type Trouble, runFaulty } from "@test-support/faulty-run";
import type { Spec } from "./specs";

/** Runs a command of the built package on a program. */
export function runCommand(spec: Spec, args: string[], trouble?: Trouble) {
  const where = ["--state-namespace", spec.name, "--namespace", spec.name];
  return runFaulty(
    [path.join(__dirname, "program.cjs"), ...args, ...where],
    { env: { ...process.env, SPEC: JSON.stringify(spec) } },
    trouble,
  );
}
