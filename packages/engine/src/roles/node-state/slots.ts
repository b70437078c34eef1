import type { KubeObject } from "@keelson/cluster";
import { type Fields, type SecretPath, getPath, sameData } from "@keelson/core";
import { withValue } from "../../manifests/edits";

/** One thing on a Node: a label, an annotation, a taint of one effect, or its cordon. */
export interface Slot {
  aspect: "label" | "annotation" | "taint" | "cordon";
  key?: string | undefined;
  effect?: string | undefined;
}

/** What a slot holds. `null` is nothing, a taint without a value holds `""`, and a cordon `"true"`. */
export type Content = string | null;

interface Taint {
  key: string;
  effect: string;
  value?: string;
}

const PLACES = {
  label: ["metadata", "labels"],
  annotation: ["metadata", "annotations"],
  taint: ["spec", "taints"],
  cordon: ["spec", "unschedulable"],
} as const;

const isKeyed = ({ aspect }: Slot): boolean => aspect === "label" || aspect === "annotation";
const nodeTaints = (node: KubeObject): Taint[] => (getPath(node, PLACES.taint) as Taint[] | undefined) ?? [];
const isAt = (taint: Taint, { key, effect }: Slot): boolean => taint.key === key && taint.effect === effect;

export function slotPath(slot: Slot): string[] {
  return isKeyed(slot) ? [...PLACES[slot.aspect], slot.key!] : [...PLACES[slot.aspect]];
}

export function slotSecretPath(slot: Slot): SecretPath {
  return slot.aspect === "taint" ? [...PLACES.taint, null, "value"] : slotPath(slot);
}

/** The slots of one aspect that hold something. */
export function filledSlots(node: KubeObject, aspect: Slot["aspect"]): Slot[] {
  if (aspect === "taint") return nodeTaints(node).map(({ key, effect }) => ({ aspect, key, effect }));
  return Object.keys((getPath(node, PLACES[aspect]) as Fields | undefined) ?? {}).map((key) => ({ aspect, key }));
}

export function slotContent(node: KubeObject, slot: Slot): Content {
  if (slot.aspect === "cordon") return getPath(node, PLACES.cordon) ? "true" : null;
  if (isKeyed(slot)) return (getPath(node, slotPath(slot)) as string | undefined) ?? null;
  const taint = nodeTaints(node).find((one) => isAt(one, slot));
  return taint ? (taint.value ?? "") : null;
}

export function withContent(node: KubeObject, slot: Slot, content: Content): KubeObject {
  if (slotContent(node, slot) === content) return node;
  if (slot.aspect === "cordon") return withValue(node, PLACES.cordon, content === null ? undefined : true);
  if (isKeyed(slot)) return withValue(node, slotPath(slot), content ?? undefined);

  const taints = [...nodeTaints(node)];
  const found = taints.findIndex((taint) => isAt(taint, slot));
  const { value: _, ...rest } = taints[found] ?? { key: slot.key!, effect: slot.effect! };
  const replacement = content === null ? [] : [{ ...rest, ...(content !== "" && { value: content }) }];
  taints.splice(found < 0 ? taints.length : found, 1, ...replacement);
  return withValue(node, PLACES.taint, taints.length > 0 ? taints : undefined);
}

/**
 * The JSON patch from one state of a Node to another. It tests what it overwrites, and nothing else, so it fails if
 * someone has changed the same thing and passes beside any other writer. A test for `null` holds where nothing is.
 */
export function guardedPatch(before: KubeObject, after: KubeObject): object[] {
  const paths = Object.entries(PLACES).flatMap(([aspect, place]): (readonly string[])[] => {
    const [old, wanted] = [getPath(before, place), getPath(after, place)];
    if (!isKeyed({ aspect } as Slot) || old === undefined) return [place];
    return Object.keys({ ...(old as Fields), ...(wanted as Fields) }).map((key) => [...place, key]);
  });
  const operations = paths.flatMap((steps) => {
    const [old, value] = [getPath(before, steps), getPath(after, steps)];
    if (sameData(old, value)) return [];
    const path = steps.map((step) => `/${step.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
    return [
      { op: "test", path, value: old ?? null },
      value === undefined ? { op: "remove", path } : { op: "add", path, value },
    ];
  });
  return [{ op: "test", path: "/metadata/uid", value: before.metadata.uid }, ...operations];
}
