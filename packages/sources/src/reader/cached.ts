import { type ParseCache, isRecord, someLeaf } from "@keelson/core";
import * as v from "valibot";
import { type Manifest, type ParseOptions, parseManifests } from "./manifests";

/** The size from which a file is cached. Parsing a shorter one is as fast as looking it up. */
const LEAST_BYTES = 20_000;

const CACHED = v.array(v.object({ object: v.custom<Manifest["object"]>(isRecord), line: v.number() }));

const isLostInJson = (leaf: unknown): boolean =>
  typeof leaf === "number" && (!Number.isFinite(leaf) || Object.is(leaf, -0));

/** Like `parseManifests`. A file of CRDs and nothing else, which is often large and holds no secret, is parsed only once. */
export function parseManifestsOnce(
  cache: ParseCache | undefined,
  content: string | Uint8Array,
  file: string,
  options: ParseOptions,
): Manifest[] {
  // Text, unlike a file's bytes, comes from the program, which may have put a secret in it.
  if (!cache || typeof content === "string" || content.length < LEAST_BYTES || options.complete)
    return parseManifests(content, file, options);
  let isClean = true;
  const warn = (message: string): void => ((isClean = false), options.warn?.(message));
  let parsed: Manifest[] | undefined;
  const parse = (): Manifest[] => (parsed ??= parseManifests(content, file, { ...options, warn }));
  const known = cache.get(content);
  // Only an error needs the line of a field.
  if (v.is(CACHED, known))
    return known.map(({ object, line }, index) => ({
      object,
      file,
      line,
      lineOf: (path) => parse()[index]!.lineOf(path),
    }));
  const manifests = parse();
  const isKept = ({ object }: Manifest): boolean =>
    object.kind === "CustomResourceDefinition" && !someLeaf(object, isLostInJson);
  if (isClean && manifests.length > 0 && manifests.every(isKept))
    cache.set(
      content,
      manifests.map(({ object, line }) => ({ object, line })),
    );
  return manifests;
}
