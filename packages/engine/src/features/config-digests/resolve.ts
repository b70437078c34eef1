import { type Typed, evaluate, getPath, groupKind as toGroupKind } from "@keelson/core";
import { podTemplatePath } from "@keelson/schema";
import type { Draft, DraftReader } from "../../pipeline/resolve/draft";
import type { ResolveStep } from "../../pipeline/resolve/steps";

/** The kinds that replace their pods when the template changes. */
const ROLLING = ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet"];

const isConfig = ({ identity }: Draft): boolean =>
  identity?.apiVersion === "v1" && ["ConfigMap", "Secret"].includes(identity.kind);

/** The ConfigMaps and Secrets that a workload's pod template reads through an Output. */
async function findConfigs(draft: Draft, type: Typed, reader: DraftReader): Promise<Draft[]> {
  if (!ROLLING.includes(toGroupKind(type)) || ![...draft.needs.keys()].some(isConfig)) return [];
  // An Output above the template hides what is read where, so then all of it counts.
  const template = (podTemplatePath(type) ?? []).reduce<unknown>(
    (part, key) => getPath(part, [key]) ?? part,
    draft.declaration.props,
  );
  const read = new Set<Draft>();
  await evaluate(template, reader.scopeFor(draft, { onRead: (target) => read.add(target) }));
  return [...read].filter(isConfig);
}

const configsByWorkload = new WeakMap<Draft, Draft[]>();

/** Gives each workload the configs whose changes restart it. */
export const resolveConfigs: ResolveStep = {
  afterNaming(draft, resolver) {
    const { body } = draft.declaration;
    if (!draft.dynamic || body.role !== "object") return undefined;
    return findConfigs(draft, body, resolver).then((configs) => void configsByWorkload.set(draft, configs));
  },
  afterProgram(drafts) {
    for (const draft of drafts) {
      const configs = configsByWorkload
        .get(draft)
        ?.map(({ id, identity, mergedInto }) => ({ id: mergedInto?.id ?? id, identity: identity! }));
      if (configs) draft.amend({ configs });
    }
  },
};
