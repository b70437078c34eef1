import type { RenderedResource } from "@keelson/engine";
import { type Adapted, type Printed, annotated, toPrinted, ttlWarning } from "./manifests";

const PREFIX = "kustomize.toolkit.fluxcd.io";

function withAnnotations(printed: Printed): Printed {
  const { policy, onlyIfAbsent } = printed.resource;
  const isKept = policy.deletion.protect || policy.deletion.retainOnDelete;
  return annotated(printed, {
    [`${PREFIX}/prune`]: isKept && "disabled",
    // A Job can't be changed, so Keelson replaces it too.
    [`${PREFIX}/force`]:
      !isKept && printed.manifest.apiVersion === "batch/v1" && printed.manifest.kind === "Job" && "enabled",
    [`${PREFIX}/ssa`]: onlyIfAbsent && "IfNotPresent",
  });
}

/** What Flux would do otherwise than `up`. */
function listDifferences({ resource }: Printed): string[] {
  const awaited = resource.needs
    .filter(
      ({ strength, resource: other }) =>
        strength === "ready" && /^(Job|Deployment|StatefulSet|DaemonSet)$/.test(other.manifest?.kind ?? ""),
    )
    .map((need) => need.resource.title);
  return [
    awaited.length > 0 &&
      `Flux applies a Kustomization's objects at once, so it won't wait for ${awaited.join(", ")}. For that, render two stacks, and join them with dependsOn.`,
    resource.policy.ignoreChanges?.length &&
      "No annotation can say ignoreChanges. Leave those fields out, or Flux resets them.",
  ].flatMap((text) => (text ? [`${resource.describe()}: ${text}`] : []));
}

/** Gives each object the Flux annotations that match its options. */
export function forFlux(resources: readonly RenderedResource[]): Adapted {
  const objects = resources
    .filter(({ role }) => role === "object")
    .map((resource) => withAnnotations(toPrinted(resource)));
  const placeless = objects.some(({ resource }) => resource.namespaceDefaulted)
    ? [
        "Some objects name no namespace, which Flux refuses. Pass --namespace, or give the Kustomization a targetNamespace.",
      ]
    : [];
  return {
    objects,
    warnings: [...objects.flatMap((one) => [...listDifferences(one), ...ttlWarning(one, "Flux")]), ...placeless],
  };
}
