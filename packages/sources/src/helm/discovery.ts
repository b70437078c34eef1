import type { ServedKind } from "@keelson/core";

const splitApiVersion = (apiVersion: string): [group: string, version: string] => [
  apiVersion.slice(0, Math.max(0, apiVersion.lastIndexOf("/"))),
  apiVersion.slice(apiVersion.lastIndexOf("/") + 1),
];

const verbs = ["get", "list"];

/** The documents in which an API server tells what it serves. A kind without a name stands for just its API version. */
export class DiscoveryDocuments {
  private readonly groups = new Map<string, string[]>([["", ["v1"]]]);

  constructor(private readonly kinds: readonly ServedKind[]) {
    for (const [group, version] of kinds.map(({ apiVersion }) => splitApiVersion(apiVersion)))
      this.groups.set(group, [...new Set([...(this.groups.get(group) ?? []), version])]);
  }

  /** `/api` or `/apis`, with every kind, in this version of the aggregated format. */
  aggregated(core: boolean, format: string): object {
    const items = this.versions(core).map(([name, versions]) => ({
      metadata: { name },
      versions: versions.map(({ groupVersion, version }) => ({
        version,
        resources: this.kindsIn(groupVersion).map(({ kind, plural, namespaced, subresources = [] }) => ({
          resource: plural,
          singularResource: kind.toLowerCase(),
          responseKind: { group: name, version, kind },
          scope: namespaced ? "Namespaced" : "Cluster",
          verbs,
          subresources: subresources.map((one) => ({
            subresource: one.name,
            responseKind: { group: name, version, kind: one.kind },
            verbs,
          })),
        })),
      })),
    }));
    return { apiVersion: `apidiscovery.k8s.io/${format}`, kind: "APIGroupDiscoveryList", items };
  }

  /** `/api` or `/apis` without the kinds, for a client that asks each API version for those. */
  index(core: boolean): object {
    if (core) return { kind: "APIVersions", versions: this.groups.get("") };
    const groups = this.versions(false).map(([name, versions]) => ({ name, versions, preferredVersion: versions[0] }));
    return { apiVersion: "v1", kind: "APIGroupList", groups };
  }

  /** The kinds of one API version, or undefined if it is not served. */
  resources(groupVersion: string): object | undefined {
    if (!this.kinds.some(({ apiVersion }) => apiVersion === groupVersion)) return undefined;
    const resources = this.kindsIn(groupVersion).map(({ kind, plural, namespaced }) => ({
      name: plural,
      kind,
      namespaced,
      verbs,
    }));
    return { apiVersion: "v1", kind: "APIResourceList", groupVersion, resources };
  }

  kindsIn(groupVersion: string): ServedKind[] {
    return this.kinds.filter(({ apiVersion, kind }) => apiVersion === groupVersion && kind);
  }

  private versions(core: boolean): [string, { groupVersion: string; version: string }[]][] {
    return [...this.groups]
      .filter(([name]) => (name === "") === core)
      .map(([name, versions]) => [
        name,
        versions.map((version) => ({ groupVersion: name ? `${name}/${version}` : version, version })),
      ]);
  }
}

/** A kind, or just an API version, as `--api-versions` spells it. */
export function parseApiVersionFlag(text: string): ServedKind {
  const [apiVersion, kind] = /\/[A-Z]\w*$/.test(text) ? splitApiVersion(text) : [text, ""];
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true };
}

/** What `.Capabilities.APIVersions` lists for these kinds. */
export function apiVersionFlags(kinds: readonly ServedKind[]): string[] {
  const all = kinds.flatMap(({ apiVersion, kind }) => (kind ? [apiVersion, `${apiVersion}/${kind}`] : [apiVersion]));
  return [...new Set(all)].sort();
}
