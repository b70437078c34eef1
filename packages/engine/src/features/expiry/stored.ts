import type { Identity } from "../../model/identity";

/** The claims that one of the stack's StatefulSets makes from one of its templates. */
export interface ClaimTemplate {
  statefulSet: Identity;
  urn: string;
  name: string;
  /** Its selector's, which the controller puts on each claim. */
  labels: Record<string, string>;
  /** The UIDs of the claims that had such a name before the stack. */
  earlier: string[];
}

/** What a stack that is disposable has on record. */
export interface Expiry {
  /** In ISO 8601. */
  time: string;
  /** Of every StatefulSet that it has had. A claim outlives its StatefulSet. */
  claimTemplates: ClaimTemplate[];
}

/** @param clock the cluster, since this machine's clock may be wrong */
export const hasExpired = (time: string | undefined, clock: { now(): number }): boolean =>
  time !== undefined && Date.parse(time) <= clock.now();

/** Whether a claim is called `<template>-<StatefulSet>-<ordinal>`. */
export function isNamedAfter(
  { name, statefulSet }: Pick<ClaimTemplate, "name" | "statefulSet">,
  claim: string,
): boolean {
  const prefix = `${name}-${statefulSet.name}-`;
  return claim.startsWith(prefix) && /^(0|[1-9]\d*)$/.test(claim.slice(prefix.length));
}
