import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { type Fields, KeelsonError, formatLocation, getField, isRecord, mapFields } from "@keelson/core";
import { decode } from "@keelson/sources";
import type * as Yaml from "js-yaml";

/** What `keelson.<stack>.yaml` holds. */
export interface StackFile {
  /** For messages. */
  name?: string;
  config: Fields;
  context?: string;
  namespace?: string;
  stateNamespace?: string;
}

const PINS = ["context", "namespace", "stateNamespace"] as const;

function parse(text: string, name: string): { typed: unknown; spelled: unknown } {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Config is synchronous, and most stacks have no file.
  const yaml = require("js-yaml") as typeof Yaml;
  const merge = (yaml as unknown as { types: { merge: Yaml.Type } }).types.merge;
  const load = (schema: Yaml.Schema): unknown => {
    const documents = yaml
      .loadAll(text, undefined, { schema: schema.extend({ implicit: [merge] }) })
      .filter((document) => document != null);
    if (documents.length > 1) throw new KeelsonError(`${name} holds several YAML documents. Join them into one.`);
    return documents[0];
  };
  try {
    const typed = load(yaml.CORE_SCHEMA);
    // Tags such as `!!int` are unknown to the schema that keeps every value as text.
    return { typed, spelled: /(^|\s)!!/.test(text) ? typed : load(yaml.FAILSAFE_SCHEMA) };
  } catch (error) {
    if (!(error instanceof yaml.YAMLException)) throw error;
    // The parser's own message quotes the line, which may hold a secret.
    throw new KeelsonError(`${name}:${error.mark.line + 1}: this is not valid YAML: ${error.reason}.`);
  }
}

function read(file: string): StackFile {
  const name = formatLocation({ file });
  const { typed, spelled } = parse(decode(readFileSync(file), name), name);
  const refuse = (cause: string): never => {
    throw new KeelsonError(`${name}: ${cause}`);
  };
  if (typed === undefined) return { name, config: {} };
  if (!isRecord(typed)) return refuse(`it must be a map, with the keys config, ${PINS.join(", ")}.`);
  const stray = Object.keys(typed).find((key) => !["config", ...PINS].includes(key));
  if (stray)
    refuse(
      `${JSON.stringify(stray)} is not a key of a stack's file. Its keys are config, ${PINS.join(", ")}; settings go under config.`,
    );
  const settings = typed.config ?? {};
  if (!isRecord(settings)) return refuse("config must be a map of keys and values.");

  // `version: 1.10` means the text 1.10 until the program asks for a number.
  const config = mapFields(settings, (value, key) => {
    if (getField(value, "secure") !== undefined)
      refuse(`${key} is a secret encrypted by Pulumi, which Keelson can't read. Pass it in an environment variable.`);
    return typeof value === "object" ? value : getField(getField(spelled, "config"), key);
  });
  const pins = PINS.filter((key) => key in typed).map((key) => [
    key,
    typeof typed[key] === "object" ? refuse(`${key} must be a name.`) : String(getField(spelled, key)),
  ]);
  return { name, config, ...Object.fromEntries(pins) };
}

/** Reads the stack's file from the program's folder or, failing that, the working directory. */
export function readStackFile(stack: string, programFile: string | undefined): StackFile {
  const folders = [path.dirname(path.resolve(programFile ?? "stack.ts")), process.cwd()];
  const names = path.basename(stack) === stack ? [`keelson.${stack}.yaml`, `keelson.${stack}.yml`] : [];
  const file = folders.flatMap((folder) => names.map((name) => path.join(folder, name))).find(existsSync);
  return file ? read(file) : { config: {} };
}
