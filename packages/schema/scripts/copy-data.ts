import { cpSync } from "node:fs";
import path from "node:path";
import { hoverText, writeHoverText } from "./hover-text";

/** Puts the catalogue and the hover text where the built package's chunks look for them. */
export function copySchemaData(distDir: string): void {
  const target = path.join(distDir, "catalogue");
  cpSync(path.join(__dirname, "../catalogue"), target, { recursive: true });
  writeHoverText(target, hoverText());
}
