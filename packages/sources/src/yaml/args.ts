/* eslint-disable @typescript-eslint/no-explicit-any -- Pulumi's signatures */
import type { Input, Inputs } from "@keelson/core";
import type { Transformation } from "../source/source";

/** What every source of objects accepts. */
export interface SourceArgs {
  /** The namespace for objects that name no namespace. @default the provider's, else the stack's */
  namespace?: Input<string | undefined>;
  /** A prefix for the children's logical names, to load the same objects twice. It changes no `metadata.name`. */
  resourcePrefix?: Input<string | undefined>;
  /** Doesn't wait for the objects to be ready. @default false */
  skipAwait?: Input<boolean | undefined>;
  /** Functions that change each raw object, or its options, in place. */
  transformations?: Transformation[];
}

/** Renders files and texts as templates before they are read. */
export interface TemplateArgs {
  /** The template language. @default none */
  template?: "jinja";
  /** The template's variables. */
  templateContext?: Input<Inputs>;
}

/** The arguments of `ConfigFile`. */
export interface ConfigFileArgs extends SourceArgs, TemplateArgs {
  /** A path, folder, glob or URL. @default the resource's name */
  file?: Input<string>;
}

/** The arguments of `ConfigGroup`. */
export interface ConfigGroupArgs extends SourceArgs, TemplateArgs {
  /** Paths, folders, globs and URLs. */
  files?: Input<Input<string>[] | string | undefined>;
  /** Manifests as text. */
  yaml?: Input<Input<string>[] | string | undefined>;
  /** Manifests as objects, which may hold Outputs. */
  objs?: any;
}

/** The arguments of `yaml.Absent`. */
export interface AbsentArgs extends ConfigGroupArgs {
  /** What happens to the objects' dependents. */
  propagationPolicy?: "Foreground" | "Background" | "Orphan" | undefined;
  /** @default each object's own */
  gracePeriodSeconds?: number | undefined;
  /** A path, folder, glob or URL. */
  file?: Input<string>;
}
