import * as v from "valibot";
import type { Entry, EntryWith } from "../../model/entry";
import { stringsSchema } from "../../model/schemas";

export const releaseNameSchema = v.object({ namespace: v.string(), release: v.string() });

/** Where a rendering is stored. A revision keeps this in place of the rendering. */
const storedRenderingSchema = v.object({
  ...releaseNameSchema.entries,
  /** The URN of the chart. */
  chart: v.string(),
  /** The names of the Secrets that hold the rendering, the head first. */
  secrets: stringsSchema,
  digest: v.string(),
  /** What the templates saw as `.Release.Revision`. */
  revision: v.number(),
  /** Changes whenever the chart's random values do. */
  rotation: v.optional(v.number()),
});

const dataSchema = v.object({
  ...storedRenderingSchema.entries,
  lastRevision: v.number(),
  /** Set until a run has succeeded in deploying the rendering. */
  unfinished: v.optional(v.boolean()),
  /** While the rendering is unfinished: the `rotation` of the last finished one. */
  finishedRotation: v.optional(v.number()),
});

export const releaseEntrySchema = v.object({ data: v.optional(dataSchema) });

export type ReleaseName = v.InferOutput<typeof releaseNameSchema>;
export type StoredRendering = v.InferOutput<typeof storedRenderingSchema>;
export type ReleaseData = v.InferOutput<typeof dataSchema>;
export type ReleaseEntry = EntryWith<typeof releaseEntrySchema>;

/** Returns undefined for another kind of entry, and until a run has stored the rendering. */
export const releaseData = (entry: Entry | undefined): ReleaseData | undefined =>
  entry?.tag === "release" ? (entry as ReleaseEntry).data : undefined;

export const isSameRelease = (a: ReleaseName | undefined, b: ReleaseName): boolean =>
  a?.namespace === b.namespace && a.release === b.release;

/** Whether an entry was declared by a chart. */
export const isFromChart = ({ urn }: Entry): boolean => /kubernetes:helm\.sh\/v\d:\w+\$/.test(urn);
