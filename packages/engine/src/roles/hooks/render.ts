import type { KubeObject } from "@keelson/cluster";
import { type Hook, type HookPhase, type OnDelete, type Path, type SecretPath, isUnknown } from "@keelson/core";
import { kindFacts } from "@keelson/schema";
import { pathsWhere } from "../../manifests/edits";
import { buildManifest } from "../../manifests/manifest";
import { objectSecretPaths, propertiesAt } from "../../manifests/properties";
import { HOME, identityKey } from "../../model/identity";
import { type ResolvedNode, argumentsAs } from "../../model/nodes";

export interface RenderedHooks {
  phase: "pre" | "post" | "pre-delete" | "post-delete";
  /** The hooks, in the order in which they run. */
  hooks: {
    manifest: KubeObject;
    deletePolicies: Hook["deletePolicies"];
    secrets: readonly SecretPath[];
    unknown: Path[];
  }[];
}

export function isIdlePhase({ body, inputs }: ResolvedNode): boolean {
  if (body.role !== "hooks") return false;
  const { install, upgrade } = argumentsAs<HookPhase>(inputs);
  return install.length === 0 && upgrade.length === 0;
}

/** A hook for both installations and upgrades is listed once. */
export function renderHooks({ body, inputs }: ResolvedNode): RenderedHooks | undefined {
  const { when, namespace } = argumentsAs<HookPhase | OnDelete>(inputs);
  const lists = body.role === "hooks" ? ["install", "upgrade"] : body.role === "on-delete" ? ["hooks"] : [];
  if (!when || lists.length === 0) return undefined;
  const hooks = lists.flatMap((list) =>
    ((inputs.value[list] ?? []) as Hook[]).map(({ deletePolicies }, index) => {
      const own = propertiesAt(inputs, [list, index, "manifest"]);
      const { apiVersion, kind, metadata } = own.value as KubeObject;
      const scoped = kindFacts(apiVersion, kind)?.namespaced ?? true;
      const identity = {
        cluster: HOME,
        apiVersion,
        kind,
        name: metadata.name,
        namespace: scoped ? (metadata.namespace ?? namespace) : undefined,
      };
      const manifest = buildManifest({ identity }, own.value);
      const hook = {
        manifest,
        deletePolicies,
        secrets: objectSecretPaths({ identity }, own),
        unknown: pathsWhere(manifest, isUnknown),
      };
      return [identityKey(identity), hook] as const;
    }),
  );
  return { phase: body.role === "hooks" ? when : `${when}-delete`, hooks: [...new Map(hooks).values()] };
}
