import type { KubeObject } from "@keelson/cluster";
import { type Fields, isUnknown } from "@keelson/core";
import { DiagnosticError } from "../../model/errors";
import { type Content, type Slot, filledSlots, withContent } from "./slots";

const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/** What a node state asks for. An absence with a `prefix`, or of a taint without an `effect`, covers many slots. */
export interface DesiredNodeState extends Slot {
  node: string;
  /** The prefix of the keys, with a trailing slash. */
  prefix?: string | undefined;
  absent: boolean;
  /** What the slot is to hold. In a plan, this may be unknown. */
  content: Content;
}

function nameIn(inputs: Fields, field: string): string | undefined {
  const value = inputs[field];
  if (value === undefined || (typeof value === "string" && value !== "")) return value;
  throw new DiagnosticError("invalid-argument", `${field} must be a string that is not empty.`);
}

function contentIn({ aspect, absent, value, cordoned = true }: Fields): Content {
  const given: unknown = aspect === "cordon" ? cordoned : value;
  if (absent) return null;
  if (isUnknown(given)) return given as never;
  if (aspect === "cordon") {
    if (typeof given !== "boolean") throw new DiagnosticError("invalid-argument", "cordoned must be true or false.");
    return given ? "true" : null;
  }
  if (aspect === "taint" && given == null) return "";
  if (["string", "number", "boolean", "bigint"].includes(typeof given)) return String(given);
  throw new DiagnosticError("invalid-argument", "value must be a string, a number or a boolean.");
}

/** Checks a node state's arguments, now that its Outputs have values. */
export function parseNodeState(inputs: Fields): DesiredNodeState {
  const aspect = inputs.aspect as Slot["aspect"];
  const [node, key, prefix, effect] = ["node", "key", "prefix", "effect"].map((field) => nameIn(inputs, field));
  const absent = inputs.absent === true;
  if (!node) throw new DiagnosticError("invalid-argument", "node is required.");
  if (aspect !== "cordon" && !key && !prefix) throw new DiagnosticError("invalid-argument", "key is required.");
  if (aspect === "taint" && (effect ? !EFFECTS.includes(effect) : !absent))
    throw new DiagnosticError("invalid-argument", `effect must be one of: ${EFFECTS.join(", ")}.`);
  return { node, aspect, key, effect, prefix: prefix?.replace(/\/?$/, "/"), absent, content: contentIn(inputs) };
}

/** `label zone`, `taint gpu:NoSchedule`, `annotation example.com/*`, `cordon`. */
export function describeSlot({ aspect, key, prefix, effect }: Slot & Pick<DesiredNodeState, "prefix">): string {
  if (aspect === "cordon") return aspect;
  return `${aspect} ${prefix ? `${prefix}*` : key}${effect ? `:${effect}` : ""}`;
}

export function isWide({ aspect, prefix, effect }: DesiredNodeState): boolean {
  return prefix !== undefined || (aspect === "taint" && effect === undefined);
}

export function covers(desired: DesiredNodeState, slot: Slot): boolean {
  if (desired.aspect !== slot.aspect) return false;
  if (desired.prefix) return slot.key?.startsWith(desired.prefix) ?? false;
  return desired.key === slot.key && (desired.effect === undefined || desired.effect === slot.effect);
}

/** The Node in the desired state. */
export function applyNodeState(node: KubeObject, desired: DesiredNodeState): KubeObject {
  const slots = isWide(desired) ? filledSlots(node, desired.aspect).filter((slot) => covers(desired, slot)) : [desired];
  return slots.reduce((result, slot) => withContent(result, slot, desired.content), node);
}
