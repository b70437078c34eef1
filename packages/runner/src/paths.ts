import path from "node:path";
import { FLAGS, type Flag } from "./flags";
import type { RequestOptions } from "./request";

/** A kubeconfig may also be given as its text, or from the home folder. */
const NOT_RELATIVE: Record<string, RegExp> = { kubeconfig: /\n|^\s*\{|^\w+: |^~[/\\]/, fromPulumi: /^none$/ };

/** For a run in another folder than `base`: makes the paths among its options, and those in `KUBECONFIG`, absolute. */
export function resolvePaths<T extends RequestOptions>(options: T, base: string): T {
  const resolve = (name: string, value: string): string =>
    value && !NOT_RELATIVE[name]?.test(value) ? path.resolve(base, value) : value;
  const { KUBECONFIG } = process.env;
  if (KUBECONFIG)
    process.env.KUBECONFIG = KUBECONFIG.split(path.delimiter)
      .map((one) => resolve("kubeconfig", one))
      .join(path.delimiter);
  const flags: Record<string, Flag> = FLAGS;
  return Object.fromEntries(
    Object.entries(options).map(([name, value]) => [
      name,
      flags[name]?.isPath && typeof value === "string" ? resolve(name, value) : value,
    ]),
  ) as T;
}
