// Usage: npx jiti packages/schema/scripts/add-version.ts v1.37.json [more files]
import { readFileSync } from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { addVersion } from "./catalogue-writer";
import { readOpenApi, type OpenApi } from "./openapi";

function minorOf(file: string): number {
  const match = /^v?1\.(\d+)\b/.exec(path.basename(file));
  if (!match) throw new Error(`${file} must be named after its version, like v1.37.json or v1.37.json.gz.`);
  return Number(match[1]);
}

try {
  const files = process.argv.slice(2).sort((a, b) => minorOf(a) - minorOf(b));
  if (files.length === 0) throw new Error("Name the OpenAPI v2 document of the version, like v1.37.json.");
  for (const file of files) {
    const bytes = readFileSync(file);
    const document = JSON.parse((file.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString()) as OpenApi;
    if (!document.definitions) throw new Error(`${file} is not an OpenAPI v2 document: it has no definitions.`);
    addVersion(path.join(__dirname, "../catalogue"), minorOf(file), readOpenApi(document));
    console.log(`Added 1.${minorOf(file)}.`);
  }
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
