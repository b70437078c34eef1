import { hasType, type ComponentResourceOptions } from "@keelson/core";
import { ListedSource } from "../source/source";
import type { ConfigFileArgs, ConfigGroupArgs } from "./args";
import { expandFile, expandGroup } from "./expand";

export type { ConfigFileArgs, ConfigGroupArgs } from "./args";

/** The objects of a manifest file, which means what it means to kubectl. */
export class ConfigFile extends ListedSource {
  constructor(name: string, args?: ConfigFileArgs, opts?: ComponentResourceOptions) {
    super("kubernetes:yaml/v2:ConfigFile", name, args, opts, (loading) => expandFile(loading, "newer"));
  }

  static override isInstance(value: unknown): value is ConfigFile {
    return hasType(value, "kubernetes:yaml/v2:ConfigFile");
  }
}

/** The objects of any number of files, texts and plain objects. */
export class ConfigGroup extends ListedSource {
  constructor(name: string, args: ConfigGroupArgs, opts?: ComponentResourceOptions) {
    super("kubernetes:yaml/v2:ConfigGroup", name, args, opts, (loading) => expandGroup(loading, "newer"));
  }

  static override isInstance(value: unknown): value is ConfigGroup {
    return hasType(value, "kubernetes:yaml/v2:ConfigGroup");
  }
}
