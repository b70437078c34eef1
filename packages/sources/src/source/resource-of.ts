/* eslint-disable @typescript-eslint/no-explicit-any -- the fields of a custom resource are not known */
import type { ObjectResource, Output } from "@keelson/core";
import type * as kinds from "@keelson/kinds";

type AnyResource = ObjectResource & Record<"apiVersion" | "kind" | "metadata" | "spec" | "status", Output<any>>;

type Member<T, K> = K extends keyof T ? T[K] : undefined;

type InstanceAt<Group, Version, Kind> =
  Member<Member<Member<typeof kinds, Group>, Version>, Kind> extends { prototype: infer R } ? R : AnyResource;

/** The namespace of a built-in group's classes: `rbac` for `rbac.authorization.k8s.io`. */
type NamespaceOf<Group> = Group extends `${infer First}.${string}`
  ? Group extends `${string}.k8s.io`
    ? First
    : undefined
  : Group;

/** The class of a kind that is written as `v1/Service` or `apps/v1/Deployment`. */
export type ResourceOf<K extends string> = K extends `${infer Group}/${infer Version}/${infer Kind}`
  ? InstanceAt<NamespaceOf<Group>, Version, Kind>
  : K extends `v1/${infer Kind}`
    ? InstanceAt<"core", "v1", Kind>
    : AnyResource;
