import { Redactor, ambientGraph } from "@keelson/core";
import { type Mask, maskWith } from "../../../runner/src/launch-failure";

let redactor: Redactor | undefined;

/** The redactor of this process's program. The engine and the terminal share it. */
export function ambientRedactor(): Redactor {
  return (redactor ??= new Redactor().watch(ambientGraph()));
}

let mayShow = true;

/** Turns `--show-secrets` off, for a command on which that flag has no effect. */
export const keepMasking = (): void => void (mayShow = false);

/** Masks a message that doesn't come from the engine, unless the command line has `--show-secrets`. */
export function masked(text: string, args: readonly string[], options?: Parameters<Mask>[1]): string {
  return maskWith(ambientRedactor(), mayShow && args.includes("--show-secrets"))(text, options);
}
