import { kindFacts } from "@keelson/schema";

/** The name of the cluster that holds the inventory. */
export const HOME = "home";

export interface ObjectName {
  apiVersion: string;
  kind: string;
  namespace?: string | undefined;
  name: string;
}

/** Which object is meant. The API version says how to reach it, and is no part of who it is. */
export interface Identity extends ObjectName {
  cluster: string;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

/** `apps/Deployment`, or `/Service` in the core group. */
export function groupKindOf({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  return `${groupOf(apiVersion)}/${kind}`;
}

export function keyOf(identity: Identity): string {
  return `${identity.cluster}/${groupKindOf(identity)}/${identity.namespace ?? ""}/${identity.name}`;
}

/** `[namespace/]name`. */
export function idOf({ namespace, name }: { namespace?: string | undefined; name: string }): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function parseId(id: string): { namespace?: string; name: string } {
  const slash = id.indexOf("/");
  return slash < 0 ? { name: id } : { namespace: id.slice(0, slash), name: id.slice(slash + 1) };
}

/** `Deployment shop/web`. */
export function titleOf(object: Omit<ObjectName, "apiVersion">): string {
  return `${object.kind} ${idOf(object)}`;
}

/** `Deployment/shop/web`, as `--target` takes it. */
export function targetOf(object: Omit<ObjectName, "apiVersion">): string {
  return `${object.kind}/${idOf(object)}`;
}

export function isBuiltIn({ apiVersion, kind }: { apiVersion: string; kind: string }): boolean {
  return kindFacts(apiVersion, kind) !== undefined;
}

export const NAMESPACE = "/Namespace";
export const SECRET = "/Secret";
export const CLAIM = "/PersistentVolumeClaim";
export const JOB = "batch/Job";
export const CRD = "apiextensions.k8s.io/CustomResourceDefinition";

export function namespaceIdentity(cluster: string, name: string): Identity {
  return { cluster, apiVersion: "v1", kind: "Namespace", name };
}

/** The first few of a list, for a message. */
export function listSome(items: readonly string[], limit = 10): string {
  const rest = items.length > limit ? [`and ${items.length - limit} more`] : [];
  return [...items.slice(0, limit), ...rest].map((item) => `\n  ${item}`).join("");
}
