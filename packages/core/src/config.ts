import { secret } from "./combinators";
import {
  type ConfigOptions,
  type NumberConfigOptions,
  type Reader,
  type StringConfigOptions,
  boolean,
  number,
  object,
  text,
} from "./config-readers";
import { KeelsonError } from "./errors";
import { currentGraph, type ConfigValue, type Graph } from "./graph";
import { DISTINCTIVE, secretEncodings, secretTexts } from "./masking/spellings";
import type { Output } from "./output";
import { MissingValue } from "./stand-ins";
import { UNKNOWN } from "./unknown";

export type { NumberConfigOptions, StringConfigOptions };

/** Whether a value holds Pulumi's `secure: CIPHERTEXT`, which must not be deployed as if it were the password. */
function holdsCiphertext(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  const [only, ...rest] = Object.entries(value);
  const encrypted = only?.[0] === "secure" && rest.length === 0 && /^(v1:|[\w+/=]{32})/.test(String(only[1]));
  return encrypted || Object.values(value).some(holdsCiphertext);
}

/** Whether a value is empty. A CI system passes a secret or a variable that doesn't exist as an empty text. */
const isBlank = ({ value }: ConfigValue): boolean => typeof value === "string" && value.trim() === "";

/** The variable that sets a config key: `KEELSON_CONFIG_DB_PASSWORD` for `dbPassword`. */
export function configVariable(key: string): string {
  return `KEELSON_CONFIG_${key
    .replace(/([a-z0-9])([A-Z])/g, "$1_$2")
    .replace(/[^A-Za-z0-9]/g, "_")
    .toUpperCase()}`;
}

type Spellings = [string, ...string[]];

function spellings({ settings: { project, projectAliases = [] } }: Graph, namespace: string, key: string): Spellings {
  const own = [project, ...projectAliases];
  return own.includes(namespace) ? [key, ...own.map((name) => `${name}:${key}`)] : [`${namespace}:${key}`];
}

const decryptedParts = (found: ConfigValue | undefined): unknown[] =>
  found?.secret ? (found.decrypted ?? [found.value]) : [];

/** Notes a secret that the program gets as plain text. A short text turns up in other values by chance, so it is not taken for one. */
export function noteDecrypted({ decryptedTexts }: Graph, plain: unknown): void {
  const texts = secretTexts(plain).filter(({ length }) => length >= DISTINCTIVE);
  decryptedTexts.push(...texts.flatMap(secretEncodings).filter((one) => !decryptedTexts.includes(one)));
}

function findConfig(graph: Graph, keys: readonly string[]): ConfigValue | undefined {
  const found = keys.flatMap((key): ConfigValue | ConfigValue[] => {
    graph.askedKeys.add(key);
    const value = graph.ownConfig.get(key);
    return value === undefined ? (graph.settings.config(key) ?? []) : [{ value }];
  });
  const chosen = found.find(({ file }) => !file) ?? found.sort((a, b) => (b.precedence ?? 0) - (a.precedence ?? 0))[0];
  // No message may quote a decrypted value, however the program reads it.
  for (const part of decryptedParts(chosen)) if (!graph.secrets.includes(part)) graph.secrets.push(part);
  if (chosen?.value != null) graph.givenConfig.set(keys[0]!, chosen);
  return chosen;
}

/** A config value by its `namespace:key`. */
export function configValue(fullKey: string): ConfigValue | undefined {
  const [graph, colon] = [currentGraph(), fullKey.indexOf(":")];
  const found = findConfig(
    graph,
    colon < 0 ? [fullKey] : spellings(graph, fullKey.slice(0, colon), fullKey.slice(colon + 1)),
  );
  return found?.value == null ? undefined : found;
}

/** The stack's settings, from `--config key=value`, else `KEELSON_CONFIG_<KEY>`, else `keelson.<stack>.yaml` and `keelson.yaml`. */
export class Config {
  /** The prefix of this object's keys, as in `database:size`. The project's own keys need none. */
  readonly name: string;
  readonly #graph = currentGraph();

  constructor(name?: string) {
    this.name = name ?? this.#graph.settings.project;
  }

  /** A string, or undefined if it is not set. */
  get<K extends string = string>(key: string, opts?: StringConfigOptions<K>): K | undefined {
    return this.readPlain(key, text(opts), opts);
  }

  /** A number, or undefined if it is not set. */
  getNumber(key: string, opts?: NumberConfigOptions): number | undefined {
    return this.readPlain(key, number(opts), opts);
  }

  /** `true` or `false`, or undefined if it is not set. */
  getBoolean(key: string): boolean | undefined {
    return this.readPlain(key, boolean);
  }

  /** A structure from the file, or JSON from elsewhere; undefined if it is not set. Its shape is not checked. */
  getObject<T>(key: string, opts?: ConfigOptions): T | undefined {
    return this.readPlain(key, object<T>(), opts);
  }

  /** Like `get`, as a secret Output. */
  getSecret<K extends string = string>(key: string, opts?: StringConfigOptions<K>): Output<K> | undefined {
    return this.readSecret(key, text(opts));
  }

  /** Like `getNumber`, as a secret Output. */
  getSecretNumber(key: string, opts?: NumberConfigOptions): Output<number> | undefined {
    return this.readSecret(key, number(opts));
  }

  /** Like `getBoolean`, as a secret Output. */
  getSecretBoolean(key: string): Output<boolean> | undefined {
    return this.readSecret(key, boolean);
  }

  /** Like `getObject`, as a secret Output. */
  getSecretObject<T>(key: string): Output<T> | undefined {
    return this.readSecret(key, object<T>());
  }

  /** Like `get`, but the key must be set. */
  require<K extends string = string>(key: string, opts?: StringConfigOptions<K>): K {
    return this.readPlain(key, text(opts), { ...opts, required: true, filled: true })!;
  }

  /** Like `getNumber`, but the key must be set. */
  requireNumber(key: string, opts?: NumberConfigOptions): number {
    return this.readPlain(key, number(opts), { ...opts, required: true })!;
  }

  /** Like `getBoolean`, but the key must be set. */
  requireBoolean(key: string): boolean {
    return this.readPlain(key, boolean, { required: true })!;
  }

  /** Like `getObject`, but the key must be set. */
  requireObject<T>(key: string, opts?: ConfigOptions): T {
    return this.readPlain(key, object<T>(), { ...opts, required: true })!;
  }

  /** Like `getSecret`, but the key must be set. */
  requireSecret<K extends string = string>(key: string, opts?: StringConfigOptions<K>): Output<K> {
    return this.readSecret(key, text(opts), { required: true })!;
  }

  /** Like `getSecretNumber`, but the key must be set. */
  requireSecretNumber(key: string, opts?: NumberConfigOptions): Output<number> {
    return this.readSecret(key, number(opts), { required: true })!;
  }

  /** Like `getSecretBoolean`, but the key must be set. */
  requireSecretBoolean(key: string): Output<boolean> {
    return this.readSecret(key, boolean, { required: true })!;
  }

  /** Like `getSecretObject`, but the key must be set. */
  requireSecretObject<T>(key: string): Output<T> {
    return this.readSecret(key, object<T>(), { required: true })!;
  }

  /** The spellings of a key, the usual one first. */
  private spellings(key: string): Spellings {
    return spellings(this.#graph, this.name, key);
  }

  private find(key: string): ConfigValue | undefined {
    return findConfig(this.#graph, this.spellings(key));
  }

  private parse<T>(key: string, { value, file }: ConfigValue, reader: Reader<T>): T {
    const [name] = this.spellings(key);
    const subject = `The config value ${name}${file ? ` in ${file}` : ""}`;
    if (holdsCiphertext(value)) {
      throw new KeelsonError(
        `${subject} is encrypted by Pulumi (secure: …), which Keelson can't read. ` +
          `Get it with \`pulumi config get\`, and ${this.howToSetSecret(name)}.`,
      );
    }
    return reader.parse(value, (what) => {
      throw new KeelsonError(`${subject} must be ${what}.`);
    });
  }

  /** @param filled whether an empty variable counts as missing */
  private readPlain<T>(
    key: string,
    reader: Reader<T>,
    { required = false, filled = false, unsecret = false } = {},
  ): T | undefined {
    const graph = this.#graph;
    const [name] = this.spellings(key);
    try {
      const found = this.find(key);
      if (found?.value == null || (filled && found.variable && isBlank(found)))
        return required ? this.missing(key, { isSecret: false }) : undefined;
      noteDecrypted(graph, graph.readAsSecret.get(name) ? found.value : decryptedParts(found));
      if (!unsecret) this.noteRead(name, { asSecret: false });
      const value = this.parse(key, found, reader);
      // The plan shows what a boolean decides, however it is read.
      if (found.secret && !unsecret && typeof value !== "boolean")
        throw new KeelsonError(
          `The config value ${name} is stored encrypted, and plans would show what the program computes from its plain value. ` +
            "Read it with requireSecret or getSecret. If it may be shown, pass { unsecret: true }.",
        );
      return value;
    } catch (error) {
      const { standIns } = graph.settings;
      if (!MissingValue.isInstance(error) || !(standIns === "all" || (standIns === "secrets" && error.isSecret)))
        throw error;
      graph.standIns.push({ name, isPlain: true });
      return reader.standIn;
    }
  }

  private readSecret<T>(key: string, reader: Reader<T>, { required = false } = {}): Output<T> | undefined {
    const graph = this.#graph;
    const [name] = this.spellings(key);
    try {
      const found = this.find(key);
      if (found?.value == null || isBlank(found)) return required ? this.missing(key, { isSecret: true }) : undefined;
      // An error about the value, or about what is made from it, must not quote it.
      graph.secrets.push(found.value);
      this.noteRead(name, { asSecret: true });
      const value = this.parse(key, found, reader);
      if (found.file && !found.secret)
        graph.warnOnce(
          `The secret ${name} is kept in plain text in ${found.file}. Instead, ${this.howToSetSecret(name)}.`,
        );
      return secret(value) as Output<T>;
    } catch (error) {
      const { standIns } = graph.settings;
      if (!MissingValue.isInstance(error) || !standIns) throw error;
      graph.standIns.push({ name, isPlain: false });
      // A structure gets no made-up value, since its fields are not known.
      const isMadeUp = standIns === "secrets" && typeof reader.standIn !== "object";
      return secret(isMadeUp ? reader.standIn : UNKNOWN) as Output<T>;
    }
  }

  /** Records whether a key was read as a secret. Nothing else tells that of a value from a variable or a flag. */
  private noteRead(name: string, { asSecret }: { asSecret: boolean }): void {
    const { readAsSecret } = this.#graph;
    if (readAsSecret.get(name) === !asSecret)
      throw new KeelsonError(
        `The config value ${name} is read both as a secret and as a plain value, which plans would show. ` +
          "Read it with requireSecret or getSecret everywhere. If it may be shown, pass { unsecret: true }.",
      );
    readAsSecret.set(name, asSecret);
  }

  private howToSetSecret(name: string): string {
    const { stack } = this.#graph.settings;
    const command = `keelson config set ${name} --secret${stack === "default" ? "" : ` --stack ${stack}`}`;
    return `set ${configVariable(name)}, or store it encrypted with \`${command}\``;
  }

  private missing(key: string, { isSecret }: { isSecret: boolean }): never {
    const [name] = this.spellings(key);
    const found = this.find(key);
    if (found && isBlank(found)) {
      throw new MissingValue(
        `The config value ${name} is required, and ${found.variable ?? "what was given"} is empty, which counts as missing. ` +
          "Give it a value. In CI, check that the secret or variable exists, and that this job may read it.",
        isSecret,
      );
    }
    const { settings } = this.#graph;
    const remedy = isSecret
      ? `It is a secret: ${this.howToSetSecret(name)}.`
      : `Pass --config ${name}=…, set ${configVariable(name)}, ` +
        `or add it under config in ${settings.configFile ?? `keelson.${settings.stack}.yaml`}.`;
    throw new MissingValue(
      `The config value ${name} is required. ${remedy}${settings.suggestKey?.(name) ?? ""}`,
      isSecret,
    );
  }
}
