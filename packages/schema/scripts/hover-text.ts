import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { digestsFile, fieldsFile, kindsFile, type Descriptions } from "../src/catalogue/files";
import { catalogueFormat, valueAt } from "../src/catalogue/format";
import { minorsBetween } from "../src/catalogue/versions";
import { descriptionDigest } from "./openapi";

/** A field's name as letters alone, for comparison. client-node renames some fields, such as `from` to `_from`. */
const letters = (name: string): string => name.replace(/[^a-z0-9]/gi, "").toLowerCase();
const capitalised = (word: string): string => word[0]!.toUpperCase() + word.slice(1);

function readModel(folder: string, type: string): Map<string, string> | undefined {
  const model = type.split(".").map(capitalised);
  const file = [model, model.slice(1)].map((parts) => path.join(folder, `${parts.join("")}.d.ts`)).find(existsSync);
  if (!file) return undefined;
  const texts = new Map<string, string>();
  const documented = /\/\*\*\n *\* (.*)\n *\*\/\n *(?:export declare class|'([^']+)')/g;
  for (const [, text, field] of readFileSync(file, "utf8").matchAll(documented)) {
    const unescaped = text!
      .replace(/\\(["'\\])/g, "$1")
      .replace(/\*_\//g, "*/")
      .replace(/\/_\*/g, "/*");
    texts.set(letters(field ?? ""), unescaped.trim());
  }
  return texts;
}

/** The descriptions in client-node's model declarations, for the catalogue's types and fields. */
export function hoverText(): Descriptions {
  const folder = path.join(path.dirname(require.resolve("@kubernetes/client-node")), "gen/models");
  const descriptions: Descriptions = {};
  for (const [type, fields] of Object.entries(fieldsFile().types)) {
    const texts = readModel(folder, type);
    if (!texts) continue;
    const described = ["", ...Object.keys(fields)].filter((field) => texts.has(letters(field)));
    descriptions[type] = Object.fromEntries(described.map((field) => [field, texts.get(letters(field))!]));
  }
  if (!descriptions["core.v1.Pod"]?.[""])
    throw new Error(`Found no descriptions in ${folder}. Has its layout changed?`);
  return descriptions;
}

/** The Kubernetes version that the hover text is from: the one with which most of its descriptions agree. */
function describedMinor(types: Descriptions): number {
  const digests = Object.entries(types).flatMap(([type, texts]) =>
    Object.entries(texts).map(([field, text]) => ({
      timeline: digestsFile().types[type]?.[field],
      digest: descriptionDigest(text),
    })),
  );
  const agreeing = (minor: number): number =>
    digests.filter(({ timeline, digest }) => valueAt(timeline, minor) === digest).length;
  const { first, last } = kindsFile();
  return minorsBetween(first, last).reduce((best, minor) => (agreeing(minor) > agreeing(best) ? minor : best));
}

/** Writes the hover text where `explain` looks for it. */
export function writeHoverText(folder: string, types: Descriptions): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    path.join(folder, "descriptions.json.gz"),
    gzipSync(JSON.stringify({ format: catalogueFormat, minor: describedMinor(types), types })),
  );
}
