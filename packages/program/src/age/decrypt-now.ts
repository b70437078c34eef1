import { spawnSync } from "node:child_process";
import path from "node:path";
import { KeelsonError, MissingValue, getField } from "@keelson/core";
import type { Decrypted } from "./cipher";
import { type Keys, findKeys } from "./keys";

/** Decrypts in a child process, through pipes, since `Config` is synchronous and the library is not. */
function decryptInChild(armored: readonly string[], { identities }: Keys): Decrypted[] {
  const { status, stdout, error } = spawnSync(process.execPath, [path.join(__dirname, "age-decrypt.js")], {
    input: JSON.stringify({ armored, identities }),
    // A preloaded module might print.
    env: { ...process.env, NODE_OPTIONS: undefined },
    maxBuffer: Infinity,
  });
  if (status === 0) return JSON.parse(stdout.toString()) as Decrypted[];
  throw new KeelsonError(`The process that decrypts secrets failed: ${error?.message ?? `exit code ${status}`}.`);
}

/** Decrypts texts of a settings file with the user's keys. The returned function gives one of them, or throws why it can't. */
export function decryptNow(armored: readonly string[], settings: unknown): (text: string, what: string) => string {
  const keys = findKeys([getField(settings, "recipients")].flat().filter((one) => typeof one === "string"));
  const results = keys.identities.length > 0 ? decryptInChild(armored, keys) : [];
  return (text, what) => {
    const result = results[armored.indexOf(text)] ?? { failure: "no-key" };
    if ("text" in result) return result.text;
    if (result.failure === "damaged")
      throw new KeelsonError(
        `The secret ${what} is damaged. Restore it from Git, or set it again with \`keelson config set\`.`,
      );
    throw new MissingValue(
      `The secret ${what} can't be decrypted: ${results.length > 0 ? "none of this user's age keys opens it" : "this user has no age key"}.` +
        keys.searched.map((place) => `\n  ${place}`).join("") +
        "\nSet one of those variables. Or run `keelson config keygen`, and have someone who can decrypt it run `keelson config rekey`.",
    );
  };
}
