import { KeelsonError } from "@keelson/core";
import type { Promotion } from "@keelson/engine";
import {
  type StackFile,
  isDeployedTo,
  isPattern,
  listNamedStacks,
  matchesStack,
  readStackFile,
} from "@keelson/program";
import type { RunSettings } from "./settings";

/** The stacks that names and patterns mean for a program. A pattern means those that its settings name. */
export const expandStacks = (names: readonly string[], file: string | undefined): string[] =>
  names.flatMap((name) => (isPattern(name) ? listNamedStacks(file).filter((one) => matchesStack(name, one)) : [name]));

/** The stacks that come before one, with their settings. One that the program is not deployed to stands for those before it. */
export function earlierStacks(stack: string, stackFile: StackFile, file: string | undefined): Map<string, StackFile> {
  const earlier = new Map<string, StackFile>();
  const passed = new Map([[stack, stackFile]]);
  for (const [later, { relations }] of passed) {
    for (const pattern of relations.after ?? []) {
      const names = expandStacks([pattern], file);
      if (names.length === 0)
        throw new KeelsonError(
          `The stack ${later} comes after ${pattern}, which matches no stack that the settings name.`,
        );
      for (const name of names.filter((one) => !passed.has(one))) {
        const settings = readStackFile(name, file);
        (isDeployedTo(name, settings) ? earlier : passed).set(name, settings);
      }
    }
  }
  return earlier;
}

/** A stack's place in the order of promotion. A flag that overrides one of its pins does so for the stacks that share the pin. */
export function readPromotion({ request: { file, options }, stack, stackFile }: RunSettings): Promotion {
  const after = [...earlierStacks(stack, stackFile, file)].map(([name, settings]) => {
    const pin = (key: "context" | "stateNamespace"): string | undefined =>
      settings[key] === stackFile[key] ? (options[key] ?? settings[key]) : (settings[key] ?? options[key]);
    return {
      stack: name,
      context: options.sandbox ? undefined : pin("context"),
      stateNamespace: pin("stateNamespace"),
    };
  });
  return { keys: stackFile.relations.promote ?? [], after, skipReason: options.skipGate };
}
