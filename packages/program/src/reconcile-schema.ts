import * as v from "valibot";

const name = (pattern: RegExp, expected: string) =>
  v.message(v.pipe(v.union([v.string(), v.number()]), v.transform(String), v.regex(pattern)), expected);

/** The name of a shard. It becomes a label's value, and part of objects' names. */
export const SHARD_NAME = /^[a-z0-9]([a-z0-9-]{0,28}[a-z0-9])?$/;

/** @internal Each message completes "reconcile must be …". */
export const RECONCILE = v.strictObject(
  {
    mode: v.picklist(["repair", "report"], "a map whose mode is repair or report"),
    serviceAccount: name(
      /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/,
      "a map whose serviceAccount is the bare name of an account in the state namespace",
    ),
    removeAdditions: v.optional(v.boolean("a map whose removeAdditions is true or false")),
    shard: v.optional(name(SHARD_NAME, 'a map whose shard has up to 30 lower-case letters, digits and "-"')),
  },
  "a map such as { mode: repair, serviceAccount: deployer }, whose other keys are removeAdditions and shard",
);
