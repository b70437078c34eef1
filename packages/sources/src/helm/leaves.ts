import { getField, isRecord, type Fields, type Path } from "@keelson/core";
import { isCertificate, type RandomCall } from "./random-calls";

/** One scalar of an object. */
export interface Leaf {
  path: Path;
  /** The scalar. A Secret's text is in base64, as it is in the cluster. */
  value: unknown;
}

/** An object's scalars, by a key that stays the same when a list gains an item with another name. */
export function leavesOf(object: Fields): Map<string, Leaf> {
  const leaves = new Map<string, Leaf>();
  const visit = (value: unknown, path: Path, key: string): void => {
    if (isRecord(value))
      for (const [name, part] of Object.entries(value)) visit(part, [...path, name], `${key}/${name}`);
    else if (Array.isArray(value)) {
      const names = value.map((item: unknown) => getField(item, "name"));
      const isNamed = new Set(names).size === names.length && names.every((name) => typeof name === "string");
      value.forEach((item, index) => visit(item, [...path, index], `${key}/${isNamed ? String(names[index]) : index}`));
    } else if (isStringData(object, path))
      leaves.set(`/data/${path[1]}`, { path, value: Buffer.from(String(value ?? "")).toString("base64") });
    else leaves.set(key, { path, value });
  };
  visit(object, [], "");
  return leaves;
}

export const isStringData = (object: Fields, path: Path): boolean =>
  object.kind === "Secret" && path[0] === "stringData";

function decodeRun(run: string): string {
  const text = Buffer.from(run, "base64").toString();
  return Buffer.from(text).toString("base64") === run && !/\ufffd|[^\P{Cc}\t\n\r]/u.test(text) ? text : run;
}

/** A value as it is, and with the base64 in it decoded once, twice and three times. */
export function layersOf(value: unknown): string[] {
  const layers = [String(value ?? "")];
  while (layers.length < 4) layers.push(layers.at(-1)!.replace(/[A-Za-z0-9+/]{4,}={0,2}/g, decodeRun));
  return layers;
}

export const wordsOf = (value: unknown): string[] =>
  layersOf(value)
    .at(-1)!
    .match(/[A-Za-z0-9]+/g) ?? [];

/**
 * The words that two renderings of a value have in common, and that so come from its template. They are compared in place
 * where that is possible, since the seconds of one time may be the minutes of the other.
 */
export function steadyWords(one: unknown, other: unknown): Set<string> {
  const [words, again] = [wordsOf(one), wordsOf(other)];
  const anywhere = new Set(again);
  return new Set(words.filter((word, at) => (words.length === again.length ? again[at] === word : anywhere.has(word))));
}

/** The length from which a result is searched for. A shorter one may occur in a text by chance. */
const UNMISTAKABLE = 4;

/** The texts by which a call's result can be found in an object. */
export function textsOf({ name, result }: RandomCall): string[] {
  if (name === "now") return [];
  const texts = isCertificate(result) ? [result.Cert, result.Key] : [String(result)];
  return texts.map((text) => text.trim()).filter((text) => text.length >= UNMISTAKABLE);
}

/** The places of a text in another. Templates often change the case of a random text. */
export function positionsOf(text: string, within: string): number[] {
  const fold = (one: string): string => one.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  const [sought, all] = [fold(text), fold(within)];
  const found: number[] = [];
  for (let at = all.indexOf(sought); at >= 0; at = all.indexOf(sought, at + sought.length)) found.push(at);
  return found;
}

/** The calls whose results a value holds. */
export function callsIn(value: unknown, calls: readonly RandomCall[]): RandomCall[] {
  const all = [...new Set(layersOf(value))].join("\0");
  return calls.filter((call) => textsOf(call).some((text) => positionsOf(text, all).length > 0));
}
