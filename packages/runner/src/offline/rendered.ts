import type { KubeObject } from "@keelson/cluster";

/** One file of a render. */
export interface RenderedFile {
  name: string;
  text: string;
  isSecret: boolean;
}

/** A Secret that has to reach the cluster in another way. */
export interface OmittedSecret {
  namespace?: string;
  name: string;
  keys: string[];
  title: string;
}

/** A program's manifests. There are none if it has errors. */
export interface Rendered {
  objects: KubeObject[];
  omitted: OmittedSecret[];
  /** With the option `out`: the files to write. */
  files: RenderedFile[];
  /** Set if the program may not have declared everything. */
  stillBusy: string | undefined;
}
