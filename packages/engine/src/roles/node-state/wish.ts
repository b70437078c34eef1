import type { KubeObject } from "@keelson/cluster";
import { type Fields, isUnknown } from "@keelson/core";
import { Refusal } from "../../run/report";
import { type Content, type Slot, filledSlots, withContent } from "./slots";

const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/** What a node state asks for. An absence with a `prefix`, or of a taint without an `effect`, covers many slots. */
export interface Wish extends Slot {
  node: string;
  /** It ends in a slash. */
  prefix?: string | undefined;
  absent: boolean;
  /** In a plan it may be unknown. */
  content: Content;
}

function nameIn(inputs: Fields, field: string): string | undefined {
  const value = inputs[field];
  if (isUnknown(value)) {
    throw new Refusal(
      `${field} must be known when the stack is planned, but it comes from a value that the server has yet to assign. ` +
        "Deploy that value's resource first with --target, or use a fixed one.",
    );
  }
  if (value === undefined || (typeof value === "string" && value !== "")) return value;
  throw new Refusal(`${field} must be a string that is not empty.`);
}

function contentIn({ aspect, absent, value, cordoned = true }: Fields): Content {
  const given = aspect === "cordon" ? cordoned : value;
  if (absent) return null;
  if (isUnknown(given)) return given as unknown as Content;
  if (aspect === "cordon") {
    if (typeof given !== "boolean") throw new Refusal("cordoned must be true or false.");
    return given ? "true" : null;
  }
  if (aspect === "taint" && given == null) return "";
  if (["string", "number", "boolean", "bigint"].includes(typeof given)) return String(given);
  throw new Refusal("value must be a string, a number or a boolean.");
}

/** Checks a node state's arguments, now that its Outputs have values. */
export function wishOf(inputs: Fields): Wish {
  const aspect = inputs.aspect as Slot["aspect"];
  const [node, key, prefix, effect] = ["node", "key", "prefix", "effect"].map((field) => nameIn(inputs, field));
  const absent = inputs.absent === true;
  if (!node) throw new Refusal("node is required.");
  if (aspect !== "cordon" && !key && !prefix) throw new Refusal("key is required.");
  if (aspect === "taint" && (effect ? !EFFECTS.includes(effect) : !absent))
    throw new Refusal(`effect must be one of: ${EFFECTS.join(", ")}.`);
  return { node, aspect, key, effect, prefix: prefix?.replace(/\/?$/, "/"), absent, content: contentIn(inputs) };
}

/** `label zone`, `taint gpu:NoSchedule`, `annotation example.com/*`, `cordon`. */
export function subjectOf({ aspect, key, prefix, effect }: Slot & Pick<Wish, "prefix">): string {
  if (aspect === "cordon") return aspect;
  return `${aspect} ${prefix ? `${prefix}*` : key}${effect ? `:${effect}` : ""}`;
}

export function isWide({ aspect, prefix, effect }: Wish): boolean {
  return prefix !== undefined || (aspect === "taint" && effect === undefined);
}

export function covers(wish: Wish, slot: Slot): boolean {
  if (wish.aspect !== slot.aspect) return false;
  if (wish.prefix) return slot.key?.startsWith(wish.prefix) ?? false;
  return wish.key === slot.key && (wish.effect === undefined || wish.effect === slot.effect);
}

/** The Node as the wish would have it. */
export function granted(node: KubeObject, wish: Wish): KubeObject {
  const slots = isWide(wish) ? filledSlots(node, wish.aspect).filter((slot) => covers(wish, slot)) : [wish];
  return slots.reduce((result, slot) => withContent(result, slot, wish.content), node);
}
