import path from "node:path";
import {
  type ConfigValue,
  type Fields,
  KeelsonError,
  MissingValue,
  configVariable,
  getField,
  isRecord,
  mapFields,
} from "@keelson/core";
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

/** A file's config, by key with its namespace. The spelled form keeps a scalar such as `1.10` as it is written. */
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

const valueOf = (typed: unknown, spelled: unknown): unknown => (typeof typed === "object" ? typed : spelled);

function decrypterFor(file: PulumiFile | undefined): (ciphertext: string, key: string) => string {
  const [salt, provider] = ["encryptionsalt", "secretsprovider"].map((field) => getField(file?.spelled, field));
  if (file && typeof salt === "string") return passphraseDecrypter(salt, file.name);
  const by = typeof provider === "string" ? provider.replace(/:.*/s, "") : "Pulumi Cloud";
  return (_, key) => {
    throw new MissingValue(
      `${key} in ${file?.name} is encrypted by ${by}, and Keelson reads only what is under a passphrase. Run ` +
        `\`pulumi stack change-secrets-provider passphrase\`, or set ${configVariable(key.replace(/^[^:]*:/, ""))}.`,
    );
  };
}

/** Reads a stack's config. The stack's file overrides the project's values and defaults. */
export function readPulumiConfig(project: Project, stack: string): PulumiConfig {
  const name = projectName(project);
  const file = readPulumiFile(stackFolder(project), `Pulumi.${stack}`);
  const environment = getField(file?.typed, "environment");
  if (environment && Object.keys(environment).length > 0)
    throw new KeelsonError(
      `${file?.name} imports a Pulumi ESC environment, which Keelson can't open. Set its values with \`pulumi config set\`, and its secrets with --secret.`,
    );
  const [own, shared] = [settingsIn(file, name), settingsIn(project, name)];
  const decrypt = decrypterFor(file);
  const decrypted = (value: unknown, key: string): unknown => {
    const ciphertext = ciphertextIn(value);
    if (ciphertext !== undefined) return decrypt(ciphertext, key);
    if (Array.isArray(value)) return value.map((item) => decrypted(item, key));
    return isRecord(value) ? mapFields(value, (part) => decrypted(part, key)) : value;
  };
  const fromProject = (key: string): unknown => {
    const { typed, spelled } = shared.get(key) ?? {};
    if (!isRecord(typed)) return valueOf(typed, spelled);
    const field = ["value", "default"].find((one) => one in typed);
    return field && valueOf(typed[field], (spelled as Fields)[field]);
  };
  const known = new Map<string, ConfigValue | undefined>();
  const find = (key: string): ConfigValue | undefined => {
    const given = own.get(key);
    if (!given) return fromProject(key) == null ? undefined : { value: fromProject(key), file: project.name };
    const value = valueOf(given.typed, given.spelled) ?? "";
    return { value: decrypted(value, key), file: file?.name, secret: hasCiphertext(value) };
  };
  return {
    keys: [...new Set([...own.keys(), ...shared.keys()])],
    get: (key) => (known.has(key) ? known : known.set(key, find(key))).get(key),
    isEncrypted: (key) => hasCiphertext(own.get(key)?.typed),
    file: file?.name ?? `Pulumi.${stack}.yaml`,
    isKnownToPulumi: ["encryptionsalt", "secretsprovider"].some((field) => getField(file?.typed, field)),
    unset: [...shared.keys()].filter((key) => !own.has(key) && fromProject(key) == null),
  };
}
