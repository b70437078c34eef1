import { groupKind as toGroupKind } from "@keelson/core";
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

export function identityKey(identity: Identity): string {
  return `${identity.cluster}/${toGroupKind(identity)}/${identity.namespace ?? ""}/${identity.name}`;
}

/** `[namespace/]name`. */
export function formatId({ namespace, name }: { namespace?: string | undefined; name: string }): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function parseId(id: string): { namespace?: string; name: string } {
  const slash = id.indexOf("/");
  return slash < 0 ? { name: id } : { namespace: id.slice(0, slash), name: id.slice(slash + 1) };
}

/** `Deployment shop/web`. */
export function formatTitle(object: Omit<ObjectName, "apiVersion">): string {
  return `${object.kind} ${formatId(object)}`;
}

/** `Deployment/shop/web`, as `--target` takes it. */
export function formatTarget(object: Omit<ObjectName, "apiVersion">): string {
  return `${object.kind}/${formatId(object)}`;
}

const SYSTEM_NAMESPACES = ["default", "kube-system", "kube-public", "kube-node-lease"];

/** Whether an object is a namespace that the cluster or the stack's own state needs. */
export function isPermanent(identity: Identity, { stateNamespace }: { stateNamespace: string }): boolean {
  if (toGroupKind(identity) !== NAMESPACE) return false;
  return SYSTEM_NAMESPACES.includes(identity.name) || (identity.cluster === HOME && identity.name === stateNamespace);
}

/** Whether a controller makes an object of this name in every namespace. */
export function isInEveryNamespace({ kind, name }: { kind: string; name: string }): boolean {
  return ["ServiceAccount/default", "ConfigMap/kube-root-ca.crt"].includes(`${kind}/${name}`);
}

export function isBuiltIn({ apiVersion, kind }: { apiVersion: string; kind: string }): boolean {
  return kindFacts(apiVersion, kind) !== undefined;
}

export const NAMESPACE = "/Namespace";
export const SECRET = "/Secret";
export const PVC = "/PersistentVolumeClaim";
export const PV = "/PersistentVolume";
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

/** The first few of some names, on one line. A chart may stand for hundreds. */
export function nameSome(names: readonly string[], limit = 3): string {
  return names.length > limit + 1
    ? `${names.slice(0, limit).join(", ")} and ${names.length - limit} more`
    : names.join(", ");
}
