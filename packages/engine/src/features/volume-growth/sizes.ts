import type { KubeObject } from "@keelson/cluster";
import { type Path, getPath, groupKind as toGroupKind } from "@keelson/core";
import { isNamedAfter } from "../../manifests/claims";
import { withValue } from "../../manifests/edits";
import { parseQuantity } from "../../manifests/quantities";
import type { Identity } from "../../model/identity";
import { owningStack } from "../../model/owner";

const TEMPLATES = ["spec", "volumeClaimTemplates"];
export const SIZE = ["spec", "resources", "requests", "storage"];

export function claimTemplates(set: KubeObject): KubeObject[] {
  const templates = toGroupKind(set) === "apps/StatefulSet" ? getPath(set, TEMPLATES) : undefined;
  return Array.isArray(templates) ? (templates as KubeObject[]) : [];
}

export const amount = (size: unknown): number => (typeof size === "symbol" ? NaN : (parseQuantity(size) ?? NaN));

/** By template: the sizes of one StatefulSet that are above those of another. */
export function largerSizes(set: KubeObject, than: KubeObject): Record<string, string> {
  const others = new Map(claimTemplates(than).map((template) => [template.metadata?.name, getPath(template, SIZE)]));
  const larger = claimTemplates(set).filter(
    (one) => amount(getPath(one, SIZE)) > amount(others.get(one.metadata?.name)),
  );
  return Object.fromEntries(larger.map((one) => [one.metadata.name, String(getPath(one, SIZE))]));
}

/** A StatefulSet whose templates of these names have the sizes that `source` gives them. */
export function withSizesOf(set: KubeObject, source: KubeObject, names: readonly string[]): KubeObject {
  const sizes = new Map(claimTemplates(source).map((template) => [template.metadata?.name, getPath(template, SIZE)]));
  const resized = (one: KubeObject): KubeObject =>
    names.includes(one.metadata?.name) ? withValue(one, SIZE, sizes.get(one.metadata.name)) : one;
  return withValue(set, TEMPLATES, claimTemplates(set).map(resized));
}

/** The claims of a StatefulSet, those of scaled-down pods too, that are below their new size. One that a stack declares is its affair. */
export function claimsToGrow(
  claims: readonly KubeObject[],
  statefulSet: Identity,
  sizes: Readonly<Record<string, string>>,
): { claim: KubeObject; size: string }[] {
  return claims.flatMap((claim) => {
    const size = Object.entries(sizes).find(([name]) => isNamedAfter({ name, statefulSet }, claim.metadata.name))?.[1];
    const isSmaller = size !== undefined && amount(getPath(claim, SIZE)) < amount(size);
    return isSmaller && !owningStack(claim) && !claim.metadata.deletionTimestamp ? [{ claim, size }] : [];
  });
}

/** With the UID, it can't touch a successor of that name. */
export const resizePatch = ({ metadata: { uid } }: KubeObject, size: string): object =>
  withValue({ metadata: { uid } }, SIZE, size);

/** How a StatefulSet's volumes grow, and what else it is created again for. */
export interface Growth {
  /** By claim template: the new size. */
  readonly sizes: Readonly<Record<string, string>>;
  /** The names of the claims that are smaller. */
  readonly claims: readonly string[];
  /** The other fields that only a new StatefulSet can change. */
  readonly fields?: readonly Path[];
}
