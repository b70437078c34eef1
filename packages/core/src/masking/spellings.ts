import { someLeaf } from "@keelson/data";
import { withoutControlCodes } from "../control-codes";

export const SECRET_MARK = "[secret]";
export const UNKNOWN_MARK = "[unknown]";

/** The length below which a secret is masked only where it stands alone, since it may be part of an ordinary word. */
export const DISTINCTIVE = 6;

/** The texts in a secret value. */
export function secretTexts(value: unknown): string[] {
  const texts: string[] = [];
  someLeaf(value, (leaf) => {
    if (["string", "number", "bigint"].includes(typeof leaf) && leaf !== "") texts.push(String(leaf));
    return false;
  });
  return texts;
}

/** The forms in which a secret may come back from a server, a log or a template. */
export function secretEncodings(secret: string): string[] {
  const lines = secret.includes("\n") ? secret.split(/\r?\n/).map((line) => line.trim()) : [];
  const escaped = [JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed())];
  const base64 = Buffer.from(secret).toString("base64");
  return [...new Set([secret, base64, ...escaped, ...lines.filter((line) => line.length >= DISTINCTIVE)])];
}

/**
 * The forms of `secretEncodings`, plus the secret without control codes, and as YAML, a form, Go's JSON or HTML quote
 * it.
 */
export function shownEncodings(secret: string): string[] {
  const shown = [...new Set([secret, withoutControlCodes(secret), secret.trim()])].flatMap(secretEncodings);
  if (!/[^\w.-]/.test(secret) || secret.length > 1_000) return shown;
  const entities: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;" };
  const json = JSON.stringify(secret).slice(1, -1);
  return [
    ...shown,
    secret.replaceAll("'", "''"),
    new URLSearchParams({ "": secret }).toString().slice(1),
    json.replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`),
    JSON.stringify(json).slice(1, -1),
    secret.replace(/[&<>"']/g, (character) => entities[character]!),
  ];
}

/** Runs of base64 or hexadecimal digits, also when they are wrapped over several lines. */
export const ENCODED = /(?:[\w+/-]{60,76}\r?\n[ |]*)*[\w+/-]{8,}={0,2}/g;

/**
 * The texts that a run of base64 digits may encode. Other characters may stand before the encoded part, so each
 * alignment is tried.
 */
export function base64Decodings(run: string): string[] {
  const digits = run.replace(/[\s|]/g, "");
  const base64 = [0, 1, 2, 3].map((offset) => Buffer.from(digits.slice(offset), "base64").toString());
  const hex = (digits.match(/[\da-f]{12,}/gi) ?? []).map((part) => Buffer.from(part, "hex").toString());
  return [...base64, ...hex];
}
