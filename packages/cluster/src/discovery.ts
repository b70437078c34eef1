import { ApiError, ConnectionError } from "./errors";
import { pathOfVersion } from "./paths";
import type { Transport } from "./transport/transport";
import type { ApiResource, Discovery } from "./types";

interface Facts {
  shortNames?: string[];
  verbs?: string[];
}

interface AggregatedVersion {
  version: string;
  freshness?: string;
  resources?: (Facts & { resource: string; scope: string; responseKind?: { kind: string } })[];
}

interface LegacyGroup {
  versions?: { groupVersion: string }[];
  preferredVersion?: { groupVersion: string };
}

/** What `/api` and `/apis` answer: `items` if the server aggregates, else `versions` or `groups`. */
interface Root {
  kind?: string;
  items?: { metadata?: { name?: string }; versions?: AggregatedVersion[] }[];
  versions?: string[];
  groups?: LegacyGroup[];
}

/** By API version, preferred first: its kinds, or undefined where they must be asked for separately. */
type Index = Map<string, ApiResource[] | "stale" | undefined>;

const AGGREGATED = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat("application/json")
  .join(",");
/** One group that is down must not hold up a run for long. */
const GROUP_PATIENCE = 3_000;
const API_VERSION = /^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9][a-z0-9-]*$/;

const groupOf = (apiVersion: string): string => apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));

export class CachedDiscovery implements Discovery {
  private answers = new Map<string, Promise<unknown>>();

  constructor(
    private readonly transport: Transport,
    private readonly server: string,
  ) {}

  version(): Promise<string> {
    return this.once("/version", async () => {
      const { gitVersion } = await this.transport.request<{ gitVersion?: string }>({ method: "GET", path: "/version" });
      return /\d+\.\d+\.\d+/.exec(gitVersion ?? "")?.[0] ?? this.notKubernetes();
    });
  }

  async find(apiVersion: string, kind: string): Promise<ApiResource | undefined> {
    const matches = (resource: ApiResource): boolean => resource.kind === kind;
    // The aggregated document lags behind a new CRD or a restart, so only the group itself can confirm an absence.
    return (await this.kindsOf(apiVersion)).find(matches) ?? (await this.askVersion(apiVersion)).find(matches);
  }

  async findAnyVersion(group: string, kind: string): Promise<ApiResource | undefined> {
    let failure: unknown;
    const search = async (versions: string[], ask: typeof this.kindsOf): Promise<ApiResource | undefined> => {
      for (const apiVersion of versions) {
        const kinds = await ask.call(this, apiVersion).catch((error: unknown) => void (failure ??= error));
        const resource = kinds?.find((candidate) => candidate.kind === kind);
        if (resource) return resource;
      }
      return undefined;
    };
    const known = [...(await this.index()).keys()].filter((apiVersion) => groupOf(apiVersion) === group);
    let resource = await search(known, this.kindsOf);
    if (!resource && !failure && API_VERSION.test(`${group}/v1`)) {
      resource = await search(versionsOf((await this.ask<LegacyGroup>(`/apis/${group}`)) ?? {}), this.askVersion);
    }
    if (!resource && failure) throw failure;
    return resource;
  }

  async all(): Promise<{ resources: ApiResource[]; unreachable: string[] }> {
    const versions = [...(await this.index()).keys()];
    const kinds = await Promise.all(versions.map((apiVersion) => this.kindsOf(apiVersion).catch(() => undefined)));
    return { resources: kinds.flatMap((list) => list ?? []), unreachable: versions.filter((_, i) => !kinds[i]) };
  }

  invalidate(): void {
    this.answers = new Map([...this.answers].filter(([key]) => key === "/version"));
  }

  /** Shares an answer between callers. A failure is not kept. */
  private once<T>(key: string, obtain: () => Promise<T>): Promise<T> {
    const { answers } = this;
    if (!answers.has(key)) {
      const answer = obtain();
      answers.set(key, answer);
      answer.catch(() => answers.delete(key));
    }
    return answers.get(key) as Promise<T>;
  }

  private index(): Promise<Index> {
    return this.once("index", async () => {
      const read = (path: string): Promise<Root> =>
        this.transport.request<Root>({ method: "GET", path, headers: { accept: AGGREGATED } });
      const index: Index = new Map();
      for (const root of await Promise.all([read("/api"), read("/apis")])) {
        if (!root?.kind) this.notKubernetes();
        for (const version of root.versions ?? root.groups?.flatMap(versionsOf) ?? []) index.set(version, undefined);
        for (const { metadata, versions = [] } of root.items ?? []) {
          for (const { version, freshness, resources = [] } of versions) {
            const apiVersion = metadata?.name ? `${metadata.name}/${version}` : version;
            const kinds = resources.flatMap((entry) =>
              resourceOf(apiVersion, entry.responseKind?.kind, entry.resource, entry.scope === "Namespaced", entry),
            );
            index.set(apiVersion, freshness === "Stale" ? "stale" : kinds);
          }
        }
      }
      return index;
    });
  }

  private async kindsOf(apiVersion: string): Promise<ApiResource[]> {
    const known = (await this.index()).get(apiVersion);
    if (known !== "stale") return known ?? this.askVersion(apiVersion);
    const service = apiVersion.split("/").reverse().join(".");
    throw new ApiError(
      503,
      "ServiceUnavailable",
      `The API ${apiVersion} can't be reached. Check the APIService ${service}.`,
    );
  }

  private async askVersion(apiVersion: string): Promise<ApiResource[]> {
    if (!API_VERSION.test(apiVersion)) return [];
    type Entry = Facts & { name: string; kind: string; namespaced: boolean };
    const list = await this.ask<{ resources?: Entry[] }>(pathOfVersion(apiVersion));
    return (list?.resources ?? []).flatMap((entry) =>
      resourceOf(apiVersion, entry.kind, entry.name, entry.namespaced, entry),
    );
  }

  /** Undefined if the server has no such group or version. */
  private ask<T>(path: string): Promise<T | undefined> {
    return this.once(path, async () => {
      const send = (): Promise<T> =>
        this.transport.request<T>({
          method: "GET",
          path,
          retryUntil: Date.now() + GROUP_PATIENCE,
          stallTimeout: 10_000,
        });
      try {
        const answer = await send().catch(async (error: unknown) => {
          if (!(error instanceof ConnectionError) || !/^ECONN/.test(error.code)) throw error;
          // It is not the group that is down but the server, and a restart is worth waiting for.
          await this.transport.request({ method: "GET", path: "/version" });
          return send();
        });
        return typeof answer === "object" ? answer : this.notKubernetes();
      } catch (error) {
        if (error instanceof ApiError && error.status === 404) return undefined;
        throw error;
      }
    });
  }

  private notKubernetes(): never {
    throw new ConnectionError(`${this.server} does not answer like a Kubernetes API server. Check the kubeconfig.`);
  }
}

function versionsOf({ versions = [], preferredVersion }: LegacyGroup): string[] {
  return [...new Set([preferredVersion ?? [], versions].flat().map(({ groupVersion }) => groupVersion))];
}

/** Empty for a subresource. */
function resourceOf(
  apiVersion: string,
  kind: string | undefined,
  plural: string,
  namespaced: boolean,
  facts: Facts,
): ApiResource[] {
  if (!kind || plural.includes("/")) return [];
  const [shortNames, verbs] = [facts.shortNames ?? [], facts.verbs ?? []];
  return [{ apiVersion, group: groupOf(apiVersion), kind, plural, shortNames, namespaced, verbs }];
}
