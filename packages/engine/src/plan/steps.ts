import type { Op, Step } from "../events";
import { HOME, type Identity } from "../identity";
import { Node } from "../resolve/node";
import type { Entry } from "../state/entry";

/** A step for a node or an entry. `details` may name another object, as a hook's step does. */
export function stepOf(op: Op, source: Node | Entry, details: Partial<Step> = {}): Step {
  const { apiVersion, kind, namespace, name, cluster }: Identity = source instanceof Node ? source.identity! : source;
  const context = source instanceof Node ? source.site?.cluster.target.context : undefined;
  const step: Step = {
    op,
    urn: source.urn,
    apiVersion,
    kind,
    namespace,
    name,
    verified: true,
    patch: [],
    component: source.component,
    cluster: cluster === HOME ? undefined : (context ?? cluster),
    ...details,
  };
  for (const key of Object.keys(step) as (keyof Step)[]) if (step[key] === undefined) delete step[key];
  return step;
}
