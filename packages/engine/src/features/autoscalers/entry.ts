import * as v from "valibot";

export const autoscalerFields = {
  /** Set if an autoscaler had the object's `replicas` at the last write. */
  yielded: v.optional(v.boolean()),
};
