import type { Fields, Path } from "@keelson/core";
import type { Identity } from "../model/identity";
import type { Draft } from "../pipeline/resolve/draft";
import type { Role } from "../pipeline/role";

/** What the roles have in common that a chart or an application declares beside its objects. Each is shown under a kind of Keelson's own. */
export function internalResource(kind: string): Pick<Role, "arguments" | "decidingValues" | "resolve"> {
  return {
    arguments: "internal",
    decidingValues: ({ namespace, id }) => [namespace, id],
    resolve: ({ placement: { cluster }, declaration: { name } }, { namespace }) => ({
      identity: { cluster, apiVersion: "keelson/v1", kind, namespace: namespace as string, name },
    }),
  };
}

/** The key of a resource whose argument `id` tells it from others, whatever the resource is called. */
export const keyById = ({ body, inputs, urn }: Draft, { cluster }: Identity): string =>
  `${body.role}:${cluster}:${(inputs.value.id as string | undefined) ?? urn}`;

/** The key of a resource that belongs to the Helm release which its argument `release` names. */
export const keyByRelease = ({ body, inputs, urn }: Draft, { cluster, namespace }: Identity): string =>
  `${body.role}:${cluster}:${namespace}/${String(inputs.value.release)}:${urn}`;

/** The paths to the manifest in each item of a list among the arguments. */
export function manifestsInList(inputs: Fields, list: string, ...within: string[]): Path[] {
  const items = inputs[list];
  return Array.isArray(items) ? items.map((_, index) => [list, index, ...within]) : [];
}
