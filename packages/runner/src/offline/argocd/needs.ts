import { apiGroup, getPath, groupKind, isRecord, mapLeaves, sameData, listAt } from "@keelson/core";
import { type RenderedResource, groupBy } from "@keelson/engine";
import { findReferences, kindFacts, podTemplatePath } from "@keelson/schema";

type Manifest = NonNullable<RenderedResource["manifest"]>;

/** What one resource is likely to need before it can be healthy, though the program doesn't say so. */
export interface Need {
  resource: RenderedResource;
  needed: RenderedResource;
}

function stringsIn(value: unknown): string[] {
  const found: string[] = [];
  mapLeaves(value, (leaf) => typeof leaf === "string" && found.push(leaf));
  return found;
}

/** The maps in a value that lie under a key which matches. */
function mapsUnder(value: unknown, key: RegExp): Record<string, unknown>[] {
  return Object.entries(typeof value === "object" && value !== null ? value : {}).flatMap(([name, member]) => [
    ...(key.test(name) ? [member].flat().filter(isRecord) : []),
    ...mapsUnder(member, key),
  ]);
}

const podOf = (manifest: Manifest): unknown => {
  const path = podTemplatePath(manifest);
  return path && getPath(manifest, path);
};

export const isCustom = ({ manifest }: RenderedResource): boolean =>
  manifest !== undefined && !kindFacts(manifest.apiVersion, manifest.kind);

export const isServer = ({ manifest }: RenderedResource): boolean =>
  manifest !== undefined && /^apps\/(Deployment|StatefulSet|DaemonSet)$/.test(groupKind(manifest));

/** Whether the API server calls a Service for this kind. */
export const isExtension = ({ manifest }: RenderedResource): boolean =>
  manifest !== undefined && /^(APIService|(Mutating|Validating)WebhookConfiguration)$/.test(manifest.kind);

/** `db-rw` may be made for `db-rw` or for `db`. */
const prefixesOf = (name: string): string[] =>
  name.split("-").map((_, end, parts) => parts.slice(0, end + 1).join("-"));

const HOST = /(?:\/|@)([a-z][a-z0-9-]*)|\b([a-z][a-z0-9-]*)(?=:\d|\.[a-z0-9-]+\.svc)/g;
const HOST_VARIABLE = /HOST|ADDR|SERVER|SERVICE|ENDPOINT/i;

/** The host names in a pod's variables and arguments. */
function hostsIn(pod: unknown): string[] {
  return [...listAt(pod, "spec", "initContainers"), ...listAt(pod, "spec", "containers")].flatMap((container) => {
    const variables = listAt(container, "env").filter(isRecord);
    const bare = variables
      .filter(({ name }) => HOST_VARIABLE.test(String(name)))
      .flatMap(({ value }) => stringsIn(value));
    const texts = stringsIn([
      variables.map(({ value }) => value),
      listAt(container, "command"),
      listAt(container, "args"),
    ]);
    return [
      ...bare.map((text) => text.split(/[.:]/)[0]!),
      ...texts.flatMap((text) => [...text.matchAll(HOST)].map(([, path, host]) => (path ?? host)!)),
    ];
  });
}

/** Finds the needs that `up` meets by deploying unrelated objects side by side. */
export class ImplicitNeeds {
  private readonly objects: RenderedResource[];
  private readonly byName: Map<string, RenderedResource[]>;
  private readonly servers: RenderedResource[];
  private readonly custom: RenderedResource[];
  /** The custom resources, by each text in their spec. */
  private readonly byText: Map<string, { resource: RenderedResource }[]>;

  constructor(private readonly resources: readonly RenderedResource[]) {
    this.objects = resources.filter(({ role }) => role === "object");
    this.byName = groupBy(this.objects, ({ manifest }) => manifest!.metadata.name);
    this.servers = this.objects.filter(isServer);
    this.custom = this.objects.filter(isCustom);
    this.byText = groupBy(
      this.custom.flatMap((resource) => stringsIn(resource.manifest!.spec).map((text) => ({ text, resource }))),
      ({ text }) => text,
    );
  }

  /** Each custom resource with the workloads that may write the status of its API group, or anything there. */
  operators(): Need[] {
    const grants = this.objects.flatMap(({ manifest }) => {
      if (!/^(Cluster)?RoleBinding$/.test(manifest!.kind)) return [];
      const { kind, name } = isRecord(manifest!.roleRef) ? manifest!.roleRef : ({} as Record<string, unknown>);
      const groups = this.named(String(name), String(kind))
        .flatMap((role) => listAt(role.manifest, "rules"))
        .filter((rule) => listAt(rule, "verbs").some((verb) => /^(update|patch|\*)$/.test(String(verb))))
        .flatMap((rule) => listAt(rule, "apiGroups"));
      const accounts = listAt(manifest, "subjects").map((subject) => getPath(subject, ["name"]));
      const holders = this.servers.filter((server) =>
        accounts.includes(getPath(podOf(server.manifest!), ["spec", "serviceAccountName"])),
      );
      return groups.flatMap((group) => holders.map((server) => ({ group, server })));
    });
    const byGroup = groupBy(grants, ({ group }) => group);
    return this.custom.flatMap((resource) => {
      const granted = byGroup.get(apiGroup(resource.manifest!.apiVersion))?.map(({ server }) => server);
      // Where no role tells, the operator is among the workloads that come with the CRD.
      const parent = resource.needs.find((need) => need.resource.manifest?.kind === "CustomResourceDefinition")
        ?.resource.parent;
      const servers =
        granted ??
        this.servers.filter((server) => parent !== undefined && server.parent === parent && resource.parent !== parent);
      return [...new Set(servers)].map((needed) => ({ resource, needed }));
    });
  }

  /** Each webhook and APIService with the workloads that serve it. */
  extensionServers(): Need[] {
    return this.objects.filter(isExtension).flatMap((resource) =>
      mapsUnder(resource.manifest, /^service$/)
        .flatMap(({ name }) => this.named(String(name), "Service"))
        .flatMap((service) => this.behind(service).map((needed) => ({ resource, needed }))),
    );
  }

  /** What resources name, and the custom resources for which an operator makes what they name. */
  others(): Need[] {
    const balancers = this.custom.filter(
      ({ manifest }) => /metallb|cilium/.test(manifest!.apiVersion) && /Pool/.test(manifest!.kind),
    );
    return this.resources.flatMap((resource) => {
      const manifests =
        resource.role === "object"
          ? [resource.manifest!]
          : (resource.hooks?.hooks.map(({ manifest }) => manifest) ?? []);
      const isBalanced = getPath(resource.manifest, ["spec", "type"]) === "LoadBalancer";
      const named = [
        ...manifests.flatMap((manifest) => this.namedBy(manifest, isCustom(resource))),
        ...(isBalanced ? balancers : []),
      ];
      const read = resource.needs.map((need) => need.resource);
      const callers = manifests.some(podOf) ? [...named, ...read].flatMap((service) => this.behind(service)) : [];
      return [...new Set([...named, ...callers])].flatMap((needed) =>
        needed === resource ? [] : { resource, needed },
      );
    });
  }

  private named(name: string, kind?: string): RenderedResource[] {
    return (this.byName.get(name) ?? []).filter(({ manifest }) => kind === undefined || manifest!.kind === kind);
  }

  /** The workloads that a Service selects. */
  private behind({ manifest }: RenderedResource): RenderedResource[] {
    const selector = manifest?.kind === "Service" ? getPath(manifest, ["spec", "selector"]) : undefined;
    if (!isRecord(selector) || Object.keys(selector).length === 0) return [];
    return this.servers.filter(
      (server) =>
        server.manifest!.metadata.namespace === manifest!.metadata.namespace &&
        Object.entries(selector).every(([key, value]) =>
          sameData(getPath(podOf(server.manifest!), ["metadata", "labels", key]), value),
        ),
    );
  }

  private namedBy(manifest: Manifest, custom: boolean): RenderedResource[] {
    const makersOf = (name: string): RenderedResource[] =>
      prefixesOf(name).flatMap((prefix) => this.named(prefix).filter(isCustom));
    const references = [
      ...findReferences(manifest, manifest).map(({ name, groupKind: type }) => ({ name, kind: type.split("/")[1] })),
      ...mapsUnder(custom ? manifest.spec : undefined, /ref(erence)?s?$/i).map(({ name, kind }) => ({
        name: String(name),
        kind: typeof kind === "string" ? kind : undefined,
      })),
    ];
    return [
      ...references.flatMap(({ name, kind }) => {
        const declared = this.named(name, kind);
        if (declared.length > 0) return declared;
        return [...makersOf(name), ...(this.byText.get(name) ?? []).map(({ resource }) => resource)];
      }),
      ...hostsIn(podOf(manifest)).flatMap((host) => {
        const services = this.named(host, "Service");
        return services.length > 0 ? services : makersOf(host);
      }),
    ];
  }
}
