import { writeSync } from "node:fs";
import { inspect } from "node:util";
import { KeelsonError, errorMessage } from "@keelson/core";
import { failedResult } from "../../../runner/src/launch-failure";
import { failureComment, failurePage } from "../render/comment";
import { earlyFlags, planFormat } from "./arguments";
import { ambientRedactor, masked } from "./masking";

/** The `--json` document or the comment, if one is asked for, of a command that failed before it had a result of its own. */
export function failureDocument(message: string, args: readonly string[], name = ""): string | undefined {
  const { stack } = earlyFlags(args);
  if (!args.includes("--json")) {
    if (planFormat(args) === "html") return process.stdout.isTTY ? undefined : failurePage(message);
    return planFormat(args) && failureComment(name, stack, message);
  }
  return JSON.stringify(failedResult(message, { name, stack }), undefined, 2);
}

/** Whether Node's own report of an error, with its fields and its cause, would show a secret. */
export function quotesSecret(error: unknown): boolean {
  const report = inspect(error);
  return ambientRedactor().scrub(report) !== report;
}

/** Reports an error that ends the process here and now. */
export function reportCrash(error: unknown, args: readonly string[]): never {
  const message = masked(errorMessage(error), args, { foreign: !KeelsonError.isInstance(error) });
  writeSync(2, `error: ${message}\n`);
  const document = failureDocument(message, args);
  if (document) writeSync(1, `${document}\n`);
  process.exit(1);
}
