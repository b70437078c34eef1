import { KeelsonError, MissingValue, formatPath, mapLeaves } from "@keelson/core";
import { asSopsFile, decode, decryptSync, mapEncrypted, parseDocuments, withoutMetadata } from "@keelson/sources";
import { decryptNow } from "../age/decrypt-now";
import { Encrypted, isAgeText } from "./encrypted";

/** A file, once with the types that YAML gives its scalars, and once with their text. */
export interface Parsed {
  typed: unknown;
  spelled: unknown;
}

export function parseSettings(text: string, name: string, dialect: "core" | "pulumi" = "core"): Parsed {
  // A tag would drop a part of a password, and a repeated key a whole setting.
  const refuse = (warning: string): void => {
    if (!warning.includes("no-break space"))
      throw new KeelsonError(warning.replace("The last one wins.", "Remove one.").replace(", and is dropped", ""));
  };
  const load = (scalars: typeof dialect | "text"): unknown => {
    const documents = parseDocuments(text, name, refuse, scalars);
    if (documents.length > 1) throw new KeelsonError(`${name} holds several YAML documents. Join them into one.`);
    return documents[0]?.value;
  };
  return { typed: load(dialect), spelled: load("text") };
}

export interface OpenedFile extends Parsed {
  isSops: boolean;
  /** Why SOPS can't decrypt the file for this user, if it can't. */
  undecrypted?: MissingValue;
}

function openSopsFile(text: string, name: string, decrypt: () => Buffer): OpenedFile {
  const stored = parseSettings(text, name);
  const encrypted = withoutMetadata(stored.typed);
  const wrapped = (value: unknown, reveal: (leaf: unknown) => unknown): unknown =>
    mapEncrypted(value, encrypted, (leaf) => new Encrypted(() => reveal(leaf)));
  try {
    const { typed, spelled } = parseSettings(decrypt().toString(), `${name} (decrypted)`);
    return { isSops: true, typed: wrapped(typed, (leaf) => leaf), spelled: wrapped(spelled, (leaf) => leaf) };
  } catch (error) {
    if (!MissingValue.isInstance(error)) throw error;
    const refuse = (): never => {
      throw error;
    };
    const [typed, spelled] = [encrypted, withoutMetadata(stored.spelled)].map((value) => wrapped(value, refuse));
    return { isSops: true, typed, spelled, undecrypted: error };
  }
}

/** Wraps age's ciphertexts in `Encrypted`. One process decrypts them all, when the first is wanted. */
function withAgeValues({ typed, spelled }: Parsed, name: string): Parsed {
  const armored = new Set<string>();
  let decrypted: ReturnType<typeof decryptNow> | undefined;
  const wrapped = (value: unknown): unknown =>
    mapEncrypted(value, undefined, (leaf, path) => {
      if (!isAgeText(leaf)) return leaf;
      armored.add(leaf);
      const key = formatPath(path.slice(path.indexOf("config") + 1));
      return new Encrypted(() => (decrypted ??= decryptNow([...armored], typed))(leaf, `${key} in ${name}`));
    });
  return { typed: wrapped(typed), spelled: wrapped(spelled) };
}

/**
 * The files that have been opened. A main script reads its settings before the command line does, and sops may ask a
 * KMS.
 */
const opened = new Map<string, OpenedFile>();

/** Parses a settings file. What is encrypted in it, by SOPS or by age, becomes an `Encrypted`. */
export function openSettings(content: Buffer, name: string): OpenedFile {
  const text = decode(content, name);
  const source = asSopsFile(text, name);
  const open = (): OpenedFile => {
    const file = source
      ? openSopsFile(text, name, () => decryptSync(source))
      : { ...parseSettings(text, name), isSops: false };
    return { ...file, ...withAgeValues(file, name) };
  };
  const file = opened.get(name + text) ?? open();
  opened.set(name + text, file);
  return file;
}

/** The value with each `Encrypted` in it decrypted, and those parts. */
export function revealed(value: unknown): { value: unknown; decrypted: unknown[] } {
  const decrypted: unknown[] = [];
  const reveal = (leaf: unknown): unknown =>
    leaf instanceof Encrypted ? decrypted[decrypted.push(leaf.reveal()) - 1] : leaf;
  return { value: mapLeaves(value, reveal), decrypted };
}
