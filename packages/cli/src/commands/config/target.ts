import { realpathSync } from "node:fs";
import path from "node:path";
import { KeelsonError, formatLocation } from "@keelson/core";
import {
  type Section,
  listSettingsFiles,
  isPattern,
  loadCipher,
  readSharedSections,
  readStackFile,
} from "@keelson/program";
import type { Context } from "../../context";
import type { Flags } from "@keelson/runner";

export interface ConfigFlags extends Flags {
  secret?: boolean;
  plaintext?: boolean;
  shared?: boolean;
  path?: boolean;
}

/** The section of a settings file that a command changes. The file and the section need not exist yet. */
export interface Target {
  file: string;
  /** The section's name in messages. */
  name: string;
  /** The keys that lead to the section in the file. */
  path: string[];
  isShared: boolean;
  /** The sections that apply to the target. The target's own is the last, if it exists. */
  sections: Section[];
  own: Section | undefined;
  /** The flags that choose the target, for a remedy. */
  flags: string;
}

export function checkStackName(stack: string): string {
  if (/^[A-Za-z0-9*?][\w.*?-]{0,99}$/.test(stack)) return stack;
  throw new KeelsonError(
    `The stack ${JSON.stringify(stack)} won't do: use up to 100 letters, digits, "-", "_" and ".".`,
  );
}

export function findTarget({ script }: Context, { stack, shared }: ConfigFlags): Target {
  const name = checkStackName(stack ?? "default");
  const isShared = shared === true || isPattern(name);
  const pattern = isShared ? stack : undefined;
  const folders = listSettingsFiles(isShared ? undefined : name, script?.file);
  // A file further up is other programs' too, so it is changed only from its own folder.
  const near = folders.filter((one) => one === folders.at(-1) || one.folder === realpathSync("."));
  const file =
    near.map((one) => (isShared ? one.shared : one.own)).findLast(Boolean) ??
    path.join(folders.at(-1)!.folder, isShared ? "keelson.yaml" : `keelson.${name}.yaml`);
  const sections = isShared
    ? readSharedSections(script?.file).filter((one) => [undefined, pattern].includes(one.pattern))
    : readStackFile(name, script?.file).sections;
  return {
    file,
    name: formatLocation({ file }) + (pattern ? ` (${pattern})` : ""),
    path: pattern ? ["stacks", pattern] : [],
    isShared,
    sections,
    own: sections.find((one) => one.file === file && one.pattern === pattern),
    flags: (stack ? ` --stack ${isPattern(stack) ? `'${stack}'` : stack}` : "") + (shared ? " --shared" : ""),
  };
}

/** The section whose recipients are in force. A list replaces those before it. */
export const recipientsSection = ({ sections }: Pick<Target, "sections">): Section | undefined =>
  sections.findLast(({ recipients }) => recipients);

export async function recipientsFor(target: Target): Promise<string[]> {
  const { name, recipients = [] } = recipientsSection(target) ?? {};
  if (recipients.length === 0)
    throw new KeelsonError(
      `${target.name} has no recipients to encrypt to. Run \`keelson config keygen${target.flags}\`, or list age public keys under recipients.`,
    );
  const { isRecipient } = await loadCipher();
  const wrong = recipients.findIndex((one) => !isRecipient(one));
  if (wrong < 0) return recipients;
  const remedy = /AGE-SECRET-KEY-/i.test(recipients[wrong] ?? "")
    ? "It is a private key: remove it, and if it was ever committed, stop using it."
    : "Give one that starts with age1. For an SSH key or a plugin, encrypt the file with sops instead.";
  throw new KeelsonError(`${name}: recipient ${wrong + 1} is not an age public key. ${remedy}`);
}

/** Splits a key into the keys that lead to its value. */
export function parseKey(key: string, { path: isPath }: ConfigFlags): string[] {
  const keys = isPath ? key.split(".") : [key];
  // The message doesn't quote the key, which may be a secret that was given as key=value.
  if (keys.some((one) => !/^[^\s=\p{C}]{1,253}$/u.test(one)))
    throw new KeelsonError(
      "A key holds no = or space. Give the key and the value apart, as in `keelson config set replicas 3`.",
    );
  if (isPath && /[[\]]/.test(key)) throw new KeelsonError("--path leads through maps only. Change a list in the file.");
  return keys;
}
