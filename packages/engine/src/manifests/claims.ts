import { getPath } from "@keelson/core";
import type { Identity } from "../model/identity";

/** Whether a claim is called `<template>-<StatefulSet>-<ordinal>`. */
export function isNamedAfter({ name, statefulSet }: { name: string; statefulSet: Identity }, claim: string): boolean {
  const prefix = `${name}-${statefulSet.name}-`;
  return claim.startsWith(prefix) && /^(0|[1-9]\d*)$/.test(claim.slice(prefix.length));
}

export function deletesClaims(statefulSet: unknown, when: "whenDeleted" | "whenScaled"): boolean {
  return getPath(statefulSet, ["spec", "persistentVolumeClaimRetentionPolicy", when]) === "Delete";
}
