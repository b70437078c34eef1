import type { KubeObject } from "@keelson/cluster";
import { getField, groupKind as toGroupKind } from "@keelson/core";
import { findReferences } from "@keelson/schema";
import type { ObjectName } from "../model/identity";

/** The kinds that a running pod doesn't miss, and that the next pod can't start without. */
export const POD_NEEDS = ["/ConfigMap", "/Secret", "/ServiceAccount"];

/** Whether a pod or a workload names an object of its own namespace, and not as an optional one. */
export function requires(user: KubeObject, needed: ObjectName): boolean {
  return findReferences(user, user).some(
    ({ groupKind, name, holder }) =>
      groupKind === toGroupKind(needed) && name === needed.name && getField(holder, "optional") !== true,
  );
}
