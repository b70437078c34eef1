import { readFile, rm } from "node:fs/promises";
import { type Cluster, type ConnectOptions, type KubeObject, connect } from "@keelson/cluster";
import { replaceFiles } from "@keelson/core";
import type { Problem } from "@keelson/readiness";
import type { PendingEvent } from "../model/events";

/** How a run reaches the outside, and what it can expect to see there. A rehearsal has a driver of its own. */
export interface Driver {
  connect(options: ConnectOptions): Promise<Cluster>;
  readFile(path: string): Promise<string>;
  writeFile(path: string, text: string, mode: number): Promise<void>;
  removeFile(path: string): Promise<void>;
  /** Whether an object's readiness can be seen. One whose readiness can't be seen counts as ready. */
  canJudge(object: KubeObject, options: { hasOwnTest: boolean }): boolean;
  /** The problems of an object that is not ready, with the severity that they have here. */
  weighProblems(problems: Problem[]): Problem[];
  /** Whether objects that the run doesn't change are waited for. */
  readonly awaitsUnchanged: boolean;
  /** Whether a run may succeed though these resources can never be planned. */
  mayLeavePending(pending: readonly PendingEvent[]): boolean;
  /** How large a stored document may be once it is unpacked, in a process that reads other people's state. @default any size */
  readonly mostStateBytes?: number;
}

/** The real clusters, and this machine's disk. */
export const liveDriver: Driver = {
  connect,
  readFile: (path) => readFile(path, "utf8"),
  writeFile: async (path, text, mode) => replaceFiles([{ path, text, mode }]),
  removeFile: (path) => rm(path, { force: true }),
  canJudge: () => true,
  weighProblems: (problems) => problems,
  awaitsUnchanged: true,
  mayLeavePending: () => false,
};
