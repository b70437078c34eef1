import { groupKind, stringifyJson } from "@keelson/core";
import type { RenderedHooks, RenderedResource } from "@keelson/engine";
import { type Adapted, type Printed, annotated, controllerDifferences, toPrinted } from "../manifests";
import { isCustom } from "./needs";
import { WAVE, assignWaves } from "./waves";

const OPTIONS = "argocd.argoproj.io/sync-options";

/** Argo CD applies with an annotation that repeats the object, and annotations end at 256 KiB. */
const TOO_LARGE = 250_000;

const DELETE_PHASES: Partial<Record<RenderedHooks["phase"], string>> = {
  "pre-delete": "PreDelete",
  "post-delete": "PostDelete",
};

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
  const { deletion } = resource.policy;
  const given = manifest.metadata.annotations?.[OPTIONS];
  const own = typeof given === "string" ? given.split(",").map((option) => option.trim()) : [];
  const isKept = deletion.protect || deletion.retainOnDelete;
  const added = [
    ...(isKept ? ["Prune=false", "Delete=false"] : []),
    // A forced apply replaces an object only if the server refuses the change. Only a client-side apply can be forced.
    ...(!isKept && groupKind(manifest) === "batch/Job" ? ["Force=true", "ServerSideApply=false"] : []),
    // Argo CD refuses to begin a sync with a kind whose CRD an operator has yet to install.
    ...(isCustom(resource) &&
    !resource.needs.some((need) => need.resource.manifest?.kind === "CustomResourceDefinition")
      ? ["SkipDryRunOnMissingResource=true"]
      : []),
    ...(printed.unknown.length === 0 && stringifyJson(manifest).length > TOO_LARGE ? ["ServerSideApply=true"] : []),
  ].filter((option) => !own.some((other) => other.split("=")[0] === option.split("=")[0]));
  if (added.length === 0) return printed;
  const annotations = { ...manifest.metadata.annotations, [OPTIONS]: [...own, ...added].join(",") };
  return { ...printed, manifest: { ...manifest, metadata: { ...manifest.metadata, annotations } } };
}

/** Edges become sync waves, hooks become Argo CD's, and what must not be deleted gets its sync options. */
export function forArgoCd(resources: readonly RenderedResource[]): Adapted {
  const { wave, syncPhase, warnings } = assignWaves(resources);
  const objects = resources
    .filter(({ role }) => role === "object")
    .map((resource) => withSyncOptions(annotated(toPrinted(resource), { [WAVE]: String(wave(resource)) })));
  const hooks = resources.flatMap((resource) => {
    const type = resource.hooks ? (DELETE_PHASES[resource.hooks.phase] ?? syncPhase(resource)) : "";
    if (
      type.endsWith("Delete") &&
      resource.hooks!.hooks.filter(({ manifest }) => /^(Job|Pod)$/.test(manifest.kind)).length > 1
    )
      warnings.push(`${resource.describe()}: Argo CD starts all of these hooks at once, and not in their order.`);
    return (resource.hooks?.hooks ?? []).map((hook, index) => ({
      hook,
      resource,
      type,
      wave: wave(resource) + index,
    }));
  });
  warnings.push(
    ...objects.flatMap((one) => controllerDifferences(one, "Argo CD", "Give the Application ignoreDifferences.")),
  );
  const order = new Map(resources.map((resource, index) => [resource, index]));
  return {
    objects: [...objects, ...mergeHooks(hooks)].sort((a, b) => order.get(a.resource)! - order.get(b.resource)!),
    warnings,
  };
}
