// Usage: npm run generate
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { hoverText, writeHoverText } from "./hover-text";
import { classesFile } from "./kinds/classes";
import { inputFile, outputFile } from "./kinds/interfaces";
import { typedObjects } from "./kinds/model";

const folder = path.join(__dirname, "../../kinds/src/generated");
const descriptions = hoverText();
const objects = typedObjects(descriptions);
const files = { input: inputFile(objects), output: outputFile(objects), classes: classesFile(objects) };

mkdirSync(folder, { recursive: true });
for (const [name, lines] of Object.entries(files)) {
  const file = path.join(folder, `${name}.ts`);
  const text = ["// Written by `npm run generate`. Do not edit.", ...lines, ""].join("\n");
  // An untouched file keeps the caches of compilers and test runners valid.
  if (!existsSync(file) || readFileSync(file, "utf8") !== text) writeFileSync(file, text);
}
writeHoverText(path.join(__dirname, "../src/generated"), descriptions);
