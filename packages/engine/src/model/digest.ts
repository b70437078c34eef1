import { createHmac, createSecretKey } from "node:crypto";
import { isRecord } from "@keelson/core";

// eslint-disable-next-line no-control-regex
const NEEDS_ESCAPES = /["\\\x00-\x1f\ud800-\udfff]/;
const quoted = (text: string): string => (NEEDS_ESCAPES.test(text) ? JSON.stringify(text) : `"${text}"`);

/** JSON with sorted keys, so that the order in which a program wrote its fields doesn't matter. */
export function canonical(value: unknown): string {
  if (typeof value === "string") return quoted(value);
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isRecord(value)) return String(value);
  const keys = Object.keys(value);
  if (keys.some((key, at) => at > 0 && keys[at - 1]! > key)) keys.sort();
  let text = "{";
  for (const key of keys) if (value[key] !== undefined) text += `${quoted(key)}:${canonical(value[key])},`;
  return `${text}}`;
}

export type Digest = (value: unknown) => string;

/** Digests are keyed, so that a short secret can't be found by trying candidates against one. */
export function keyedDigest(key: string): Digest {
  const secret = createSecretKey(Buffer.from(key));
  return (value) => createHmac("sha256", secret).update(canonical(value)).digest("base64url").slice(0, 22);
}
