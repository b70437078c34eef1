import { Redactor, ambientGraph, withoutControlCodes } from "@keelson/core";

let redactor: Redactor | undefined;

/** The redactor of this process's program. The engine and the terminal share it. */
export function ambientRedactor(): Redactor {
  return (redactor ??= new Redactor().watch(ambientGraph()));
}

let mayShow = true;

/** For a command on which `--show-secrets` has no effect. */
export const keepMasking = (): void => void (mayShow = false);

/**
 * A message that doesn't come from the engine, made fit to show.
 * @param foreign whether the program or a library has worded it
 */
export function masked(text: string, args: readonly string[], { foreign = false } = {}): string {
  const plain = withoutControlCodes(text);
  if (mayShow && args.includes("--show-secrets")) return plain;
  return foreign ? ambientRedactor().scrub(plain) : ambientRedactor().scrubMessage(plain);
}
