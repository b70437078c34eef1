import {
  KeelsonError,
  Output,
  Redactor,
  SECRET_MARK,
  maskFragments,
  errorMessage,
  secretTexts,
  getField,
  isRecord,
  mapFields,
  mapLeaves,
  replaceSecrets,
  secret,
  type Evaluated,
} from "@keelson/core";
import type { ManifestObject } from "../reader/manifests";

/** The text with each secret of the input, and each piece of one, blanked out: for what a program says that was given them. */
export function withoutSecrets(text: string, { value, secrets }: Evaluated): string {
  const found: string[] = [];
  replaceSecrets(value, secrets, (part) => found.push(...secretTexts(part)));
  const redactor = new Redactor();
  redactor.add(found);
  return maskFragments(redactor.scrub(text), found, 6);
}

/**
 * A template's error without what it has made of the input's secrets, by whichever filters: each word that it
 * doesn't also say when it is given decoys.
 */
export async function maskedError<T>(
  error: unknown,
  input: Evaluated<T>,
  render: (value: T) => Promise<unknown>,
): Promise<KeelsonError> {
  const message = errorMessage(error);
  const twin =
    input.secrets.length > 0 ? await render(withDecoys(input)).then(() => undefined, errorMessage) : undefined;
  const WORD = /[^\s"'`:,()[\]{}<>]+/g;
  const harmless = new Set(twin?.match(WORD));
  // The temporary files of the two runs have other numbers.
  const differs = (word: string): boolean => twin !== undefined && !harmless.has(word) && !/\bfile-\d+$/.test(word);
  const alike = (message.match(WORD) ?? []).filter((word) => !differs(word)).length >= harmless.size / 2;
  const masked = alike ? message.replace(WORD, (word) => (differs(word) ? SECRET_MARK : word)) : message;
  return new KeelsonError(withoutSecrets(masked, input));
}

export function makeDecoy(leaf: unknown): unknown {
  if (typeof leaf === "number") return leaf + 1;
  if (typeof leaf === "bigint") return leaf + 1n;
  if (typeof leaf !== "string") return leaf;
  // Swapping neighbours keeps the length and the punctuation, so the text stays valid wherever it stood.
  return leaf.replace(/[a-z\d]/gi, (character) => {
    const code = character.charCodeAt(0);
    return String.fromCharCode(code <= 57 ? code ^ 1 : ((code - 1) ^ 1) + 1);
  });
}

/**
 * The input with other values in place of its secrets. Whatever comes out differently when a template is rendered
 * with these was derived from a secret, by whichever filters.
 */
export function withDecoys<T>({ value, secrets }: Evaluated<T>): T {
  return replaceSecrets(value, secrets, (part) => mapLeaves(part, makeDecoy)) as T;
}

function markDifferences(value: unknown, twin: unknown): unknown {
  if (Array.isArray(value)) return value.map((item, index) => markDifferences(item, getField(twin, index)));
  if (isRecord(value)) {
    // Helm's annotations are instructions to us, and must stay readable.
    return mapFields(value, (field, key) =>
      key.startsWith("helm.sh/") ? field : markDifferences(field, getField(twin, key)),
    );
  }
  // Masking every "true" or "" in the output would hide nothing and garble much.
  return value === twin || !value || value === true || Output.isInstance(value) ? value : secret(value);
}

/** Marks as secret each value that differs from its twin's; with no twin, all of them. The identity stays plain. */
export function markSecrets<T extends { object: ManifestObject }>(manifest: T, twin: ManifestObject | undefined): T {
  const { apiVersion, kind, metadata } = manifest.object;
  const marked = markDifferences(manifest.object, twin) as ManifestObject;
  const identity = { name: metadata.name, ...(metadata.namespace ? { namespace: metadata.namespace } : {}) };
  return { ...manifest, object: { ...marked, apiVersion, kind, metadata: { ...marked.metadata, ...identity } } };
}
