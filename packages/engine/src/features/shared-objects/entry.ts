import * as v from "valibot";

export const sharedObjectFields = {
  /** Set if other stacks may need the object too. */
  shared: v.optional(v.boolean()),
};
