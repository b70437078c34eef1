import { createRequire } from "node:module";
import { KeelsonError } from "./errors";

// Without its engine, Pulumi's SDK accepts a resource and drops it. It has no way to ask whether that has happened, so
// two traces are checked: its chain of pending calls, and the check for leaks that its first resource installs.

interface Settings {
  rpcDone?: unknown;
  options?: { monitorAddr?: string };
}

const settings = (): Settings | undefined =>
  (globalThis as { globalStore?: { settings?: Settings } }).globalStore?.settings;

const hasDeclared = (): boolean =>
  process.listeners("exit").some((listener) => /leakedPromises/.test(String(listener)));

/** The packages that have loaded Pulumi's SDK. */
function dependents(): string[] {
  const packageName = (file: string): string | undefined =>
    /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file.replaceAll("\\", "/"))?.[1];
  const names = Object.values(createRequire(__filename).cache).flatMap((module) =>
    module?.children.some(({ filename }) => packageName(filename ?? "") === "@pulumi/pulumi")
      ? (packageName(module.filename) ?? [])
      : [],
  );
  return [...new Set(names)].filter((name) => name !== "@pulumi/pulumi").sort();
}

/**
 * Returns the check that a program has declared nothing through the real Pulumi.
 * @param since `now` for a program that shares its process with others
 */
export function watchRealPulumi(since: "start" | "now"): () => void {
  const before = since === "now" ? settings()?.rpcDone : undefined;
  return () => {
    const now = settings();
    if (!now || now.options?.monitorAddr || now.rpcDone === before || !hasDeclared()) return;
    const users = dependents();
    throw new KeelsonError(
      `The program declares resources through @pulumi/pulumi${users.length > 0 ? ` (used by ${users.join(", ")})` : ""}, ` +
        'and Keelson would not deploy them. Nothing was changed. Import them from "keelson" instead, in libraries too.',
    );
  };
}
