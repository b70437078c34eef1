import type { Evaluated, Fields, asset } from "@keelson/core";
import type { Transformation } from "../source/source";

/** A file, as a path or an asset. */
export type FileSource = string | asset.Asset;

export interface Repository {
  repo?: string | undefined;
  username?: string | undefined;
  password?: string | undefined;
  caFile?: FileSource | undefined;
  certFile?: FileSource | undefined;
  keyFile?: FileSource | undefined;
}

/** Where a chart comes from. */
export interface ChartSource {
  chart: string;
  version?: string | undefined;
  devel?: boolean | undefined;
  repositoryOpts?: Repository | undefined;
  plainHttp?: boolean | undefined;
  verify?: boolean | undefined;
  keyring?: FileSource | undefined;
  dependencyUpdate?: boolean | undefined;
}

/** What the three Helm classes have in common, resolved. */
export interface ChartRequest extends ChartSource {
  name: string;
  namespace: string;
  values: Evaluated<Fields | undefined>;
  valueYamlFiles?: FileSource[] | undefined;
  apiVersions?: string[] | undefined;
  kubeVersion?: string | undefined;
  skipCrds?: boolean | undefined;
  skipHooks?: boolean | undefined;
  /** Deploys test hooks as ordinary objects. */
  includeTests?: boolean | undefined;
  /** Deploys the hooks other than tests as ordinary objects. */
  hooksAsObjects?: boolean | undefined;
  /** Every rendering is for an installation, as in `helm template`. */
  alwaysInstall?: boolean | undefined;
  reuseValues?: boolean | undefined;
  atomic?: boolean | undefined;
  /** Takes over what exists, whatever the run's options say. */
  adopt?: boolean | undefined;
  createNamespace?: boolean | undefined;
  postRenderer?: { command: string; args?: string[] | undefined } | undefined;
  transformations?: Transformation[] | undefined;
}
