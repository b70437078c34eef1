import { hash } from "node:crypto";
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

const BLOCK = 64;

/**
 * Digests are keyed, so that a short secret can't be found by trying candidates against one. This is HMAC-SHA-256
 * (RFC 2104), which a test holds to `createHmac`. That takes several times as long for a short text, in setting itself up.
 */
export function keyedDigest(key: string): Digest {
  const given = Buffer.from(key);
  const bytes = given.length > BLOCK ? hash("sha256", given, "buffer") : given;
  const padded = (pad: number, room: number): Buffer => {
    const buffer = Buffer.alloc(BLOCK + room, pad);
    bytes.forEach((byte, at) => (buffer[at] = byte ^ pad));
    return buffer;
  };
  const [inner, outer] = [padded(0x36, 1 << 16), padded(0x5c, 32)];
  return (value) => {
    const text = canonical(value);
    const buffer = text.length * 3 <= inner.length - BLOCK ? inner : padded(0x36, Buffer.byteLength(text));
    outer.write(hash("sha256", buffer.subarray(0, BLOCK + buffer.write(text, BLOCK))), BLOCK, "hex");
    return hash("sha256", outer, "base64url").slice(0, 22);
  };
}
