import {
  Output,
  getField,
  isRecord,
  mapFields,
  mapLeaves,
  replaceSecrets,
  secret,
  type Evaluated,
} from "@keelson/core";
import type { ManifestObject } from "../reader/manifests";

/** The text with each secret of the inputs blanked out, for the messages of programs that were given them. */
export function withoutSecrets(text: string, ...inputs: Evaluated[]): string {
  const found: string[] = [];
  const note = (leaf: unknown): unknown => typeof leaf !== "boolean" && leaf != null && found.push(String(leaf));
  for (const { value, secrets } of inputs) replaceSecrets(value, secrets, (part) => mapLeaves(part, note));
  return found
    .flatMap((plain) => [plain, JSON.stringify(plain).slice(1, -1), Buffer.from(plain).toString("base64")])
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, spelling) => rest.replaceAll(spelling, "[secret]"), text);
}

function decoyOf(leaf: unknown): unknown {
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
  return replaceSecrets(value, secrets, (part) => mapLeaves(part, decoyOf)) as T;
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
