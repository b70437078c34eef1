import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { errorMessage, plural } from "@keelson/core";
import { decode } from "@keelson/sources";
import { split } from "shlex";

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

/** What a command prints. Like sops, this runs no shell. An error quotes neither the command nor its output. */
function runKeyCommand(command: string, recipient: string | undefined): string {
  const [program = "", ...args] = split(command);
  const env = { ...process.env, ...(recipient && { SOPS_AGE_RECIPIENT: recipient }) };
  const { status, stdout, error } = spawnSync(program, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  if (status === 0) return decode(stdout, "SOPS_AGE_KEY_CMD");
  throw new Error(error ? "its program can't be started" : `its program ended with exit code ${status}`);
}

/** @param recipients the public keys that a key command is asked for in turn, until it gives a key */
export function findKeys(recipients: readonly string[] = []): Keys {
  const { SOPS_AGE_KEY, SOPS_AGE_KEY_FILE, SOPS_AGE_KEY_CMD } = process.env;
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
  const before = keys.identities.length;
  for (const recipient of SOPS_AGE_KEY_CMD && recipients.length > 0 ? recipients : [undefined]) {
    if (keys.identities.length === before)
      look("SOPS_AGE_KEY_CMD", () => (SOPS_AGE_KEY_CMD ? runKeyCommand(SOPS_AGE_KEY_CMD, recipient) : undefined));
  }
  look(defaultKeyFile(), () => readKeyFile(defaultKeyFile()));
  return keys;
}
