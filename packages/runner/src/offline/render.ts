import { formatPath, isRecord } from "@keelson/core";
import { type RenderedResource, formatTitle } from "@keelson/engine";
import type { Flags } from "../flags";
import { toFiles } from "./folder";
import { type Adapted, type Printed, holdsSecret, isSecretObject, toPrinted } from "./manifests";
import type { OmittedSecret, Rendered } from "./rendered";
import type { Resolved } from "./resolve";

type RenderFlags = Pick<Flags, "for" | "out" | "omitSecrets" | "omitUnsupported" | "showSecrets">;

/** What a program can ask for that a manifest can't say. */
const NO_MANIFEST: Partial<Record<RenderedResource["role"], string>> = {
  patch: "a patch",
  absent: "an absence",
  "node-state": "a node state",
  hooks: "a phase of hooks",
  "on-delete": "an action at deletion",
  wait: "a wait",
};

function renderErrors(printed: Printed, { showSecrets }: RenderFlags): string[] {
  const { resource, unknown } = printed;
  const orOmit = isSecretObject(printed) ? ", or leave Secrets out with --omit-secrets" : "";
  return [
    ...unknown.map(
      (field) =>
        `${resource.describe(field)}: ${formatPath(field)} is unknown until something is deployed, so it can't be rendered. Give it a fixed value${orOmit}.`,
    ),
    ...(isSecretObject(printed) ? resource.random.filter(([field]) => field !== "metadata") : []).map(
      (field) =>
        `${resource.describe(field)}: ${formatPath(field)} is another random value in each rendering, and would replace the one in use. Set it in the chart's values${orOmit}.`,
    ),
    ...(!showSecrets && holdsSecret(printed)
      ? [
          `${resource.describe()}: It holds secret values. Pass --show-secrets to render them${orOmit || ", or move them to a Secret"}.`,
        ]
      : []),
  ];
}

async function adapt(resources: readonly RenderedResource[], flags: RenderFlags): Promise<Adapted> {
  if (flags.for === "argocd") return (await import("./argocd")).forArgoCd(resources);
  if (flags.for === "flux") return (await import("./flux")).forFlux(resources);
  return { objects: resources.filter(({ role }) => role === "object").map(toPrinted), warnings: [] };
}

/** The resources that no manifest can express. Without a wait the cluster still gets all that is declared, so that is no error. */
function findUnsupported(
  resources: readonly RenderedResource[],
  flags: RenderFlags,
): { errors: string[]; warnings: string[] } {
  const found = { errors: [] as string[], warnings: [] as string[] };
  for (const one of resources.filter(
    ({ role, hooks, idle }) => NO_MANIFEST[role] && !idle && !(hooks && flags.for === "argocd"),
  )) {
    const cause = `${one.describe()}: It is ${NO_MANIFEST[one.role]}, which no manifest can express`;
    if (flags.omitUnsupported || one.role === "wait") found.warnings.push(`${cause}, so it is left out.`);
    else found.errors.push(`${cause}. To render the rest without it, pass --omit-unsupported.`);
  }
  return found;
}

function controllerWarnings(resources: readonly RenderedResource[], flags: RenderFlags): string[] {
  const providers = new Set(resources.filter(({ role }) => role === "object").map(({ provider }) => provider));
  return [
    ...(flags.for && providers.size > 1
      ? ["The objects are for several providers, and a controller applies all of them to one cluster."]
      : []),
    ...(flags.for === "flux" && !flags.out ? ["There is no kustomization.yaml without --out."] : []),
  ];
}

function describeOmitted({ manifest, resource }: Printed, mask: Resolved["mask"]): OmittedSecret {
  const { namespace, name } = manifest.metadata;
  const keys = isRecord(manifest.data) ? Object.keys(manifest.data) : [];
  return {
    ...(namespace && { namespace }),
    name: mask(name),
    keys: keys.map((key) => mask(key)),
    title: mask(resource.hooks ? formatTitle({ kind: "Secret", namespace, name }) : resource.title),
  };
}

export async function renderManifests(
  found: Resolved,
  flags: RenderFlags,
): Promise<Pick<Resolved, "warnings" | "errors"> & { rendered: Rendered }> {
  const { resources, stillBusy, mask } = found;
  const adapted = await adapt(resources, flags);
  const secrets = new Set(flags.omitSecrets ? adapted.objects.filter(isSecretObject) : []);
  const objects = adapted.objects.filter((one) => !secrets.has(one));
  const omitted = [...secrets].map((secret) => describeOmitted(secret, mask));
  const unsupported = findUnsupported(resources, flags);
  const warnings = [
    ...found.warnings,
    ...unsupported.warnings,
    ...controllerWarnings(resources, flags),
    ...adapted.warnings,
  ];
  const errors = [
    ...found.errors,
    ...unsupported.errors,
    ...(adapted.errors ?? []),
    ...objects.flatMap((object) => renderErrors(object, flags)),
  ];
  const ok = errors.length === 0;
  const files = ok && flags.out ? await toFiles(resources, objects, { kustomization: flags.for === "flux" }) : [];
  return {
    warnings,
    errors,
    rendered: { objects: ok ? objects.map(({ manifest }) => manifest) : [], omitted, files, stillBusy },
  };
}
