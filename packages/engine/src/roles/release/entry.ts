import type { ChartVersion } from "@keelson/core";
import type { Entry } from "../../model/entry";

/** The arguments of a chart's rendering, and of the retirement of Helm's records. */
export interface ReleaseName {
  namespace: string;
  release: string;
}

/** Where a rendering is stored. A revision keeps this in place of the rendering. */
export interface StoredRendering {
  /** The URN of its chart. */
  chart: string;
  /** The names of the Secrets that hold it, the head first. */
  secrets: string[];
  digest: string;
  /** What its templates saw as `.Release.Revision`. */
  revision: number;
  /** That of the rendering. */
  rotation?: number | undefined;
}

/** The `data` of a `release` entry. */
export interface ReleaseData extends ReleaseName, StoredRendering {
  lastRevision: number;
  /** No run has yet succeeded in deploying it. */
  unfinished?: boolean | undefined;
  /** While it is unfinished: the `rotation` of the last one that was not. */
  finishedRotation?: number | undefined;
}

/** The `data` of a `helm-records` entry. */
export interface HelmRecordsData extends ReleaseName {
  /** The names of the documents that hold copies of the records, and of all their Secrets. */
  copies: string[];
  secrets: string[];
}

/** Undefined for another kind of entry, and until the run has stored something. */
export const releaseData = (entry: Entry | undefined): ReleaseData | undefined =>
  entry?.tag === "release" ? (entry.data as ReleaseData | undefined) : undefined;

export const helmRecordsData = (entry: Entry | undefined): HelmRecordsData | undefined =>
  entry?.tag === "helm-records" ? (entry.data as HelmRecordsData | undefined) : undefined;

/** For an object of a chart's `crds/`: the chart that it was last taken from. */
export const bundlingChart = (entry: Entry | undefined): ChartVersion | undefined =>
  entry?.tag === "object" ? (entry.data as { crdsOf?: ChartVersion } | undefined)?.crdsOf : undefined;

export const isSameRelease = (a: ReleaseName | undefined, b: ReleaseName): boolean =>
  a?.namespace === b.namespace && a.release === b.release;

/** Whether an entry only says where something is stored, and stands for nothing in the cluster. */
export const isBookkeeping = ({ tag }: Entry): boolean => tag === "release" || tag === "helm-records";

/** Whether an entry was declared by a chart. */
export const isFromChart = ({ urn }: Entry): boolean => /kubernetes:helm\.sh\/v\d:\w+\$/.test(urn);
