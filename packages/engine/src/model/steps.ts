import { setField } from "@keelson/core";
import type { Entry } from "./entry";
import type { Op, Step } from "./events";
import { HOME, formatTarget } from "./identity";
import type { KeyedNode } from "./nodes";

/** The step for a node's or an entry's own object. `details` may name another, as a hook's step does. */
export function makeStep(op: Op, source: KeyedNode | Entry, details: Partial<Step> = {}): Step {
  const { apiVersion, kind, namespace, name, cluster } = "tag" in source ? source : source.identity;
  const step = {
    id: source.key,
    op,
    urn: source.urn,
    apiVersion,
    kind,
    ...(namespace !== undefined && { namespace }),
    name,
    verified: true,
    patch: [],
  } as Step;
  if (source.component) step.component = source.component;
  if (cluster !== HOME) step.cluster = cluster;
  for (const [field, value] of Object.entries(details)) {
    if (value !== undefined) setField(step, field, value);
    else if (field in step) delete step[field as keyof Step];
  }
  return step;
}

/** Tells apart the steps of one entry: each is for another object, which is named after the entry's key. */
export function withStepIds(key: string, steps: readonly Step[]): Step[] {
  const seen = new Map<string, number>();
  return steps.map((step) => {
    const id = `${key}#${formatTarget(step)}`;
    const count = seen.set(id, (seen.get(id) ?? 0) + 1).get(id);
    return { ...step, id: count === 1 ? id : `${id}#${count}` };
  });
}
