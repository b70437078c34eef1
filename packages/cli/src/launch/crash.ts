import { writeSync } from "node:fs";
import { messageOf } from "@keelson/core";
import { earlyFlags } from "./arguments";

/** The `--json` document of a command that failed before it had a result of its own. */
export function failureDocument(message: string, args: readonly string[], name = ""): string {
  const { stack } = earlyFlags(args);
  const summary = { create: 0, update: 0, replace: 0, delete: 0, same: 0 };
  return JSON.stringify(
    { ok: false, name, stack, summary, steps: [], outputs: {}, warnings: [], errors: [message] },
    undefined,
    2,
  );
}

/** Reports an error that ends the process here and now. */
export function reportCrash(error: unknown, args: readonly string[]): never {
  if (args.includes("--json")) writeSync(1, `${failureDocument(messageOf(error), args)}\n`);
  writeSync(2, `error: ${messageOf(error)}\n`);
  process.exit(1);
}
