/** The group of an API version. The core group is the empty string. */
export function apiGroup(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

/** A kind without its version: `apps/Deployment`, or `/Pod` in the core group. */
export function groupKind({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  return `${apiGroup(apiVersion)}/${kind}`;
}
