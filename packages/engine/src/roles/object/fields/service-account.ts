import type { FieldSet, KubeObject } from "@keelson/cluster";
import { getPath } from "@keelson/core";
import { podTemplatePath } from "@keelson/schema";
import { holds, toFieldSet, union } from "../../../manifests/field-sets";

const FIELDS = ["serviceAccountName", "serviceAccount"];

/**
 * The server copies a pod's `serviceAccountName` to the deprecated `serviceAccount` and back, and nobody owns the copy.
 * An apply that drops one of them therefore keeps the account. Returns the fields that must be removed along with it.
 * @param isOurs tells the managers whose fields the apply may remove
 * @param ownsObject whether an account that no manager has on record is the stack's to remove too
 */
export function staleAccountFields(
  live: KubeObject,
  body: KubeObject,
  isOurs: (manager: string) => boolean,
  { ownsObject }: { ownsObject: boolean },
): FieldSet | undefined {
  const template = podTemplatePath(live);
  if (!template) return undefined;
  const paths = FIELDS.map((field) => [...template, "spec", field]);
  const [[name, copy], current] = [paths.map((path) => getPath(body, path)), getPath(live, paths[0]!)];
  if (name || !current || copy === current) return undefined;
  const holders = (live.metadata.managedFields ?? []).filter(({ fieldsV1 }) =>
    paths.some((path) => holds(fieldsV1, live, path) === "itself"),
  );
  // Admission gives every Pod an account.
  const isDropped =
    holders.length > 0 ? holders.every(({ manager }) => isOurs(manager)) : ownsObject && template.length > 0;
  return isDropped ? union(paths.map((path) => toFieldSet(path))) : undefined;
}
