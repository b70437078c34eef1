import { stringifyJson } from "@keelson/core";
import type { RenderedHooks, RenderedResource } from "@keelson/engine";
import { type Adapted, type Printed, annotated, toPrinted } from "./manifests";

const WAVE = "argocd.argoproj.io/sync-wave";
const OPTIONS = "argocd.argoproj.io/sync-options";

/** Argo CD applies with an annotation that repeats the object, and annotations end at 256 KiB. */
const TOO_LARGE = 250_000;

const kindOf = ({ manifest }: RenderedResource): string => manifest?.kind ?? "";

/** The kinds that are healthy as soon as they exist. */
const PASSIVE =
  /^(Namespace|CustomResourceDefinition|ConfigMap|Secret|ServiceAccount|(Cluster)?Role(Binding)?|\w+Class)$/;

const isSyncHook = ({ hooks }: RenderedResource): boolean => hooks?.phase === "pre" || hooks?.phase === "post";

/**
 * Argo CD begins a wave only once the one before is healthy, and sorts a wave by kind. So an edge that asks only for
 * existence stays within a wave, unless health comes at once. A claim may not bind until its pod is there, so it
 * joins the wave of its first user.
 */
function assignWaves(resources: readonly RenderedResource[], warnings: string[]): Map<RenderedResource, number> {
  const waves = new Map<RenderedResource, number>();
  const stepsAfter = ({ resource, strength }: RenderedResource["needs"][number]): number => {
    if (resource.role !== "object") return isSyncHook(resource) ? (resource.hooks?.hooks.length ?? 0) : 0;
    return Number(
      kindOf(resource) !== "PersistentVolumeClaim" && (strength === "ready" || PASSIVE.test(kindOf(resource))),
    );
  };
  const ownWave = ({ manifest }: RenderedResource): number | undefined => {
    const text = manifest?.metadata.annotations?.[WAVE];
    return typeof text === "string" && /^-?\d+$/.test(text) ? Number(text) : undefined;
  };
  for (const resource of resources) {
    const earliest = resource.needs.reduce(
      (most, need) => Math.max(most, waves.get(need.resource)! + stepsAfter(need)),
      0,
    );
    const own = ownWave(resource);
    if (own !== undefined && resource.needs.some((need) => waves.get(need.resource)! > own))
      warnings.push(`${resource.describe()}: Its own sync wave, ${own}, puts it before something that it depends on.`);
    waves.set(resource, own ?? earliest);
  }
  const last = [...waves.values()].reduce((a, b) => Math.max(a, b), 0);
  for (const claim of resources.filter(
    (one) => kindOf(one) === "PersistentVolumeClaim" && ownWave(one) === undefined,
  )) {
    const users = resources.filter(
      ({ role, needs }) => role === "object" && needs.some(({ resource }) => resource === claim),
    );
    waves.set(
      claim,
      users.reduce((first, user) => Math.min(first, waves.get(user)!), last),
    );
  }
  return waves;
}

/** `PreSync` comes before all objects but namespaces and CRDs, and `PostSync` after all. Hooks between objects take their wave in `Sync`. */
function hookType(phase: RenderedResource, resources: readonly RenderedResource[]): string {
  const when = phase.hooks?.phase;
  if (when === "pre-delete" || when === "post-delete") return when === "pre-delete" ? "PreDelete" : "PostDelete";
  const [before, after] = [new Set([phase]), new Set([phase])];
  for (const one of resources.toReversed())
    if (before.has(one)) for (const { resource } of one.needs) before.add(resource);
  for (const one of resources) if (one.needs.some(({ resource }) => after.has(resource))) after.add(one);
  const isObject = (one: RenderedResource): boolean => one.role === "object";
  if (when === "post") return [...after].some(isObject) ? "Sync" : "PostSync";
  return [...before].filter(isObject).every((one) => /^(Namespace|CustomResourceDefinition)$/.test(kindOf(one)))
    ? "PreSync"
    : "Sync";
}

const DELETE_POLICIES = {
  "before-hook-creation": "BeforeHookCreation",
  "hook-succeeded": "HookSucceeded",
  "hook-failed": "HookFailed",
};

/** One object may be a hook of several phases, and Argo CD takes each object once. */
function mergeHooks(
  hooks: readonly { hook: RenderedHooks["hooks"][number]; resource: RenderedResource; type: string; wave: number }[],
): Printed[] {
  const byName = new Map<string, (typeof hooks)[number][]>();
  for (const one of hooks) {
    const { kind, metadata } = one.hook.manifest;
    const key = `${kind}/${metadata.namespace}/${metadata.name}`;
    byName.set(key, [...(byName.get(key) ?? []), one]);
  }
  return [...byName.values()].map((same) => {
    // A hook has only one wave, so that of a delete phase comes last.
    same.sort((a, b) => Number(a.type.endsWith("Delete")) - Number(b.type.endsWith("Delete")));
    const { hook, resource, wave } = same[0]!;
    return annotated(
      { ...hook, resource },
      {
        "argocd.argoproj.io/hook": [...new Set(same.map(({ type }) => type))].join(","),
        "argocd.argoproj.io/hook-delete-policy": hook.deletePolicies.map((policy) => DELETE_POLICIES[policy]).join(","),
        [WAVE]: String(wave),
      },
    );
  });
}

function withSyncOptions(printed: Printed): Printed {
  const { manifest, resource } = printed;
  const { deletion, rerun } = resource.policy;
  const given = manifest.metadata.annotations?.[OPTIONS];
  const own = typeof given === "string" ? given.split(",").map((option) => option.trim()) : [];
  const isKept = deletion.protect || deletion.retainOnDelete;
  const added = [
    ...(isKept ? ["Prune=false", "Delete=false"] : []),
    ...(rerun && !isKept && manifest.kind === "Job" ? ["Force=true", "Replace=true"] : []),
    ...(printed.unknown.length === 0 && stringifyJson(manifest).length > TOO_LARGE ? ["ServerSideApply=true"] : []),
  ].filter((option) => !own.some((other) => other.split("=")[0] === option.split("=")[0]));
  if (added.length === 0) return printed;
  const annotations = { ...manifest.metadata.annotations, [OPTIONS]: [...own, ...added].join(",") };
  return { ...printed, manifest: { ...manifest, metadata: { ...manifest.metadata, annotations } } };
}

/** Edges become sync waves, hooks become Argo CD's, and what must not be deleted gets its sync options. */
export function forArgoCd(resources: readonly RenderedResource[]): Adapted {
  const warnings: string[] = [];
  const waves = assignWaves(resources, warnings);
  const objects = resources
    .filter(({ role }) => role === "object")
    .map((resource) => withSyncOptions(annotated(toPrinted(resource), { [WAVE]: String(waves.get(resource)) })));
  const hooks = resources.flatMap((resource) => {
    const type = resource.hooks?.hooks.length ? hookType(resource, resources) : "";
    return (resource.hooks?.hooks ?? []).map((hook, index) => ({
      hook,
      resource,
      type,
      wave: waves.get(resource)! + index,
    }));
  });
  for (const { resource } of objects.filter((one) => one.resource.policy.ignoreChanges?.length))
    warnings.push(
      `${resource.describe()}: No annotation can say ignoreChanges. Give the Application ignoreDifferences.`,
    );
  const order = new Map(resources.map((resource, index) => [resource, index]));
  return {
    objects: [...objects, ...mergeHooks(hooks)].sort((a, b) => order.get(a.resource)! - order.get(b.resource)!),
    warnings,
  };
}
