import { MissingValue, STAND_IN, UNKNOWN, currentGraph } from "@keelson/core";
import type { EnvEntry } from "../env-file";
import type { SopsFile } from "./detection";
import { decryptSync } from "./program";
import { useStandIns } from "./stand-ins";
import { encryptedType } from "./values";

/** The content of one key of a ConfigMap or a Secret. */
export interface Content {
  bytes: Buffer | typeof UNKNOWN;
  wasEncrypted: boolean;
}

/** Decrypts a file. Returns undefined if the user can't, and stand-ins take the place of its values. */
function tryDecrypting(source: SopsFile, { keysKnown }: { keysKnown: boolean }): Buffer | undefined {
  try {
    return decryptSync(source);
  } catch (error) {
    const modes = keysKnown ? (["unknown", "secrets", "all"] as const) : (["secrets", "all"] as const);
    if (MissingValue.isInstance(error) && useStandIns(currentGraph(), source.file, modes)) return undefined;
    throw error;
  }
}

const standIn = (): Content["bytes"] =>
  currentGraph().settings.standIns === "secrets" ? Buffer.from(STAND_IN) : UNKNOWN;

export function decryptWhole(source: SopsFile): Content {
  return { bytes: tryDecrypting(source, { keysKnown: true }) ?? standIn(), wasEncrypted: true };
}

export function decryptEnvFile(
  source: SopsFile,
  parse: (content: Uint8Array) => EnvEntry[],
): (Omit<EnvEntry, "value"> & Content)[] {
  const keysKnown = source.format === "dotenv";
  const plain = tryDecrypting(source, { keysKnown });
  const stored = keysKnown ? parse(Buffer.from(source.text.replace(/^sops_.*/gm, ""))) : [];
  const inPlainText = new Set(stored.filter(({ value }) => !encryptedType(value)).map(({ key }) => key));
  return (plain ? parse(plain) : stored).map(({ key, line, value }) => {
    const wasEncrypted = !inPlainText.has(key);
    return { key, line, wasEncrypted, bytes: plain || !wasEncrypted ? Buffer.from(value) : standIn() };
  });
}
