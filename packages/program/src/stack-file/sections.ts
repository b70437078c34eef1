import { readFileSync } from "node:fs";
import path from "node:path";
import {
  type Fields,
  KeelsonError,
  type MissingValue,
  anyMap,
  conform,
  formatLocation,
  getField,
  mapFields,
  matchesWildcard,
  someLeaf,
} from "@keelson/core";
import * as v from "valibot";
import { type Exemption, type PolicyListing, readExemptions, readListings } from "../policy-settings";
import { RECONCILE } from "../reconcile-schema";
import { Encrypted } from "./encrypted";
import { type OpenedFile, type Parsed, openSettings, revealed } from "./parse";

const pinnedName = v.string("a name");
const count = (least: number, most: number, range: string) =>
  v.message(
    v.pipe(v.string(), v.digits(), v.transform(Number), v.minValue(least), v.maxValue(most)),
    `a whole number, ${range}`,
  );

/** The settings that fix where and how a stack is deployed. Each message completes "KEY must be …". */
const PINS = v.partial(
  v.object({
    context: pinnedName,
    namespace: pinnedName,
    stateNamespace: pinnedName,
    maxDeletes: count(0, Infinity, "0 or more"),
    keepRevisions: count(1, 1000, "from 1 to 1000"),
    // `none` overrides the setting of a farther file.
    reconcile: v.lazy((given) => (given === "none" ? v.literal("none") : RECONCILE)),
  }),
);

export type Pins = v.InferOutput<typeof PINS>;

const names = (what: string) =>
  v.message(
    v.pipe(
      v.unknown(),
      v.transform((given) => [given ?? []].flat()),
      v.array(v.pipe(v.string(), v.nonEmpty())),
    ),
    `a list of ${what}`,
  );

/** The settings that tie a stack to others. Each message completes "KEY must be …". */
const RELATIONS = v.partial(
  v.object({
    programs: names("folders, files or patterns"),
    needs: names("programs"),
    onlyStacks: names("stacks or patterns"),
    promote: names("config keys"),
    after: names("stacks or patterns"),
  }),
);

export type Relations = v.InferOutput<typeof RELATIONS>;

/** The top level of a settings file, or one entry of its `stacks`. */
export interface Section {
  /** The section's name in messages: `keelson.yaml (pr-*)`. */
  name: string;
  file: string;
  /** The key under `stacks`. */
  pattern?: string | undefined;
  config: Fields;
  pins: Pins;
  relations: Relations;
  recipients?: string[] | undefined;
  /** Reads the policies and exemptions. Only commands that run policies call it, since it may have to decrypt. */
  readPolicies(): { listings: PolicyListing[]; exemptions: Exemption[] };
  isSops: boolean;
  /** Why this user can't decrypt the section, and the pins that are unreadable as a result. */
  undecrypted?: { error: MissingValue; pins: (keyof Pins)[] } | undefined;
}

const PIN_KEYS = v.keyof(PINS).options;
const RELATION_KEYS = v.keyof(RELATIONS).options;
/** The keys that only the top level of `keelson.yaml` has. */
const TOP_KEYS = ["stacks", "programs", "onlyStacks"];
const KEYS = ["config", ...PIN_KEYS, "recipients", "policies", "exemptions", "needs", "promote", "after"];

const RECIPIENTS = v.optional(v.array(v.string()));
const STACKS = v.pipe(anyMap(), v.transform(Object.keys), v.array(v.pipe(v.string(), v.regex(/^[\w.*?-]{1,100}$/))));

type Refuse = (cause: string) => never;

/** A scalar as it is spelt, so that the namespace `007` keeps its name. Anything else stays as it is. */
function spelling({ typed, spelled }: Parsed): unknown {
  const { value } = revealed(typed);
  return typeof value === "object" ? value : String(revealed(spelled).value);
}

function readConfig({ typed, spelled }: Parsed, refuse: Refuse): Fields {
  const settings = conform(anyMap(), typed ?? {}, () => refuse("config must be a map of keys and values."));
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
  return conform(RECIPIENTS, list, () => refuse("recipients must be a list of age public keys."));
}

const member = ({ typed, spelled }: Parsed, key: string): Parsed => ({
  typed: getField(typed, key),
  spelled: getField(spelled, key),
});

/** A list that this user can't decrypt is left out. The commands that deploy refuse such a file as a whole. */
function readRelations(parsed: Parsed, { undecrypted }: OpenedFile, refuse: Refuse): Relations {
  const given = RELATION_KEYS.flatMap((key) => {
    const { typed, spelled } = member(parsed, key);
    if (typed === undefined || (undecrypted && someLeaf(typed, (leaf) => leaf instanceof Encrypted))) return [];
    return [[key, typed === null ? [] : revealed(spelled).value]];
  });
  return conform(RELATIONS, Object.fromEntries(given), (expected, [key]) => refuse(`${key} must be ${expected}.`));
}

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
  const fields = conform(anyMap(), parsed.typed ?? {}, () =>
    refuse(`it must be a map, with the keys ${keys.join(", ")}.`),
  );
  const stray = Object.keys(fields).find((key) => !keys.includes(key));
  if (stray && TOP_KEYS.includes(stray)) refuse(`${stray} belongs at the top level of keelson.yaml.`);
  if (stray)
    refuse(
      `${JSON.stringify(stray)} is not a key of a stack's file. Its keys are ${keys.join(", ")}; settings go under config.`,
    );
  const given = PIN_KEYS.filter((key) => key in fields);
  const lost = opened.undecrypted
    ? given.filter((key) => someLeaf(fields[key], (leaf) => leaf instanceof Encrypted))
    : [];
  const pins = given.filter((key) => !lost.includes(key)).map((key) => [key, spelling(member(parsed, key))]);
  return {
    name,
    ...place,
    config: readConfig(member(parsed, "config"), refuse),
    pins: conform(PINS, Object.fromEntries(pins), (expected, [key]) => refuse(`${key} must be ${expected}.`)),
    relations: readRelations(parsed, opened, refuse),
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
  const top = readSection(opened, opened, { file }, shared ? [...KEYS, ...TOP_KEYS] : KEYS);
  const stacks = member(opened, "stacks");
  const patterns = conform(STACKS, stacks.typed ?? {}, () => {
    throw new KeelsonError(
      `${top.name}: stacks must be a map from a stack's name, or a pattern such as pr-*, to its settings.`,
    );
  }).sort((a, b) => Number(isPattern(b)) - Number(isPattern(a)));
  return [top, ...patterns.map((pattern) => readSection(member(stacks, pattern), opened, { file, pattern }, KEYS))];
}
