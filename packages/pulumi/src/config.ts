import path from "node:path";
import {
  type ConfigValue,
  type Fields,
  KeelsonError,
  configVariable,
  currentGraph,
  getField,
  isRecord,
  mapFields,
  stringifyJson,
} from "@keelson/core";
import { askConfig } from "./ask-config";
import { passphraseDecrypter } from "./passphrase";
import { type Project, type PulumiFile, projectName, readPulumiFile } from "./project";

/** The config of one stack of a project. */
export interface PulumiConfig {
  /** The keys that are set, each with its namespace. */
  keys: string[];
  get(key: string): ConfigValue | undefined;
  /** Whether the stack's file holds the key encrypted. It decrypts nothing. */
  isEncrypted(key: string): boolean;
  /** The name of the stack's file, which need not exist. */
  file: string;
  /** Whether Pulumi has ever had this stack. */
  isKnownToPulumi: boolean;
  /** The keys that the project declares without a default, and that the stack's file doesn't set. */
  unset: string[];
}

export const stackFolder = ({ root, spelled }: Project): string =>
  path.resolve(root, String(getField(spelled, "stackConfigDir") ?? "."));

const ciphertextIn = (value: unknown): string | undefined =>
  isRecord(value) && Object.keys(value).length === 1 && typeof value.secure === "string" ? value.secure : undefined;

const hasCiphertext = (value: unknown): boolean =>
  ciphertextIn(value) !== undefined ||
  (typeof value === "object" && value !== null && Object.values(value).some(hasCiphertext));

/** A file's config, by key with its namespace. The spelled form has each scalar as it is written. */
function settingsIn(file: PulumiFile | undefined, project: string): Map<string, { typed: unknown; spelled: unknown }> {
  const [typed = {}, spelled] = [getField(file?.typed, "config") ?? undefined, getField(file?.spelled, "config")];
  // In an old project, `config` names the folder of the stacks' files.
  if (typeof typed === "string") return new Map();
  if (!isRecord(typed)) throw new KeelsonError(`${file?.name}: config must be a map of keys and values.`);
  const fullKey = (key: string): string => (key.includes(":") ? key.replace(":config:", ":") : `${project}:${key}`);
  return new Map(
    Object.keys(typed).map((key) => [fullKey(key), { typed: typed[key], spelled: getField(spelled, key) }]),
  );
}

/** JSON as Go writes it. A program may deploy this very text, and another one would restart its pods. */
function goJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(goJson).join()}]`;
  if (isRecord(value))
    return `{${Object.keys(value)
      .sort()
      .map((key) => `${goJson(key)}:${goJson(value[key])}`)
      .join()}}`;
  return stringifyJson(value).replace(
    /[<>&\u2028\u2029]/g,
    (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The text that Pulumi gives a program for a value. It may not be what the file seems to say. */
function toText(key: string, typed: unknown, spelled: unknown): string | undefined {
  if (typeof typed === "object") return typed === null ? undefined : goJson(typed);
  const text = typed === undefined ? undefined : String(typed);
  if (typeof spelled === "string" && text?.toLowerCase() !== spelled.toLowerCase())
    currentGraph().warnOnce(
      `The config ${key} is ${spelled} without quotes, which means ${text}, as in Pulumi. Quote it to keep it as it is written.`,
    );
  return text;
}

/**
 * Reads a stack's config. The stack's file overrides the project's values and defaults. The `pulumi` program is asked
 * only for environments, and for secrets that are not under a passphrase.
 * @param fullName the stack as `--stack` names it
 */
export function readPulumiConfig(project: Project, stack: string, fullName = stack): PulumiConfig {
  const name = projectName(project);
  const file = readPulumiFile(stackFolder(project), `Pulumi.${stack}`);
  const [own, shared] = [settingsIn(file, name), settingsIn(project, name)];
  const [salt, provider] = ["encryptionsalt", "secretsprovider"].map((field) => getField(file?.spelled, field));
  const environment = getField(file?.typed, "environment");
  let answer =
    environment && Object.keys(environment).length > 0
      ? askConfig(project.root, fullName, {
          cause: `${file?.name} imports a Pulumi ESC environment`,
          remedy: "set its values with `pulumi config set`",
        })
      : undefined;
  const fromPulumi = (key: string): ConfigValue | undefined => {
    const by = typeof provider === "string" ? provider.replace(/:.*/s, "") : "Pulumi Cloud";
    answer ??= askConfig(project.root, fullName, {
      cause: `${key} in ${file?.name} is encrypted by ${by}`,
      remedy: `set ${configVariable(key.replace(/^[^:]*:/, ""))}`,
    });
    return answer.has(key) ? { ...answer.get(key)!, file: file?.name } : undefined;
  };
  const hasEnvironment = answer !== undefined;
  const decrypt = passphraseDecrypter(String(salt), String(file?.name));
  const decrypted = (value: unknown, key: string): unknown => {
    const ciphertext = ciphertextIn(value);
    if (ciphertext !== undefined) return decrypt(ciphertext, key);
    if (Array.isArray(value)) return value.map((item) => decrypted(item, key));
    return isRecord(value) ? mapFields(value, (part) => decrypted(part, key)) : value;
  };
  const fromProject = (key: string): unknown => {
    const { typed, spelled } = shared.get(key) ?? {};
    if (!isRecord(typed)) return toText(key, typed, spelled);
    const field = ["value", "default"].find((one) => one in typed);
    return field && toText(key, typed[field], (spelled as Fields)[field]);
  };
  const known = new Map<string, ConfigValue | undefined>();
  const find = (key: string): ConfigValue | undefined => {
    const given = own.get(key);
    if (hasEnvironment || (typeof salt !== "string" && hasCiphertext(given?.typed))) return fromPulumi(key);
    if (!given) {
      const value = fromProject(key);
      return value == null ? undefined : { value, file: project.name };
    }
    const [plain, secret] = [decrypted(given.typed, key), hasCiphertext(given.typed)];
    const value = toText(key, plain, given.spelled) ?? "";
    return { value, file: file?.name, secret, ...(secret && { decrypted: [value, plain] }) };
  };
  return {
    keys: [...new Set([...own.keys(), ...shared.keys(), ...(answer?.keys() ?? [])])],
    get: (key) => (known.has(key) ? known : known.set(key, find(key))).get(key),
    isEncrypted: (key) => hasCiphertext(own.get(key)?.typed) || answer?.get(key)?.secret === true,
    file: file?.name ?? `Pulumi.${stack}.yaml`,
    isKnownToPulumi: ["encryptionsalt", "secretsprovider"].some((field) => getField(file?.typed, field)),
    unset: [...shared].flatMap(([key, { typed }]) =>
      own.has(key) || (isRecord(typed) ? (typed.value ?? typed.default) : typed) != null ? [] : key,
    ),
  };
}
