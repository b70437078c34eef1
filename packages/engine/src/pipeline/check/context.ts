import type { ApiResource, KubeObject, Selection } from "@keelson/cluster";
import type { Identity, ObjectName } from "../../model/identity";
import type { Owner } from "../../model/owner";
import type { RunOptions } from "../../model/settings";

/** What a check may ask of one cluster. Each question is put to the server once. */
export interface ClusterReader {
  readonly id: string;
  read(object: ObjectName): Promise<KubeObject | undefined>;
  /** @param patience how long a failing server is tried again, in milliseconds */
  list(selection: Selection, options?: { metadataOnly?: boolean; patience?: number }): Promise<KubeObject[]>;
  /** The kinds that it serves, and the API versions that don't answer. */
  resources(): Promise<{ resources: ApiResource[]; unreachable: string[] }>;
}

/** All that a check knows beside the plan. */
export interface CheckContext {
  readonly owner: Pick<Owner, "id" | "labels">;
  readonly options: Pick<RunOptions, "allowDataLoss" | "maxDeletes">;
  /** Whether another stack of the same run deletes an object first. */
  isDeletedFirst?(object: KubeObject): boolean;
  reader(connectionKey: string): ClusterReader;
  /**
   * Reads one of the stack's own objects, and gives a reader of its cluster. Resolves to undefined if the object is
   * gone or out of reach.
   */
  readOwn(identity: Identity): Promise<{ live: KubeObject; reader: ClusterReader } | undefined>;
}
