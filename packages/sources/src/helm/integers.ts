import { isRecord, replaceSecrets, type Evaluated, type Fields } from "@keelson/core";
import { flag } from "./workspace";

/**
 * Which integers of a program's `values` reach the templates as integers. Helm reads a number from a file as a float,
 * which a template prints as `1e+06` from a million on, so those are passed as with `--set`. It is a stored format.
 */
export interface Integers {
  /** Whether integers below a million are passed as integers too. */
  small?: boolean | undefined;
  /** The integers that the release has had as floats, as `path=value`. */
  floats: string[];
}

type Integer = number | bigint;

const isInteger = (value: unknown): value is Integer =>
  (typeof value === "bigint" || Number.isInteger(value)) &&
  BigInt.asIntN(64, BigInt(value as Integer)) === BigInt(value as Integer);
const isLarge = (value: Integer): boolean => Math.abs(Number(value)) >= 1e6;

/** The values with each integer replaced. `setting` is what `--set` would take for it. */
function mapIntegers(value: unknown, change: (one: Integer, setting: string) => unknown, path = ""): unknown {
  if (Array.isArray(value)) return value.map((item, index) => mapIntegers(item, change, `${path}[${index}]`));
  if (!isRecord(value)) return isInteger(value) ? change(value, `${path.slice(1)}=${BigInt(value)}`) : value;
  const member = ([key, part]: [string, unknown]): [string, unknown] => [
    key,
    key ? mapIntegers(part, change, `${path}.${key.replace(/[\\.,=[]/g, "\\$&")}`) : part,
  ];
  return Object.fromEntries(Object.entries(value).map(member));
}

function listSettings(values: unknown, test: (one: Integer) => boolean): string[] {
  const settings: string[] = [];
  mapIntegers(values, (one, setting) => test(one) && settings.push(setting));
  return settings;
}

/** The large integers among some values, for `Integers.floats`. With a text, only those that it spells as floats. */
export function asFloats(values: unknown, text?: string): string[] {
  const spelling = (one: Integer): string =>
    Number(one)
      .toExponential()
      .replace(/\+(\d)$/, "+0$1");
  return listSettings(values, (one) => isLarge(one) && (text?.includes(spelling(one)) ?? true));
}

/**
 * Splits values into what helm reads from a file and from `--set`. A secret can't go on a command line, so a large
 * integer that is one is given as text.
 * @param given the program's own `values`, since those of files are read as Helm reads them
 */
export function passIntegers(
  merged: Evaluated<Fields | undefined>,
  given: unknown,
  { small, floats }: Integers,
): { values: unknown; flags: string[] } {
  const wanted = new Set(
    listSettings(given, (one) => small === true || isLarge(one)).filter((one) => !floats.includes(one)),
  );
  const open = listSettings(
    replaceSecrets(merged.value, merged.secrets, () => null),
    () => true,
  );
  const isText = (one: Integer, setting: string): boolean =>
    isLarge(one) && wanted.has(setting) && !open.includes(setting);
  return {
    values: mapIntegers(merged.value ?? {}, (one, setting) => (isText(one, setting) ? String(one) : one)),
    flags: open.filter((one) => wanted.has(one)).flatMap((one) => flag("set", one)),
  };
}
