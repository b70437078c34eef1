import { readFileSync } from "node:fs";
import {
  KeelsonError,
  type RemoteSource,
  conform,
  errorMessage,
  formatLocation,
  getField,
  replaceFiles,
} from "@keelson/core";
import { decode } from "@keelson/sources";
import * as v from "valibot";

const FORMAT = 1;

const SOURCE = v.looseObject({
  source: v.string(),
  /** The version or range that the program asks for. */
  requested: v.optional(v.string()),
  /** The version that the request resolved to. */
  version: v.optional(v.string()),
  digest: v.pipe(v.string(), v.regex(/^sha256:[0-9a-f]{64}$/)),
  /** The programs and stacks that use the source, as `stack.ts#prod`. One folder may hold several. */
  usedBy: v.array(v.string()),
});
const LOCK_FILE = v.object({ format: v.literal(FORMAT), sources: v.array(SOURCE) });

/** One remote chart or file. Fields that this version doesn't know are kept in the file. */
export type LockedSource = v.InferOutput<v.ObjectSchema<typeof SOURCE.entries, undefined>>;

export const sourceKey = ({ source, requested = "" }: Pick<RemoteSource, "source" | "requested">): string =>
  `${source} ${requested}`;

/** The sources in a lock file, or undefined if there is no such file. */
export function readLockFile(file: string): LockedSource[] | undefined {
  const name = formatLocation({ file });
  const refuse = (cause: string): never => {
    throw new KeelsonError(`${name} is damaged: ${cause}. Restore it, or delete it and run \`keelson lock\`.`);
  };
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    if (getField(error, "code") === "ENOENT") return undefined;
    throw new KeelsonError(`${name} can't be read: ${errorMessage(error)}`);
  }
  const text = decode(bytes, name);
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch {
    refuse(/^<{7}/m.test(text) ? "it has a merge conflict" : "it is not JSON");
  }
  const format = getField(document, "format");
  if (typeof format === "number" && format > FORMAT)
    throw new KeelsonError(
      `${name} has format ${format}, and this Keelson reads only up to ${FORMAT}. Upgrade Keelson.`,
    );
  const { sources } = conform(LOCK_FILE, document, (_, [, index, field = "source"]) =>
    refuse(
      index === undefined
        ? "it lacks its format or its sources"
        : `the "${field}" of its source ${Number(index) + 1} is missing or wrong`,
    ),
  );
  const keys = new Set<string>();
  for (const entry of sources)
    if (keys.size === keys.add(sourceKey(entry)).size) refuse(`it lists ${entry.source} twice`);
  return sources;
}

export function writeLockFile(file: string, sources: readonly LockedSource[]): void {
  const sorted = sources.toSorted((a, b) => (sourceKey(a) < sourceKey(b) ? -1 : 1));
  replaceFiles([{ path: file, text: `${JSON.stringify({ format: FORMAT, sources: sorted }, undefined, 2)}\n` }]);
}
