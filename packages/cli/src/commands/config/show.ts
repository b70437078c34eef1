import {
  KeelsonError,
  SECRET_MARK,
  getPath,
  isRecord,
  mapLeaves,
  someLeaf,
  withoutControlCodes,
  visible,
  stringifyJson,
} from "@keelson/core";
import {
  Encrypted,
  type StackFile,
  closestKey,
  configVariables,
  isPattern,
  parseConfigFlags,
  readStackFile,
  revealed,
} from "@keelson/program";
import type { Context } from "../../context";
import { table, warningLine } from "../../render/messages";
import { inline } from "../../render/values";
import { colorsFor } from "../../terminal";
import { type ConfigFlags, checkStackName, parseKey } from "./target";

/** One value, as `--json` lists it. */
interface Row {
  key: string;
  value: unknown;
  secret: boolean;
  /** Where the value is set: a file, a variable, or `--config`. */
  from: string;
}

function read({ script, terminal }: Context, flags: ConfigFlags): StackFile {
  const stack = checkStackName(flags.stack ?? "default");
  if (isPattern(stack)) throw new KeelsonError(`Name one stack that ${stack} matches.`);
  const file = readStackFile(stack, script?.file);
  for (const warning of file.warnings) terminal.err(warningLine(terminal.clean(warning), colorsFor(process.stderr)));
  return file;
}

/** The value that a flag or a variable gives a key. Every variable counts as a secret, since CI passes secrets that way. */
function findOverride(key: string, flags: ConfigFlags): Row | undefined {
  const flag = parseConfigFlags(flags.config ?? []).get(key);
  if (flag !== undefined) return { key, value: flag, secret: false, from: "--config" };
  const from = configVariables(key).find((name) => process.env[name] !== undefined);
  return from === undefined ? undefined : { key, value: process.env[from], secret: true, from };
}

function fromFiles({ config, sections }: StackFile, keys: string[]): Row | undefined {
  const value = getPath(config, keys);
  const from = sections.findLast((section) => getPath(section.config, keys) !== undefined)?.name;
  const secret = someLeaf(value, (leaf) => leaf instanceof Encrypted);
  return value === undefined || from === undefined ? undefined : { key: keys.join("."), value, secret, from };
}

/** A row as it is printed. A secret is decrypted only with `--show-secrets`. */
function shown(row: Row, { showSecrets }: ConfigFlags): Row {
  if (showSecrets || !row.secret) return { ...row, value: revealed(row.value).value };
  const hide = (leaf: unknown): unknown => (leaf instanceof Encrypted || leaf === row.value ? SECRET_MARK : leaf);
  return { ...row, value: mapLeaves(row.value, hide) };
}

export function get(context: Context, key: string, flags: ConfigFlags): void {
  const { terminal } = context;
  const [first = "", ...inner] = parseKey(key, flags);
  const file = read(context, flags);
  const override = findOverride(first, flags);
  if (override && inner.length > 0)
    throw new KeelsonError(`${first} is set whole by ${override.from}. Get it without --path.`);
  const found = override ?? fromFiles(file, [first, ...inner]);
  if (found?.value == null) {
    const meant = closestKey(
      key,
      Object.keys(file.config).filter((one) => one !== key),
    );
    const hint = meant
      ? ` Did you mean ${meant}?`
      : key.includes(".") && !flags.path
        ? " For a part of a map, pass --path."
        : "";
    throw new KeelsonError(`${key} is not set for the stack ${flags.stack ?? "default"}.${hint}`);
  }
  const row = shown(found, flags);
  const text = flags.json
    ? stringifyJson({ ok: true, ...row }, 2)
    : typeof row.value === "string"
      ? row.value
      : stringifyJson(row.value);
  terminal.out(process.stdout.isTTY ? withoutControlCodes(text) : text);
  if (row.secret && !flags.showSecrets) terminal.err("note: --show-secrets shows it.");
}

/** A map is listed by its parts, since each may come from another file. */
function listParts(file: StackFile, keys: string[]): Row[] {
  const value = getPath(file.config, keys);
  const parts = isRecord(value) ? Object.keys(value) : [];
  return parts.length > 0
    ? parts.flatMap((key) => listParts(file, [...keys, key]))
    : [fromFiles(file, keys) ?? []].flat();
}

function listPins({ sections, undecrypted, ...file }: StackFile): Row[] {
  const pins = (
    ["context", "namespace", "stateNamespace", "maxDeletes", "keepRevisions", "reconcile"] as const
  ).flatMap((key) => {
    const section = sections.findLast((one) => key in one.pins || one.undecrypted?.pins.includes(key));
    const secret = undecrypted?.pins.includes(key) ?? false;
    return section ? [{ key, value: secret ? SECRET_MARK : file[key], secret, from: section.name }] : [];
  });
  const { name = "", recipients } = sections.findLast((one) => one.recipients) ?? {};
  return [...pins, ...(recipients ? [{ key: "recipients", value: recipients, secret: false, from: name }] : [])];
}

export function list(context: Context, flags: ConfigFlags): void {
  const { terminal } = context;
  const file = read(context, flags);
  const keys = [...new Set([...Object.keys(file.config), ...parseConfigFlags(flags.config ?? []).keys()])];
  const known = keys.flatMap((key) => findOverride(key, flags) ?? listParts(file, [key]));
  // The key of a variable can't be told from its name.
  const variables = Object.entries(process.env)
    .filter(([name]) => name.startsWith("KEELSON_CONFIG_") && !keys.some((key) => configVariables(key).includes(name)))
    .map(([from, value]) => ({ key: from.slice("KEELSON_CONFIG_".length), value, secret: true, from }));
  const config = [...known, ...variables].map((row) => shown(row, flags));
  const settings = listPins(file);
  if (flags.json)
    return terminal.out(stringifyJson({ ok: true, stack: flags.stack ?? "default", settings, config }, 2));

  const cell = ({ key, value }: Row, heading: string): string => {
    const text =
      heading === "SETTING" && key === "recipients"
        ? `${(value as string[]).length}`
        : typeof value === "string" && /^[\w.]+$/.test(value)
          ? value
          : inline(value);
    return text.length > 60 && !flags.showSecrets ? `${text.slice(0, 59)}…` : text;
  };
  const tables = Object.entries({ SETTING: settings, KEY: config })
    .filter(([, rows]) => rows.length > 0)
    .map(([heading, rows]) =>
      table([
        [heading, "VALUE", "FROM"],
        ...rows.map((row) => [visible(row.key), cell(row, heading), visible(row.from)]),
      ]),
    );
  terminal.out(tables.join("\n\n") || "Nothing is set.");
}
