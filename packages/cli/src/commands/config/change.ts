import { KeelsonError, getPath, isRecord, someLeaf, plural } from "@keelson/core";
import { Encrypted, closestKey, loadCipher } from "@keelson/program";
import type { Context } from "../../context";
import { warningLine } from "../../render/messages";
import { colorsFor } from "../../terminal";
import { readValue } from "./input";
import { checkEditable, saveEdits } from "./save";
import { type ConfigFlags, type Target, findTarget, parseKey, recipientsFor } from "./target";

const SECRET_NAME = /(password|passwd|passphrase|token|secret|(api|private|secret|access)[-_]?key)$/i;

const PINS = ["context", "namespace", "stateNamespace", "maxDeletes", "keepRevisions", "reconcile", "recipients"];

const isSecretIn = ({ sections }: Target, keys: string[]): boolean =>
  sections.some(({ config }) => someLeaf(getPath(config, keys), (leaf) => leaf instanceof Encrypted));

/** Text must not take the place of a map or a list, nor a map that of a value. */
function checkShape({ own, name }: Target, keys: string[]): void {
  for (let depth = 1; depth <= keys.length; depth++) {
    const [old, key] = [getPath(own?.config, keys.slice(0, depth)), keys.slice(0, depth).join(".")];
    const isStructure = isRecord(old) || Array.isArray(old);
    if (depth < keys.length && old != null && !isRecord(old))
      throw new KeelsonError(`${key} in ${name} is no map. Unset it first.`);
    if (depth === keys.length && isStructure)
      throw new KeelsonError(
        `${key} in ${name} is a map or a list. Set a part of a map with --path, or unset it first.`,
      );
  }
}

export async function set(context: Context, key: string, given: string | undefined, flags: ConfigFlags): Promise<void> {
  const { terminal } = context;
  const warn = (text: string): void => terminal.err(warningLine(terminal.clean(text), colorsFor(process.stderr)));
  if (flags.secret && flags.plaintext) throw new KeelsonError("Pass --secret or --plaintext, not both.");
  const keys = parseKey(key, flags);
  const target = findTarget(context, flags);
  await checkEditable(target.file);
  checkShape(target, keys);
  // A forgotten flag must not put a new password into Git.
  const isSecret = flags.secret ?? (!flags.plaintext && isSecretIn(target, keys));
  const recipients = isSecret ? await recipientsFor(target) : [];
  const text = given ?? (await readValue(key, { hidden: isSecret }));
  if (isSecret ? text.trim() === "" : given === undefined && text === "")
    throw new KeelsonError(
      `No value was given for ${key}, so nothing was changed.${isSecret ? "" : ' For an empty one, pass "".'}`,
    );

  const value = isSecret ? await (await loadCipher()).encrypt(text, recipients) : text;
  await saveEdits(target.file, () => [{ path: [...target.path, "config", ...keys], value }]);
  terminal.out(
    terminal.clean(
      `Set ${key} in ${target.name}${isSecret ? `, encrypted to ${plural(recipients.length, "recipient")}` : ""}.`,
    ),
  );
  if (isSecret && given !== undefined)
    warn(
      "A command line shows in the shell's history and in the list of processes. Leave the value out, to be asked for it.",
    );
  if (!isSecret && !flags.plaintext && SECRET_NAME.test(key))
    warn(`${key} is stored in plain text. If it is a secret, set it again with --secret before you commit the file.`);
  if (PINS.includes(key))
    warn(`This is a value for the program. To pin the stack's ${key}, put it at the top level of the file.`);
}

export async function unset(context: Context, key: string, flags: ConfigFlags): Promise<void> {
  const { terminal } = context;
  const keys = parseKey(key, flags);
  const target = findTarget(context, flags);
  await checkEditable(target.file);
  const other = target.sections.findLast((one) => one !== target.own && getPath(one.config, keys) !== undefined);
  if (getPath(target.own?.config, keys) === undefined) {
    const meant = closestKey(key, Object.keys(target.own?.config ?? {}));
    const hint = other ? ` It comes from ${other.name}.` : meant ? ` Did you mean ${meant}?` : "";
    throw new KeelsonError(`${key} is not set in ${target.name}.${hint}`);
  }
  await saveEdits(target.file, () => [{ path: [...target.path, "config", ...keys], value: undefined }]);
  terminal.out(
    terminal.clean(`Removed ${key} from ${target.name}.${other ? ` It now comes from ${other.name}.` : ""}`),
  );
}
