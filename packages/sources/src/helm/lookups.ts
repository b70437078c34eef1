import { createHash } from "node:crypto";
import {
  type ClusterFacts,
  type Fields,
  type LiveObject,
  type ObjectQuery,
  getField,
  isRecord,
  mapFields,
  sameData,
  stringifyJson,
} from "@keelson/core";
import type { ManifestObject } from "../reader/manifests";
import { makeDecoy } from "../source/secrets";
import type { Rendered } from "./output";

/** One `lookup` of a rendering, and what it found. */
export interface Lookup {
  query: ObjectQuery;
  /** A digest of the objects that were not the release's. */
  others: string;
  /** The names of the objects that were the release's. */
  own: string[];
}

const queryKey = ({ apiVersion, kind, namespace = "", name = "" }: ObjectQuery): string =>
  [apiVersion, kind, namespace, name].join(" ");

/** Whether the live value has all that is declared. The server drops what is empty. */
function holdsDeclared(declared: unknown, live: unknown): boolean {
  if (typeof declared !== "object" || declared === null)
    return String(declared || "") === String(live || "") || declared == null;
  if (Array.isArray(declared) && declared.length !== (Array.isArray(live) ? live.length : 0)) return false;
  return Object.entries(declared).every(([key, part]) => holdsDeclared(part, getField(live, key)));
}

function secretData({ data, stringData }: Fields): Fields {
  const text = mapFields(isRecord(stringData) ? stringData : {}, (value) => Buffer.from(String(value ?? "")));
  const bytes = mapFields(isRecord(data) ? data : {}, (value) => Buffer.from(String(value ?? ""), "base64"));
  return mapFields({ ...bytes, ...text }, (value) => (value as Buffer).toString("base64"));
}

/** A Secret with other values, which show what a chart derives from the real ones. */
export function withDecoyData(live: LiveObject): LiveObject {
  if (!isRecord(live.data)) return live;
  return { ...live, data: mapFields(live.data, (value) => btoa(String(makeDecoy(atob(String(value)))))) };
}

function isAsDeployed(live: LiveObject, declared: ManifestObject): boolean {
  if (live.kind === "Secret") return sameData(secretData(declared), secretData(live));
  const { status: _, metadata, ...rest } = declared;
  return holdsDeclared({ ...rest, metadata: { annotations: metadata.annotations } }, live);
}

/**
 * What a chart reads from the cluster. A release changes its own objects by being deployed, and that is no reason to
 * render it anew: they count only once someone else has changed them.
 */
export class Lookups {
  private readonly answers = new Map<string, Promise<LiveObject[]>>();

  constructor(
    private readonly cluster: ClusterFacts,
    private readonly release: { name: string; namespace: string },
  ) {}

  /** The Secrets that have been read. */
  async secrets(): Promise<LiveObject[]> {
    return (await Promise.all(this.answers.values())).flat().filter(({ kind }) => kind === "Secret");
  }

  /** Sums up what these queries found, for a rendering that gave these objects. */
  record(asked: readonly [ObjectQuery, LiveObject[]][], objects: readonly Rendered[]): Lookup[] {
    return [...new Map(asked.map((pair) => [queryKey(pair[0]), pair])).values()].map(([query, found]) => ({
      query,
      others: this.digestOthers(found, objects),
      own: found.filter((live) => this.declared(live, objects)).map(({ metadata }) => metadata.name),
    }));
  }

  /** Whether an earlier rendering's lookups would find the same again. */
  async areUnchanged(earlier: readonly Lookup[], objects: readonly Rendered[]): Promise<boolean> {
    const verdicts = earlier.map(async ({ query, others }) => {
      const found = await this.read(query);
      const isIntact = (live: LiveObject): boolean => {
        const declared = this.declared(live, objects);
        return !declared || isAsDeployed(live, declared);
      };
      return others === this.digestOthers(found, objects) && found.every(isIntact);
    });
    return (await Promise.all(verdicts)).every(Boolean);
  }

  /**
   * Answers a lookup. The release's objects look as if Helm had made them, since some charts test for that.
   * @param earlier the lookups of a rendering that is being repeated, which doesn't see what it has created since
   */
  async answer(query: ObjectQuery, deployed: readonly Rendered[], earlier?: readonly Lookup[]): Promise<LiveObject[]> {
    const seen = earlier && (earlier.find((one) => queryKey(one.query) === queryKey(query))?.own ?? []);
    return (await this.read(query)).flatMap((live) => {
      const declared = this.declared(live, deployed);
      if (!declared) return [live];
      return seen && !seen.includes(live.metadata.name) && isAsDeployed(live, declared) ? [] : [this.asHelms(live)];
    });
  }

  private read(query: ObjectQuery): Promise<LiveObject[]> {
    const answer = this.answers.get(queryKey(query)) ?? this.cluster.read(query);
    this.answers.set(queryKey(query), answer);
    return answer;
  }

  /** The declaration of a live object among the release's objects. */
  declared({ kind, metadata }: LiveObject, objects: readonly Rendered[]): ManifestObject | undefined {
    return objects.find(
      ({ object }) =>
        object.kind === kind &&
        object.metadata.name === metadata.name &&
        [undefined, object.metadata.namespace ?? this.release.namespace].includes(metadata.namespace),
    )?.object;
  }

  private digestOthers(found: readonly LiveObject[], objects: readonly Rendered[]): string {
    const others = found
      .filter((live) => !this.declared(live, objects))
      .map((live) => ({ ...live, metadata: { ...live.metadata, managedFields: null, resourceVersion: null } }));
    return createHash("sha256").update(stringifyJson(others)).digest("base64url");
  }

  private asHelms(live: LiveObject): LiveObject {
    const { name, namespace } = this.release;
    const labels = { ...live.metadata.labels, "app.kubernetes.io/managed-by": "Helm" };
    const own = { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace };
    return { ...live, metadata: { ...live.metadata, labels, annotations: { ...own, ...live.metadata.annotations } } };
  }
}
