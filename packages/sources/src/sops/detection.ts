import { DECRYPTED_IN_CLUSTER, decodeText, isSopsFile } from "@keelson/core";
import { decode } from "../reader/decode";

/** A file that SOPS has encrypted. */
export interface SopsFile {
  file: string;
  text: string;
  /** The file's format, as sops names it. A file with an unknown ending is encrypted whole, as `binary`. */
  format: "yaml" | "json" | "dotenv" | "ini" | "binary";
}

const MARK = "ENC[AES256_GCM,";

function findFormat(text: string, file: string): SopsFile["format"] {
  if (/^sops_mac=/m.test(text)) return "dotenv";
  if (/^\[sops\]/m.test(text)) return "ini";
  if (!/^\s*\{/.test(text)) return "yaml";
  return /^\s*\{\s*"data":\s*"[^"]*",\s*"sops":/.test(text) && !/\.json$/i.test(file) ? "binary" : "json";
}

/**
 * Recognises a file that SOPS has encrypted. Returns undefined for any other, and for one that is meant to be decrypted
 * in the cluster.
 */
export function asSopsFile(content: string | Buffer, file: string): SopsFile | undefined {
  const isMarked = (typeof content === "string" ? content : decodeText(content)).includes(MARK);
  const text = isMarked ? decode(content, file) : "";
  if (!isSopsFile(text) || new RegExp(`^(\\t?"kind"|kind): "?${DECRYPTED_IN_CLUSTER}\\b`, "m").test(text))
    return undefined;
  return { file, text, format: findFormat(text, file) };
}
