import { createDecipheriv, pbkdf2Sync } from "node:crypto";
import { readFileSync } from "node:fs";
import { KeelsonError, MissingValue, errorMessage } from "@keelson/core";

function readPassphrase(file: string): string {
  const { PULUMI_CONFIG_PASSPHRASE: text, PULUMI_CONFIG_PASSPHRASE_FILE: path } = process.env;
  if (text !== undefined) return text;
  if (!path)
    throw new MissingValue(
      `${file} has encrypted values. Set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE.`,
    );
  try {
    return readFileSync(path, "utf8").trim();
  } catch (error) {
    throw new KeelsonError(`PULUMI_CONFIG_PASSPHRASE_FILE can't be read: ${errorMessage(error)}`);
  }
}

/** Decrypts `v1:<nonce>:<ciphertext and tag>`. Returns undefined for another format or key. */
function open(key: Buffer, text: string): string | undefined {
  const [, nonce = "", body = ""] = text.split(":");
  const sealed = Buffer.from(body, "base64");
  try {
    const decipher = createDecipheriv("aes-256-gcm", key, Buffer.from(nonce, "base64"), { authTagLength: 16 });
    decipher.setAuthTag(sealed.subarray(-16));
    return Buffer.concat([decipher.update(sealed.subarray(0, -16)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}

/**
 * Decrypts what Pulumi has encrypted under a passphrase. The key takes a million rounds, so it is derived on first use.
 * @param salt `v1:<salt>:` and then the word `pulumi`, encrypted
 */
export function passphraseDecrypter(salt: string, file: string): (ciphertext: string, what: string) => string {
  let key: Buffer | undefined;
  const derive = (): Buffer => {
    const [, bytes = "", ...check] = salt.split(":");
    const derived = pbkdf2Sync(readPassphrase(file), Buffer.from(bytes, "base64"), 1_000_000, 32, "sha256");
    if (open(derived, check.join(":")) === "pulumi") return derived;
    throw new MissingValue(`The passphrase is not that of ${file}. Check PULUMI_CONFIG_PASSPHRASE.`);
  };
  return (ciphertext, what) => {
    const text = open((key ??= derive()), ciphertext);
    if (text !== undefined) return text;
    throw new KeelsonError(
      `${what} in ${file} can't be decrypted: it is damaged, or was copied from another stack. Set it again.`,
    );
  };
}
