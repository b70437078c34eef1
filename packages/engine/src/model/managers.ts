/** Tools that people run by hand. A declared field that one of them changed is drift, not a conflict. */
export function isHandTool(manager: string): boolean {
  return /^(kubectl|helm$|before-first-apply$)/.test(manager);
}

/** What people edit objects with: kubectl, and the terminals and dashboards over it. */
export const isEditor = (manager: string): boolean =>
  /^(kubectl|k9s|oc$|headlamp|dashboard|(open|free)?lens|node-fetch$|Mozilla$|GoogleCloudConsole$)/i.test(manager);

export const isArgoCd = (manager: string): boolean => /^argocd(-|$)/.test(manager);

export const isGitOps = (manager: string): boolean =>
  isArgoCd(manager) || manager === "kustomize-controller" || manager === "helm-controller";

/** A restore is on record for the whole object, with what the server and controllers had put there. */
export const isRestore = (manager: string): boolean => /^velero(-|$)/.test(manager);

/** The managers that give up declared fields only to an adoption. */
export const isRival = (manager: string): boolean => isGitOps(manager) || isRestore(manager);

/** The tools whose fields an adoption takes over. A patch's manager is not among them. */
export function isPredecessor(manager: string): boolean {
  return isHandTool(manager) || /^(pulumi-kubernetes|pulumi-resource-kubernetes|keelson\/)/.test(manager);
}
