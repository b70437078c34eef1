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
 * doesn't also say when it is given decoys. If those lead to no such error, only ordinary words and file names stay.
 */
export async function maskedError<T>(
  error: unknown,
  input: Evaluated<T>,
  render: (value: T) => Promise<unknown>,
): Promise<KeelsonError> {
  const message = errorMessage(error);
  if (input.secrets.length === 0) return new KeelsonError(message);
  const twin = await render(withDecoys(input)).then(() => "", errorMessage);
  const WORD = /[^\s"'`:,()[\]{}<>]+/g;
  const harmless = new Set(twin.match(WORD));
  const isAlike = twin && (message.match(WORD) ?? []).filter((word) => harmless.has(word)).length >= harmless.size / 2;
  // The temporary files of the two runs have other numbers.
  const isShown = (word: string): boolean =>
    harmless.has(word) || /\bfile-\d+$/.test(word) || (!isAlike && ORDINARY.test(word));
  return new KeelsonError(
    withoutSecrets(
      message.replace(WORD, (word) => (isShown(word) ? word : SECRET_MARK)),
      input,
    ),
  );
}

/** A word of a sentence, a line number, a template's file, or a path into its values. */
const ORDINARY = /^([A-Za-z][a-z]{0,11}[.;!?]?|\d{1,4}|\W+|[\w./-]+\.(ya?ml|json|tpl|txt|j2|jinja)|\$?\.Values[\w.]*)$/;

export function makeDecoy(leaf: unknown): unknown {
  if (typeof leaf === "number") return leaf + 1;
  if (typeof leaf === "bigint") return leaf + 1n;
  if (typeof leaf !== "string") return leaf;
  // Swapping neighbours keeps the length and the punctuation, so the text stays valid wherever it stood.
  if (!/[a-z\d]/i.test(leaf)) return leaf.replace(/\S/gu, "x");
  return leaf.replace(/[a-z\d]|[^\0-\x7f]/giu, (character) => {
    if (character > "\x7f") return "x";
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

/** The parts of the objects' names that differ from their twins', and so derive from a secret. */
export function derivedNames(pairs: readonly [ManifestObject, ManifestObject | undefined][]): string[] {
  return pairs.flatMap(([{ kind, metadata }, twin]) =>
    (["name", "namespace"] as const).flatMap((field) => {
      const [own, other] = [metadata, twin?.metadata].map((one) => String(one?.[field] ?? "").split(/[-.:]/));
      return twin?.kind === kind ? (own ?? []).filter((part) => part && !other?.includes(part)) : [];
    }),
  );
}

/** Marks as secret each value that differs from its twin's; with no twin, all of them. The identity stays plain. */
export function markSecrets<T extends { object: ManifestObject }>(manifest: T, twin: ManifestObject | undefined): T {
  const { apiVersion, kind, metadata } = manifest.object;
  const marked = markDifferences(manifest.object, twin) as ManifestObject;
  const identity = { name: metadata.name, ...(metadata.namespace ? { namespace: metadata.namespace } : {}) };
  return { ...manifest, object: { ...marked, apiVersion, kind, metadata: { ...marked.metadata, ...identity } } };
}
