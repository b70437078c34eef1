import { randomInt } from "node:crypto";
import type { KubeObject } from "@keelson/cluster";
import { type Fields, type Generator, getField, groupKind as toGroupKind, setField } from "@keelson/core";
import { DiagnosticError } from "../../model/errors";
import { SECRET } from "../../model/identity";
import type { KeyedNode, NodeBody, ResolvedNode } from "../../model/nodes";
import type { ObjectEntry } from "../../roles/object/entry";

function generate(generator: Generator): string {
  const characters = [...generator.alphabet];
  return Array.from({ length: generator.length }, () => characters[randomInt(characters.length)]).join("");
}

/** A Secret's values in base64. Returns undefined if the Secret neither exists nor is half way through a replacement. */
export function currentValues(live: KubeObject | undefined, entry: ObjectEntry | undefined): Fields | undefined {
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

/** The values of a generated Secret. */
export interface GeneratedValues {
  /** Every generated value of the Secret, in base64. */
  data: Fields;
  /** The values that this run has made, as text. */
  fresh: string[];
  /** The values that were taken from the live Secret, in base64. */
  kept: Fields;
  /** The value of the Secret's rotation annotation. */
  rotations: string | undefined;
}

/** On a generated Secret: the `rotation` that each value was made for, as JSON. It is written along with the values. */
export const ROTATION_ANNOTATION = "keelson/rotation";

declare module "../../model/nodes" {
  interface ResolvedNode {
    readonly generated?: GeneratedValues;
    /** Set in a revision if the resource reads a generated value that has changed since, and doesn't hold that value as it is. */
    readonly readsChangedValue?: boolean;
  }
}

/** The fields that a generated Secret's node gets from its values. */
export function generatedFields(generated: GeneratedValues): Pick<ResolvedNode, "generated" | "supplied"> {
  const { data, rotations } = generated;
  return { generated, supplied: { data, annotations: rotations ? { [ROTATION_ANNOTATION]: rotations } : undefined } };
}

/** The body that a revision stores. Format 1 stored no generators, so a Secret that has none must say so. */
export function withGeneratorsStated({ id, body }: KeyedNode): NodeBody {
  const isPlainSecret = body.role === "object" && toGroupKind(body) === SECRET && id >= 0 && !body.generated;
  return isPlainSecret ? { ...body, generated: {} } : body;
}
