import * as v from "valibot";

const rolloutSchema = v.object({ digest: v.string(), annotation: v.optional(v.string()) });

/** The digest of the config that a workload's pods use, and the value of the annotation that stands for it. */
export type RecordedRollout = v.InferOutput<typeof rolloutSchema> | undefined;

export const configDigestFields = { rollout: v.optional(rolloutSchema) };
