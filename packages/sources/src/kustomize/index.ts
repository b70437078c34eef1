import { hasType, type ComponentResourceOptions } from "@keelson/core";
import { KeyedSource } from "../source/source";
import { expandDirectory, type DirectoryArgs } from "./expand";

export type { DirectoryArgs } from "./expand";
export * as v2 from "./v2";

/** The objects that `kustomize build` makes of a folder. */
export class Directory extends KeyedSource {
  constructor(name: string, args: DirectoryArgs, opts?: ComponentResourceOptions) {
    super("kubernetes:kustomize:Directory", name, args, opts, (loading) => expandDirectory(loading, "older"));
  }

  static override isInstance(value: unknown): value is Directory {
    return hasType(value, "kubernetes:kustomize:Directory");
  }
}
