import { MissingValue, type Path, UNKNOWN, isRecord } from "@keelson/core";
import { type Document, parseDocuments } from "../reader/documents";
import { type Manifest, type ParseOptions, toManifests } from "../reader/manifests";
import type { SopsFile } from "./detection";
import { decrypt } from "./program";
import { mapEncrypted, withoutMetadata } from "./values";

export interface Decryption {
  signal?: AbortSignal | undefined;
  /** Whether stand-ins will do for a file that this user can't decrypt. Asking notes that they are used. */
  mayStandIn(file: string): boolean;
}

export interface DecryptedDocument {
  /** The document. Without a key, its values are still encrypted. */
  value: unknown;
  /** The document as the file has it, or undefined if the file is encrypted whole. */
  encrypted: unknown;
  line: number;
}

// A document that holds only comments comes back as an empty map.
const isEmpty = (value: unknown): boolean => isRecord(value) && Object.keys(value).length === 0;

/** The documents of an encrypted YAML or JSON file. `failure` is set if stand-ins are to take their values' place. */
export async function decryptDocuments(
  source: SopsFile,
  { signal, mayStandIn }: Decryption,
): Promise<{ documents: DecryptedDocument[]; failure?: MissingValue }> {
  const { file, text, format } = source;
  const parsed = format === "yaml" || format === "json" ? parseDocuments(text, file) : [];
  const stored = parsed
    .map(({ value, line }) => ({ encrypted: withoutMetadata(value), line }))
    .filter(({ encrypted }) => !isEmpty(encrypted));
  try {
    const plain = parseDocuments(await decrypt(source, signal), `${file} (decrypted)`).filter(
      ({ value }) => !isEmpty(value),
    );
    const paired = plain.length === stored.length ? stored : [];
    return { documents: plain.map(({ value }, index) => ({ value, encrypted: undefined, line: 1, ...paired[index] })) };
  } catch (error) {
    if (!MissingValue.isInstance(error) || !mayStandIn(file)) throw error;
    return { documents: stored.map((one) => ({ ...one, value: one.encrypted })), failure: error };
  }
}

export const isIdentity = (path: Path): boolean =>
  /^(items\.\d+\.)*(apiVersion|kind|metadata\.(name|namespace))$/.test(path.join("."));

/**
 * The objects of an encrypted file. `hide` replaces each encrypted value but those that identify an object.
 * Without a key the values are unknown, and if even the objects are, that failure is returned.
 */
export async function decryptManifests(
  source: SopsFile,
  decryption: Decryption,
  hide: (value: unknown) => unknown,
  options: ParseOptions = {},
): Promise<Manifest[] | MissingValue> {
  const { documents, failure } = await decryptDocuments(source, decryption);
  let isIdentified = documents.length > 0;
  const hidden = documents.map(({ value, encrypted, line }): Document => {
    const change = (leaf: unknown, path: Path): unknown => {
      isIdentified &&= !isIdentity(path);
      return isIdentity(path) ? leaf : hide(failure ? UNKNOWN : leaf);
    };
    return { value: mapEncrypted(value, encrypted, change), line, lineOf: () => undefined };
  });
  return failure && !isIdentified ? failure : toManifests(hidden, source.file, options);
}
