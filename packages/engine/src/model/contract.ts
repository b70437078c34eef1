import * as v from "valibot";
import { fieldsSchema, stringsSchema } from "./schemas";

const readSchema = v.object({
  /** The cluster of the source's state, as the reader knows it. */
  cluster: v.string(),
  /** `<state namespace>/<name>/<stack>`. */
  source: v.string(),
  /** By name: the digest of the value that was read, or null for an output that the source lacked. */
  outputs: v.custom<Record<string, string | null>>((value) => v.is(fieldsSchema, value)),
  /** Set if the reader takes all the outputs as one map. */
  all: v.optional(v.boolean()),
});

export const contractSchema = v.object({
  reads: v.array(readSchema),
  /** The keys of the objects that the stack's own objects name, and that it doesn't declare. */
  uses: stringsSchema,
});

/** The outputs that a stack reads of one other. */
export type OutputRead = v.InferOutput<typeof readSchema>;

/** What a stack relies on other stacks for. */
export type Contract = v.InferOutput<typeof contractSchema>;

export const NO_CONTRACT: Contract = { reads: [], uses: [] };

/** The keys that a reference may mean. A reference doesn't say whether its kind has namespaces. */
export const keysMeantBy = (use: string): string[] => [use, use.replace(/^([^/]*\/[^/]*\/[^/]*\/)[^/]*/, "$1")];
