import { LAST_APPLIED, SERVER_METADATA, isRecord, type Fields } from "@keelson/core";

/** Bookkeeping that controllers and tools keep in an object. Declaring it would mean fighting them. */
const bookkeeping = {
  annotations: [
    LAST_APPLIED,
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "keelson/owner",
  ],
  labels: ["keelson/stack"],
};

/** Removes what the server wrote, so that the output of `kubectl get -o yaml` reads like the file that made it. */
export function dropServerFields(object: Fields): void {
  const { metadata } = object;
  if (!isRecord(metadata)) return;
  const exported = Boolean(metadata.uid ?? metadata.resourceVersion);
  // A custom resource without a status subresource stores the status that it is given.
  const builtIn = /^([^.]*|(apiextensions|networking)\.k8s\.io\/.*)$/.test(String(object.apiVersion));
  if (exported || builtIn) delete object.status;
  for (const field of SERVER_METADATA) delete metadata[field];
  for (const [field, keys] of Object.entries(bookkeeping)) {
    const map = metadata[field];
    if (!isRecord(map) || !keys.some((key) => key in map)) continue;
    for (const key of keys) delete map[key];
    if (Object.keys(map).length === 0) delete metadata[field];
  }
}
