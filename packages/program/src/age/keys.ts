import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { errorMessage, plural } from "@keelson/core";
import { decode } from "@keelson/sources";

/** The user's private keys, from the places where sops looks. */
export interface Keys {
  identities: string[];
  /** What was found in each place, for a message. It quotes no key. */
  searched: string[];
}

/** Where sops keeps the user's keys. */
export function defaultKeyFile(): string {
  const { XDG_CONFIG_HOME, APPDATA = "" } = process.env;
  const usual = path.join(homedir(), process.platform === "darwin" ? "Library/Application Support" : ".config");
  return path.join(process.platform === "win32" ? APPDATA : XDG_CONFIG_HOME || usual, "sops", "age", "keys.txt");
}

export function findKeys(): Keys {
  const { SOPS_AGE_KEY, SOPS_AGE_KEY_FILE } = process.env;
  const keys: Keys = { identities: [], searched: [] };
  const look = (place: string, read: () => string | undefined): void => {
    try {
      const text = read();
      const found = text?.replace(/^\s*#.*/gm, "").match(/AGE-SECRET-KEY-[\dA-Z-]+/g) ?? [];
      keys.identities.push(...found);
      keys.searched.push(`${place}: ${text === undefined ? "not set" : plural(found.length, "key")}`);
    } catch (error) {
      const isAbsent = (error as NodeJS.ErrnoException).code === "ENOENT";
      keys.searched.push(`${place}: ${isAbsent ? "no such file" : errorMessage(error)}`);
    }
  };
  const readKeyFile = (file: string): string => decode(readFileSync(file), file);
  look("SOPS_AGE_KEY", () => SOPS_AGE_KEY);
  look("SOPS_AGE_KEY_FILE", () => {
    // The error would quote the "path".
    if (SOPS_AGE_KEY_FILE?.includes("AGE-SECRET-KEY-"))
      throw new Error("it holds a key, which belongs in SOPS_AGE_KEY");
    return SOPS_AGE_KEY_FILE ? readKeyFile(SOPS_AGE_KEY_FILE) : undefined;
  });
  look(defaultKeyFile(), () => readKeyFile(defaultKeyFile()));
  return keys;
}
