/**
 * The metadata that the server keeps for itself. It turns up in `kubectl get -o yaml` output, and in a copied
 * `metadata`.
 */
export const SERVER_METADATA = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "managedFields",
  "selfLink",
];

/** Where client-side `kubectl apply` keeps a copy of the whole object. */
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
