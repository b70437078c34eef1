import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { catalogueFormat, type FieldFacts, type KindsFile, type TypesFile } from "./format";

/** Hover text by type, then by field. The type's own text has the empty key. */
export type Descriptions = Record<string, Record<string, string>>;

// The built package keeps the data beside its chunks. In the source tree, the hover text is a generated file.
const folders = ["catalogue", "../../catalogue", "../generated"];

function lazyFile<T>(name: string): () => T {
  let content: T | undefined;
  return () => {
    if (content) return content;
    const file = folders.map((folder) => path.join(__dirname, folder, name)).find((file) => existsSync(file));
    if (!file) throw new Error(`Keelson's catalogue lacks ${name}. Install or build the package again.`);
    const bytes = readFileSync(file);
    const parsed = JSON.parse((name.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString()) as T & { format: number };
    if (parsed.format !== catalogueFormat) throw new Error(`${file} is of another version of Keelson.`);
    return (content = parsed);
  };
}

/** The kinds of every version. */
export const kindsFile = lazyFile<KindsFile>("kinds.json");
/** The fields of every version. */
export const fieldsFile = lazyFile<TypesFile<FieldFacts>>("fields.json");
/** A digest of each field's description, in every version. */
export const digestsFile = lazyFile<TypesFile<string>>("digests.json");
/** The hover text that the build collected. It is large and seldom read, so it is compressed. */
export const descriptionsFile = lazyFile<{ minor: number; types: Descriptions }>("descriptions.json.gz");
