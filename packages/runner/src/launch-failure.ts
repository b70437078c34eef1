import { KeelsonError, type Redactor, errorMessage, withoutControlCodes } from "@keelson/core";
import type { Result } from "../../engine/src/public";

/** Masks a text that doesn't come from the engine. A text is `foreign` if the program or a library has worded it. */
export type Mask = (text: string, options?: { foreign?: boolean }) => string;

export const maskWith =
  (redactor: Redactor, showSecrets: boolean | undefined): Mask =>
  (text, { foreign = false } = {}) => {
    const plain = withoutControlCodes(text);
    if (showSecrets) return plain;
    return foreign ? redactor.scrub(plain) : redactor.scrubMessage(plain);
  };

export const CUT_SHORT =
  "The process ended before the command had finished. If the program calls process.exit(), remove that.";

export const INTERRUPTED = "Interrupted. Nothing was changed.";

/** The message of an error that the engine has not reported, and the stack trace if that is worth showing. */
export function describeFailure(
  error: unknown,
  mask: Mask,
  verbose: boolean | undefined,
): { message: string; trace: string | undefined } {
  const isExpected =
    KeelsonError.isInstance(error) ||
    /^(Sandbox|Schema|Kubeconfig|Connection|Gateway|File)Error$/.test((error as Error)?.name) ||
    // The system's refusal names the call and the path, and is no fault in the code.
    (error as NodeJS.ErrnoException)?.syscall !== undefined;
  const cause = isExpected ? verbose && (error as Error).cause : error;
  return {
    message: mask(errorMessage(error), { foreign: !isExpected }),
    trace: cause instanceof Error && cause.stack ? mask(cause.stack, { foreign: true }) : undefined,
  };
}

/** The result of a command that failed before the engine could give one. */
export function failedResult(
  message: string,
  { name = "", stack = "default" }: { name?: string | undefined; stack?: string | undefined },
  code: "launch" | "interrupted" | "skipped" = "launch",
): Result {
  return {
    ok: false,
    name,
    stack,
    summary: { create: 0, update: 0, replace: 0, delete: 0, same: 0 },
    steps: [],
    outputs: {},
    warnings: [],
    errors: [message],
    diagnostics: [{ severity: "error", code, message }],
    pending: [],
  };
}
