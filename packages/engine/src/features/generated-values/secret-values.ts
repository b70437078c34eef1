import { randomInt } from "node:crypto";
import type { KubeObject } from "@keelson/cluster";
import { type Fields, type Generator, getField, setField } from "@keelson/core";
import type { Entry } from "../../model/entry";
import { DiagnosticError } from "../../model/errors";
import type { GeneratedValues, ResolvedNode } from "../../model/nodes";

function generate(generator: Generator | (() => string)): string {
  // A library with its own copy of Keelson 0.1 declares functions.
  if (typeof generator === "function") return generator();
  const characters = [...generator.alphabet];
  return Array.from({ length: generator.length }, () => characters[randomInt(characters.length)]).join("");
}

/** Undefined if the Secret neither exists nor is half way through a replacement. */
export function currentValues(live: KubeObject | undefined, entry: Entry | undefined): Fields | undefined {
  return live ? ((live.data ?? {}) as Fields) : entry?.replacedValues;
}

/** Keeps the current values, and makes those that are missing or that `isDue` picks. */
export function generatedValues(
  generators: Record<string, Generator>,
  current: Fields | undefined,
  isDue: (key: string) => boolean = () => false,
): Omit<GeneratedValues, "rotations"> {
  const values = { data: {}, fresh: [] as string[], kept: {} };
  for (const [key, generator] of Object.entries(generators)) {
    const kept = isDue(key) ? undefined : getField(current, key);
    if (kept === undefined) values.fresh.push(generate(generator));
    else setField(values.kept, key, kept);
    setField(values.data, key, kept ?? Buffer.from(values.fresh.at(-1)!).toString("base64"));
  }
  return values;
}

/** The `rotation` that a rotation annotation records for a key. */
export function rotationIn(annotation: string | undefined, key: string): unknown {
  try {
    return getField(JSON.parse(annotation ?? "{}"), key);
  } catch {
    return undefined;
  }
}

/** Someone may change a password while a run waits for its confirmation, or for an earlier step. */
export function checkValuesUnchanged({ generated }: ResolvedNode, live: KubeObject): void {
  const changed = Object.entries(generated?.kept ?? {}).find(([key, value]) => getField(live.data, key) !== value)?.[0];
  if (changed === undefined) return;
  throw new DiagnosticError(
    "changed-since-plan",
    `Its value ${changed} was changed during this run, and is left as it is.`,
    `Run again.`,
  );
}
