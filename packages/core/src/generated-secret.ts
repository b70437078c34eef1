import { getField } from "@keelson/data";
import type { Generator } from "./bodies";
import { getDeclaration } from "./declare";
import { KeelsonError } from "./errors";
import { currentGraph } from "./graph";
import { ObjectResource, defineFields } from "./object-resource";
import type { CustomResourceOptions } from "./options";
import type { Output } from "./output";
import type { Input } from "./output-types";

type TextMap = Input<Record<string, Input<string>>>;

/** How to make one random value. */
export interface GeneratedValue {
  /** @default 32 */
  length?: number;
  /** The characters to choose from. @default letters and digits */
  alphabet?: string;
  /** Any text, such as a date. A new value is made whenever it is added or changes. It is not secret. */
  rotation?: string;
}

/** The arguments of a GeneratedSecret. */
export interface GeneratedSecretArgs {
  metadata?: Input<{ name?: Input<string>; namespace?: Input<string>; labels?: TextMap; annotations?: TextMap }>;
  /** The keys to make values for. A key that has a value keeps it, unless its `rotation` changes. @default ["password"] */
  keys?: string[] | Record<string, GeneratedValue>;
  /** Fixed values to keep beside them. */
  stringData?: TextMap;
  /** @default "Opaque" */
  type?: Input<string>;
}

const LETTERS_AND_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

function generator(where: string, settings: GeneratedValue): Generator {
  const { length = 32, alphabet = LETTERS_AND_DIGITS, rotation, ...rest } = settings;
  const characters = [...new Set(alphabet)];
  if (!Number.isInteger(length) || length < 1)
    throw new KeelsonError(`${where}: length must be a whole number above 0.`);
  if (characters.length < 2) throw new KeelsonError(`${where}: alphabet needs at least two different characters.`);
  if (rotation !== undefined && (typeof rotation !== "string" || !rotation))
    throw new KeelsonError(`${where}: rotation must be a plain string that is not empty, such as "2027-01".`);
  for (const name of Object.keys(rest))
    currentGraph().warnOnce(`${where}: ${name} has no effect. The settings are length, alphabet and rotation.`);
  return { length, alphabet: characters.join(""), rotation };
}

/** A Secret whose random values are made once, and from then on kept from the live object. */
export class GeneratedSecret extends ObjectResource {
  declare readonly metadata: Output<{ name: string; namespace: string; uid: string }>;
  /** The values, in base64. */
  declare readonly data: Output<Record<string, string>>;
  /** The values, as text. */
  declare readonly stringData: Output<Record<string, string>>;

  constructor(name: string, args: GeneratedSecretArgs = {}, opts?: CustomResourceOptions) {
    const { keys = ["password"], ...fields } = args;
    const settings = Array.isArray(keys) ? keys.map((key) => [key, {}] as const) : Object.entries(keys);
    const fixed = settings.find(([key]) => getField(fields.stringData, key) !== undefined);
    if (fixed) throw new KeelsonError(`GeneratedSecret ${name}: ${fixed[0]} is in both keys and stringData. Keep one.`);
    const generated = Object.fromEntries(
      settings.map(([key, value]) => [key, generator(`GeneratedSecret ${name}, key ${key}`, value)]),
    );
    super(name, fields, opts, { body: { role: "object", apiVersion: "v1", kind: "Secret", generated } });
  }

  static override isInstance(value: unknown): value is GeneratedSecret {
    const body = getDeclaration(value)?.body;
    return body?.role === "object" && body.generated !== undefined;
  }
}

defineFields(GeneratedSecret.prototype, ["data", "stringData"]);
