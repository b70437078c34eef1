import { type Typed, evaluate, getPath } from "@keelson/core";
import { podTemplatePath } from "@keelson/schema";
import { toGroupKind } from "../../model/identity";
import type { Draft, DraftReader } from "../../pipeline/resolve/draft";

/** The kinds that replace their pods when the template changes. */
const ROLLING = ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet"];

const isConfig = ({ identity }: Draft): boolean =>
  identity?.apiVersion === "v1" && ["ConfigMap", "Secret"].includes(identity.kind);

/** The ConfigMaps and Secrets that a workload's pod template reads through an Output. */
export async function findConfigs(draft: Draft, type: Typed, reader: DraftReader): Promise<Draft[]> {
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
