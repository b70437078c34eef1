import { apiGroup } from "@keelson/data";
import { ApiError, ConnectionError, GatewayError } from "./errors";
import { pathOfVersion } from "./paths";
import { NOT_THE_SERVER } from "./transport/answers";
import type { Transport } from "./transport/transport";
import type { ApiResource, Discovery } from "./types";

interface Facts {
  shortNames?: string[];
  verbs?: string[];
  subresources?: { subresource: string; responseKind?: { kind: string } }[];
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

/**
 * The kinds of each API version, preferred versions first. An entry is undefined where they must be asked for
 * separately.
 */
type Index = Map<string, ApiResource[] | "stale" | undefined>;

const AGGREGATED = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat("application/json")
  .join(",");
/** How long an API group that is down is retried, in milliseconds. It must not hold up a run for long. */
const GROUP_PATIENCE = 3_000;
const RELEASE = /\d+\.\d+\.\d+/;
const API_VERSION = /^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9][a-z0-9-]*$/;

/** Every API server serves its version and its index, so a 404 for either is a gateway's. */
const explainNotFound = async (error: Error): Promise<Error> =>
  error instanceof GatewayError
    ? error
    : new GatewayError(404, `Discovery was answered with 404: ${error.message}\n${NOT_THE_SERVER}`);

const hasKind =
  (...kinds: string[]) =>
  (body: unknown): boolean =>
    kinds.includes((body as Root | undefined)?.kind ?? "");

export class CachedDiscovery implements Discovery {
  private answers = new Map<string, Promise<unknown>>();
  private readonly confirmations = new Map<string, Promise<boolean>>();

  constructor(private readonly transport: Transport) {}

  async version(): Promise<string> {
    return RELEASE.exec(await this.gitVersion())?.[0] ?? "";
  }

  gitVersion(): Promise<string> {
    type Answer = { gitVersion: string };
    const isExpected = (body: unknown): boolean => RELEASE.test((body as Answer | undefined)?.gitVersion ?? "");
    const request = { method: "GET", path: "/version", isExpected, explainNotFound } as const;
    return this.once("/version", async () => (await this.transport.request<Answer>(request)).gitVersion);
  }

  /** Whether any version of a kind is served just now. Concurrent callers share one answer. */
  readonly isServed = ({ group, kind }: ApiResource): Promise<boolean> => {
    const key = `${group}/${kind}`;
    let confirmation = this.confirmations.get(key);
    if (!confirmation) {
      this.invalidate();
      confirmation = this.findAnyVersion(group, kind).then(Boolean);
      this.confirmations.set(key, confirmation);
      confirmation.finally(() => this.confirmations.delete(key)).catch(() => {});
    }
    return confirmation;
  };

  async find(apiVersion: string, kind: string): Promise<ApiResource | undefined> {
    const matches = (resource: ApiResource): boolean => resource.kind === kind;
    // The aggregated document lags behind a new CRD or a restart, so only the group itself can confirm an absence.
    return (await this.servedKinds(apiVersion)).find(matches) ?? (await this.askVersion(apiVersion)).find(matches);
  }

  async findAnyVersion(group: string, kind: string): Promise<ApiResource | undefined> {
    let failure: unknown;
    const search = async (versions: string[], ask: typeof this.servedKinds): Promise<ApiResource | undefined> => {
      for (const apiVersion of versions) {
        const kinds = await ask.call(this, apiVersion).catch((error: unknown) => void (failure ??= error));
        const resource = kinds?.find((candidate) => candidate.kind === kind);
        if (resource) return resource;
      }
      return undefined;
    };
    const known = [...(await this.index()).keys()].filter((apiVersion) => apiGroup(apiVersion) === group);
    let resource = await search(known, this.servedKinds);
    if (!resource && !failure && API_VERSION.test(`${group}/v1`)) {
      resource = await search(
        groupVersions((await this.ask<LegacyGroup>(`/apis/${group}`, "APIGroup")) ?? {}),
        this.askVersion,
      );
    }
    if (!resource && failure) throw failure;
    return resource;
  }

  async all(): Promise<{ resources: ApiResource[]; unreachable: string[] }> {
    const versions = [...(await this.index()).keys()];
    const kinds = await Promise.all(versions.map((apiVersion) => this.servedKinds(apiVersion).catch(() => undefined)));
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
      const isExpected = hasKind("APIGroupDiscoveryList", "APIGroupList", "APIVersions");
      const read = (path: string): Promise<Root> =>
        this.transport.request<Root>({
          method: "GET",
          path,
          headers: { accept: AGGREGATED },
          isExpected,
          explainNotFound,
        });
      const index: Index = new Map();
      for (const root of await Promise.all([read("/api"), read("/apis")])) {
        for (const version of root.versions ?? root.groups?.flatMap(groupVersions) ?? []) index.set(version, undefined);
        for (const { metadata, versions = [] } of root.items ?? []) {
          for (const { version, freshness, resources = [] } of versions) {
            const apiVersion = metadata?.name ? `${metadata.name}/${version}` : version;
            const kinds = resources.flatMap((entry) =>
              toApiResource(apiVersion, entry.responseKind?.kind, entry.resource, entry.scope === "Namespaced", entry),
            );
            index.set(apiVersion, freshness === "Stale" ? "stale" : kinds);
          }
        }
      }
      return index;
    });
  }

  private async servedKinds(apiVersion: string): Promise<ApiResource[]> {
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
    const list = await this.ask<{ resources?: Entry[] }>(pathOfVersion(apiVersion), "APIResourceList");
    return (list?.resources ?? []).flatMap((entry) =>
      toApiResource(apiVersion, entry.kind, entry.name, entry.namespaced, entry),
    );
  }

  /** Fetches a discovery document. Returns undefined if the server has no such group or version. */
  private ask<T>(path: string, kind: string): Promise<T | undefined> {
    return this.once(path, async () => {
      const send = (): Promise<T> =>
        this.transport.request<T>({
          method: "GET",
          path,
          retryUntil: Date.now() + GROUP_PATIENCE,
          stallTimeout: 10_000,
          isExpected: hasKind(kind),
          explainNotFound: (error) => this.confirmAbsence(path, error),
        });
      try {
        return await send().catch(async (error: unknown) => {
          if (!(error instanceof ConnectionError) || !/^ECONN/.test(error.code)) throw error;
          // The whole server may be down, and not just the group. A restart is worth waiting for.
          await this.transport.request({ method: "GET", path: "/version" });
          return send();
        });
      } catch (error) {
        if (error instanceof ApiError && error.status === 404) return undefined;
        throw error;
      }
    });
  }

  /**
   * Confirms a 404 against the index. The server's 404 for an unserved group or version is plain text, like a
   * gateway's.
   */
  private async confirmAbsence(path: string, error: Error): Promise<Error> {
    const isListed = async (): Promise<boolean> =>
      [...(await this.index()).keys()].some((apiVersion) => `${pathOfVersion(apiVersion)}/`.startsWith(`${path}/`));
    if (await isListed()) this.answers.delete("index");
    if (!(await isListed())) return new ApiError(404, "NotFound", error.message);
    return explainNotFound(error);
  }
}

function groupVersions({ versions = [], preferredVersion }: LegacyGroup): string[] {
  return [...new Set([preferredVersion ?? [], versions].flat().map(({ groupVersion }) => groupVersion))];
}

/** Converts a discovery entry. Returns an empty list for a subresource. */
function toApiResource(
  apiVersion: string,
  kind: string | undefined,
  plural: string,
  namespaced: boolean,
  facts: Facts,
): ApiResource[] {
  if (!kind || plural.includes("/")) return [];
  const [shortNames, verbs] = [facts.shortNames ?? [], facts.verbs ?? []];
  const subresources = facts.subresources?.map((one) => ({
    name: one.subresource,
    kind: one.responseKind?.kind ?? "",
  }));
  const resource = { apiVersion, group: apiGroup(apiVersion), kind, plural, shortNames, namespaced, verbs };
  return [subresources ? { ...resource, subresources } : resource];
}
