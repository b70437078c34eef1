import { readFileSync } from "node:fs";
import path from "node:path";
import {
  type Fields,
  KeelsonError,
  type MissingValue,
  formatLocation,
  getField,
  isRecord,
  mapFields,
  matchesWildcard,
} from "@keelson/core";
import { type Exemption, type PolicyListing, readExemptions, readListings } from "../policy-settings";
import { Encrypted } from "./encrypted";
import { type OpenedFile, type Parsed, openSettings, revealed } from "./parse";

export const NAMES = ["context", "namespace", "stateNamespace"] as const;
export const LIMITS = { maxDeletes: [0, Infinity], keepRevisions: [1, 1000] } as const;

export type Pins = Partial<Record<(typeof NAMES)[number], string> & Record<keyof typeof LIMITS, number>>;

/** The top level of a settings file, or one entry of its `stacks`. */
export interface Section {
  /** For messages: `keelson.yaml (pr-*)`. */
  name: string;
  file: string;
  /** The key under `stacks`. */
  pattern?: string | undefined;
  config: Fields;
  pins: Pins;
  recipients?: string[] | undefined;
  /** Asked only by the commands that run policies, since it may have to decrypt. */
  readPolicies(): { listings: PolicyListing[]; exemptions: Exemption[] };
  isSops: boolean;
  /** Why this user can't decrypt it, and the pins that are lost for that. */
  undecrypted?: { error: MissingValue; pins: (keyof Pins)[] } | undefined;
}

const PINS = [...NAMES, ...(Object.keys(LIMITS) as (keyof typeof LIMITS)[])];
const KEYS = ["config", ...PINS, "recipients", "policies", "exemptions"];

type Refuse = (cause: string) => never;

function readPin(key: keyof Pins, { typed, spelled }: Parsed, refuse: Refuse): string | number {
  const text = String(revealed(spelled).value);
  if (key !== "maxDeletes" && key !== "keepRevisions")
    return typeof revealed(typed).value === "object" ? refuse(`${key} must be a name.`) : text;
  const [least, most] = LIMITS[key];
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  return refuse(
    `${key} must be a whole number, ${most === Infinity ? `${least} or more` : `from ${least} to ${most}`}.`,
  );
}

function readConfig({ typed, spelled }: Parsed, refuse: Refuse): Fields {
  const settings = typed ?? {};
  if (!isRecord(settings)) return refuse("config must be a map of keys and values.");
  return mapFields(settings, (value, key) => {
    if (getField(value, "secure") !== undefined)
      refuse(
        `${key} is a secret encrypted by Pulumi, which Keelson can't read. Pass it in an environment variable, ` +
          `or remove it and run \`keelson config set ${key} --secret\`.`,
      );
    // `version: 1.10` means the text 1.10 until the program asks for a number.
    return typeof value === "object" && !(value instanceof Encrypted) ? value : getField(spelled, key);
  });
}

function readRecipients(value: unknown, refuse: Refuse): string[] | undefined {
  const list = value == null ? undefined : [value].flat().filter((one) => !(one instanceof Encrypted));
  return !list || list.every((one) => typeof one === "string")
    ? list
    : refuse("recipients must be a list of age public keys.");
}

const member = ({ typed, spelled }: Parsed, key: string): Parsed => ({
  typed: getField(typed, key),
  spelled: getField(spelled, key),
});

function readSection(
  parsed: Parsed,
  opened: OpenedFile,
  place: Pick<Section, "file" | "pattern">,
  keys: string[],
): Section {
  const name = formatLocation(place) + (place.pattern === undefined ? "" : ` (${place.pattern})`);
  const refuse: Refuse = (cause) => {
    throw new KeelsonError(`${name}: ${cause}`);
  };
  const fields = parsed.typed ?? {};
  if (!isRecord(fields)) return refuse(`it must be a map, with the keys ${keys.join(", ")}.`);
  const stray = Object.keys(fields).find((key) => !keys.includes(key));
  if (stray === "stacks") refuse("stacks belongs at the top level of keelson.yaml.");
  if (stray)
    refuse(
      `${JSON.stringify(stray)} is not a key of a stack's file. Its keys are ${keys.join(", ")}; settings go under config.`,
    );
  const given = PINS.filter((key) => key in fields);
  const lost = opened.undecrypted ? given.filter((key) => fields[key] instanceof Encrypted) : [];
  return {
    name,
    ...place,
    config: readConfig(member(parsed, "config"), refuse),
    pins: Object.fromEntries(
      given.filter((key) => !lost.includes(key)).map((key) => [key, readPin(key, member(parsed, key), refuse)]),
    ),
    recipients: readRecipients(fields.recipients, refuse),
    readPolicies: () => ({
      listings: readListings(revealed(fields.policies).value, path.dirname(place.file), refuse),
      exemptions: readExemptions(revealed(fields.exemptions).value, refuse),
    }),
    isSops: opened.isSops,
    undecrypted: opened.undecrypted && { error: opened.undecrypted, pins: lost },
  };
}

export const isPattern = (name: string): boolean => /[*?]/.test(name);

export const matchesStack = (pattern: string, stack: string): boolean =>
  matchesWildcard(pattern, stack, { anyCharacter: true });

/** The sections of a file: its top level and, if all stacks share it, its patterns and then its stacks by name. */
export function readSections(
  file: string,
  { shared }: { shared: boolean },
  content: Buffer = readFileSync(file),
): Section[] {
  const opened = openSettings(content, formatLocation({ file }));
  const top = readSection(opened, opened, { file }, shared ? [...KEYS, "stacks"] : KEYS);
  const stacks = member(opened, "stacks");
  const entries = stacks.typed ?? {};
  if (!isRecord(entries) || Object.keys(entries).some((pattern) => !/^[\w.*?-]{1,100}$/.test(pattern)))
    throw new KeelsonError(
      `${top.name}: stacks must be a map from a stack's name, or a pattern such as pr-*, to its settings.`,
    );
  const patterns = Object.keys(entries).sort((a, b) => Number(isPattern(b)) - Number(isPattern(a)));
  return [top, ...patterns.map((pattern) => readSection(member(stacks, pattern), opened, { file, pattern }, KEYS))];
}
