import { unsupported } from "./errors";

/** A placeholder for a Pulumi namespace. Using it names the feature instead of failing on `undefined`. */
function lacking(namespace: string, remedy: string): Record<string, never> {
  return new Proxy(
    {},
    {
      has: (_target, key) => typeof key === "string" && /^[A-Z]/.test(key),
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

function lackingClass(name: string, remedy: string): new (...args: unknown[]) => never {
  return class {
    constructor() {
      throw unsupported(name, remedy);
    }
  } as new () => never;
}

const INSTEAD_OF_HOOKS = "Order work with dependsOn, or act on the events of the Stack class.";

/** Not supported: order work with `dependsOn`, or act on the events of the `Stack` class. */
export const ResourceHook = lackingClass("ResourceHook", INSTEAD_OF_HOOKS);

/** Not supported: act on the events of the `Stack` class. */
export const ErrorHook = lackingClass("ErrorHook", INSTEAD_OF_HOOKS);

/** Not supported: keep a value with a `GeneratedSecret`, or a ConfigMap with `ignoreChanges`. */
export const Stash = lackingClass(
  "Stash",
  "Keep a value with a GeneratedSecret, or in a ConfigMap with ignoreChanges.",
);
