import { isUnknown } from "@keelson/core";
import { type RenderedResource, nameSome } from "@keelson/engine";
import { kindFacts, podTemplatePath, validateObject } from "@keelson/schema";
import { type Adapted, type Printed, annotated, controllerDifferences, toPrinted } from "./manifests";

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

/** The workloads and Jobs that `up` would wait for before it starts this object's pods. */
function lostWaits({ resource, manifest }: Printed): string[] {
  const awaited = resource.needs
    .filter(
      ({ strength, resource: other }) =>
        strength === "ready" && /^(Job|Deployment|StatefulSet|DaemonSet)$/.test(other.manifest?.kind ?? ""),
    )
    .map((need) => need.resource.title);
  if (awaited.length === 0 || !(podTemplatePath(manifest) ?? !kindFacts(manifest.apiVersion, manifest.kind))) return [];
  return [
    `${resource.describe()}: Flux applies a Kustomization's objects at once, so it won't wait for ${nameSome(awaited)}. For that, render two stacks, and join them with dependsOn.`,
  ];
}

/** Flux has only server-side apply, which takes no list with one key twice. */
function repeatedKeys({ resource, manifest }: Printed): string[] {
  return validateObject(manifest, { partial: true, isUnknown })
    .filter(({ repeats }) => repeats !== undefined)
    .map(({ path, message }) => `${resource.describe(path)}: Flux can't apply it: ${message}`);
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
    errors: objects.flatMap(repeatedKeys),
    warnings: [
      ...objects.flatMap((one) => [
        ...lostWaits(one),
        ...controllerDifferences(one, "Flux", "Leave those fields out, or Flux resets them."),
      ]),
      ...placeless,
    ],
  };
}
