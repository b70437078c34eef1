import { builtInKinds, isServed, type BuiltInKind } from "./catalogue/kinds";
import { didYouMean } from "./suggest";

/** kubectl's short names, which OpenAPI doesn't carry. */
const shortNames = new Map(
  Object.entries({
    CertificateSigningRequest: ["csr"],
    ComponentStatus: ["cs"],
    ConfigMap: ["cm"],
    CronJob: ["cj"],
    CustomResourceDefinition: ["crd", "crds"],
    DaemonSet: ["ds"],
    Deployment: ["deploy"],
    Endpoints: ["ep"],
    Event: ["ev"],
    HorizontalPodAutoscaler: ["hpa"],
    IPAddress: ["ip"],
    Ingress: ["ing"],
    LimitRange: ["limits"],
    Namespace: ["ns"],
    NetworkPolicy: ["netpol"],
    Node: ["no"],
    PersistentVolume: ["pv"],
    PersistentVolumeClaim: ["pvc"],
    Pod: ["po"],
    PodDisruptionBudget: ["pdb"],
    PodSecurityPolicy: ["psp"],
    PriorityClass: ["pc"],
    ReplicaSet: ["rs"],
    ReplicationController: ["rc"],
    ResourceQuota: ["quota"],
    Service: ["svc"],
    ServiceAccount: ["sa"],
    StatefulSet: ["sts"],
    StorageClass: ["sc"],
    VolumeAttributesClass: ["vac"],
  }),
);

/** Whether a word in lower case is kubectl's for a kind: `deployment`, `deployments`, `deploy` or `deployment.apps`. It loads no schema. */
export function namesKind(word: string, kind: string, group: string): boolean {
  const lower = kind.toLowerCase();
  const names = [lower, `${lower}s`, `${lower}es`, lower.replace(/y$/, "ies"), ...(shortNames.get(kind) ?? [])];
  return names.some((name) => word === name || word === `${name}.${group}`);
}

/** What a kind can be called by. */
export interface Named {
  apiVersion: string;
  group: string;
  kind: string;
  plural: string;
  shortNames?: readonly string[];
}

/** A kind's plural and its short names. */
export const aliasesOf = (kind: Named): string[] =>
  [kind.plural, ...(kind.shortNames ?? shortNames.get(kind.kind) ?? [])].filter(Boolean);

/** The kinds that a query can mean, in the order given, each with the field names that follow it. */
export function matchKinds<K extends Named>(query: string, kinds: readonly K[]): { kind: K; path: string[] }[] {
  const slash = query.lastIndexOf("/");
  const qualifier = slash < 0 ? undefined : query.slice(0, slash).replace(/^core(\/|$)/, "");
  // Indexes are dropped so that a path can be pasted from an error.
  const [name = "", ...rest] = query
    .slice(slash + 1)
    .replace(/\[[^\]]*\]/g, "")
    .split(".")
    .filter(Boolean);

  const matches = kinds.flatMap((kind) => {
    const names = [kind.kind.toLowerCase(), ...aliasesOf(kind)];
    if (!name || !names.includes(name.toLowerCase())) return [];
    const version = kind.apiVersion.split("/").at(-1)!;
    const qualifiers = [kind.apiVersion, kind.group, `${kind.group.split(".")[0]}/${version}`];
    if (qualifier !== undefined && !qualifiers.includes(qualifier)) return [];
    // kubectl's forms: deployments.apps, deployments.v1.apps.
    const suffix = [`${version}.${kind.group}`, kind.group].find((text) => `${rest.join(".")}.`.startsWith(`${text}.`));
    return [{ kind, path: rest.slice(suffix ? suffix.split(".").length : 0) }];
  });
  const shortest = Math.min(...matches.map(({ path }) => path.length));
  return matches.filter(({ path }) => path.length === shortest);
}

/** The built-in kind that a query means: the best API version served in `minor`, else the best there was. */
export function matchBuiltIn(query: string, minor: number): { kind: BuiltInKind; path: string[] } | undefined {
  const matches = matchKinds(query, builtInKinds());
  return matches.find(({ kind }) => isServed(kind, minor)) ?? matches[0];
}

/** Says that a query matches no kind, with the nearest one. */
export function noSuchKind(query: string, kinds: readonly Named[]): string {
  const name = query.slice(query.lastIndexOf("/") + 1).split(".")[0]!;
  const [namesake] = matchKinds(name, kinds);
  const hint = namesake
    ? ` Did you mean ${namesake.kind.apiVersion}/${namesake.kind.kind}?`
    : didYouMean(name, new Set(kinds.flatMap(({ kind, plural }) => [kind, plural])));
  return `There is no kind ${JSON.stringify(query.slice(0, query.lastIndexOf("/") + 1) + name)}.${hint}`;
}
