import { unsupported } from "./errors";

/** Stands in for a Pulumi namespace, so that using it names the feature instead of failing on `undefined`. */
function lacking(namespace: string, remedy: string): Record<string, never> {
  return new Proxy(
    {},
    {
      get(_target, key) {
        if (typeof key === "symbol" || !/^[A-Z]/.test(key)) return undefined;
        throw unsupported(`${namespace}.${key}`, remedy);
      },
    },
  );
}

/** Not supported: Keelson manages Kubernetes objects only. */
export const dynamic = lacking("dynamic", "It manages Kubernetes objects only: use a Job or a custom resource.");

/** Not supported: embed Keelson with the `Stack` class. */
export const automation = lacking("automation", "Embed Keelson with the Stack class.");
