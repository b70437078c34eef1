import { spend } from "../budget";
import { fail, refuse } from "../errors";
import { expected, numeric, type Value } from "./values";

/** The most bits of an integer: about the 4,300 digits beyond which Python refuses to print an integer. */
export const MAX_BITS = 14_284;
const TOO_LARGE = 1n << BigInt(MAX_BITS);

export function overflow(): never {
  return fail("a number is too large. Check the powers and products.");
}

export function bounded(integer: bigint): bigint {
  const size = magnitude(integer);
  if (size > Number.MAX_SAFE_INTEGER) spend(bits(size) / 64);
  return size < TOO_LARGE ? integer : overflow();
}

export function magnitude(integer: bigint): bigint {
  return integer < 0n ? -integer : integer;
}

export function bits(integer: bigint): number {
  return magnitude(integer).toString(2).length;
}

export function isNegative(number: number | bigint): boolean {
  return number < 0 || Object.is(number, -0);
}

export function asFloat(value: Value): number {
  const number = numeric(value) ?? expected("a number", value);
  return typeof number === "number" || Number.isFinite(Number(number)) ? Number(number) : overflow();
}

export function truncate(number: number | bigint): bigint {
  if (typeof number === "bigint") return number;
  return Number.isFinite(number) ? BigInt(Math.trunc(number)) : fail("infinity and NaN are not integers.");
}

/** The exact size of a finite number, as a numerator and a denominator. */
export function fraction(number: number | bigint): [bigint, bigint] {
  if (typeof number === "bigint") return [magnitude(number), 1n];
  let [scaled, shift] = [Math.abs(number), 0n];
  for (; !Number.isInteger(scaled); shift++) scaled *= 2;
  return [BigInt(scaled), 1n << shift];
}

/** The float nearest to a quotient. Converting both sides first would round twice. */
export function quotient(numerator: bigint, denominator: bigint): number {
  const shift = 66 + bits(denominator) - bits(numerator);
  const top = magnitude(numerator) << BigInt(Math.max(shift, 0));
  const bottom = magnitude(denominator) << BigInt(Math.max(-shift, 0));
  const half = Math.trunc(shift / 2);
  const size = numerator && Number((top / bottom) | (top % bottom ? 1n : 0n)) * 2 ** -half * 2 ** (half - shift);
  if (size === Infinity) overflow();
  return numerator < 0n === denominator < 0n ? Number(size) : -Number(size);
}

/** The size of a number times 10 to the `places`, rounded exactly, with ties going to the even side. */
export function scaled(number: number | bigint, places: number): bigint {
  if (Math.abs(places) > 1000) refuse("a precision beyond 1,000 digits", "Use a smaller one.");
  let [top, bottom] = fraction(number);
  if (places >= 0) top *= 10n ** BigInt(places);
  else bottom *= 10n ** BigInt(-places);
  const [whole, rest] = [top / bottom, (top % bottom) * 2n];
  return rest > bottom || (rest === bottom && whole % 2n) ? whole + 1n : whole;
}

export function round(number: number | bigint, places: number): number | bigint {
  if (typeof number === "bigint") {
    return places >= 0 ? number : scaled(number, places) * 10n ** BigInt(-places) * (number < 0n ? -1n : 1n);
  }
  if (!Number.isFinite(number)) return number;
  return Number(`${isNegative(number) ? "-" : ""}${scaled(number, places)}e${-places}`);
}

function asciiOnly(text: string): string {
  return /(?![0-9])\p{Nd}/u.test(text) ? refuse("a number in digits other than 0 to 9") : text;
}

const BASES: Record<string, number> = { "0x": 16, "0o": 8, "0b": 2 };

/** Python's `int(text, base)` of a stripped text, or nothing where that fails. */
export function parseInteger(text: string, given: number): bigint | undefined {
  const unsigned = asciiOnly(text)
    .replace(/^[+-]/, "")
    .replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  const marked = BASES[unsigned.slice(0, 2)];
  const base = given === 0 ? (marked ?? 10) : given;
  const digits = marked === base ? unsigned.slice(2).replace(/^_/, "") : unsigned;
  if (base < 2 || base > 36 || !digits || /^_|__|_$/.test(digits)) return undefined;
  if (given === 0 && !marked && /^0.*[1-9]/.test(digits)) return undefined;
  let result = 0n;
  for (const character of digits.replaceAll("_", "")) {
    const digit = parseInt(character, base);
    if (Number.isNaN(digit)) return undefined;
    result = bounded(result * BigInt(base) + BigInt(digit));
  }
  return text.startsWith("-") ? -result : result;
}

/** Python's `float(text)` of a stripped text, or nothing where that fails. */
export function parseDecimal(text: string): number | undefined {
  if (/^[+-]?nan$/i.test(text)) return NaN;
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  const plain = asciiOnly(text).replace(/(?<=\d)_(?=\d)/g, "");
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(plain) ? Number(plain) : undefined;
}
