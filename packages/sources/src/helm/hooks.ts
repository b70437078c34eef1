import type { HelmRecord, Hook } from "@keelson/core";
import { formatYaml } from "../reader/format";
import { getAnnotation, type Rendered } from "./output";

const policies = ["before-hook-creation", "hook-succeeded", "hook-failed"] as const;

function words(entry: Rendered, annotation: string): string[] {
  return (getAnnotation(entry.object, annotation) ?? "")
    .toLowerCase()
    .split(",")
    .map((word) => word.trim())
    .filter(Boolean);
}

/** The events that an object is a hook for. The list is empty for an ordinary object. */
export function hookEvents(entry: Rendered): string[] {
  return words(entry, "helm.sh/hook");
}

export function isKept(entry: Rendered): boolean {
  return Boolean(entry.fromCrdsFolder) || words(entry, "helm.sh/resource-policy").includes("keep");
}

const weight = ({ object }: Rendered): number =>
  Number(/^[-+]?\d+$/.exec(getAnnotation(object, "helm.sh/hook-weight") ?? "")?.[0] ?? 0);

/** The hooks as Helm's record of a release lists them. */
export function helmHooks(entries: readonly Rendered[]): HelmRecord["hooks"] {
  return entries
    .filter((entry) => hookEvents(entry).length > 0)
    .map((entry) => ({
      name: entry.object.metadata.name,
      kind: entry.object.kind,
      path: entry.file,
      manifest: formatYaml(entry.object),
      events: hookEvents(entry).map((event) => event.replace("test-success", "test")),
      weight: weight(entry),
      delete_policies: words(entry, "helm.sh/hook-delete-policy"),
    }));
}

/** The hooks of one event in Helm's order: by weight, then by name, then by kind as helm printed them. */
export function hooksFor(event: string, entries: readonly Rendered[]): Hook[] {
  const name = ({ object }: Rendered): string => (typeof object.metadata.name === "string" ? object.metadata.name : "");
  return entries
    .filter((entry) => hookEvents(entry).includes(event))
    .sort((a, b) => weight(a) - weight(b) || Number(name(a) > name(b)) - Number(name(a) < name(b)))
    .map((entry) => {
      const given = words(entry, "helm.sh/hook-delete-policy");
      return {
        manifest: entry.object,
        ...(entry.regenerated && { regenerated: entry.regenerated }),
        deletePolicies:
          given.length === 0 ? ["before-hook-creation"] : policies.filter((policy) => given.includes(policy)),
      };
    });
}
