import { type Generator, anyMap } from "@keelson/core";
import * as v from "valibot";
import { fieldsSchema } from "../../model/schemas";

export const generatedValueFields = {
  /** For a generated Secret: how each of its values is made. */
  generated: v.optional(anyMap<Record<string, Generator>>()),
  /** The Secret's rotation annotation as it was last written, in case someone removes that. */
  rotations: v.optional(v.string()),
  /** The Secret's values in base64, while it is being replaced. A crash between deletion and creation must not lose them. */
  replacedValues: v.optional(fieldsSchema),
};
