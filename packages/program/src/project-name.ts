import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { decodeText } from "@keelson/core";

const tidy = (text: string): string => text.replace(/[^\w.-]+/g, "-").replace(/^[^A-Za-z0-9]+/, "");

/** What Keelson reads of a `package.json`. */
interface Manifest {
  name?: string;
  dependencies?: object;
  devDependencies?: object;
  peerDependencies?: object;
  optionalDependencies?: object;
}

/** The nearest folder that has a `package.json`, with that file's content. */
export function packageAround(folder: string): { name: string; root: string; manifest: Manifest } | undefined {
  const file = path.join(folder, "package.json");
  if (!existsSync(file)) return path.dirname(folder) === folder ? undefined : packageAround(path.dirname(folder));
  const manifest = JSON.parse(decodeText(readFileSync(file))) as Manifest;
  return { name: manifest.name || path.basename(folder), root: folder, manifest };
}

/**
 * The name of a program that doesn't call `run`: its package's name plus its file's. The file's path counts from the
 * package, so that `east/index.ts` and `west/index.ts` are two stacks and don't prune each other.
 */
export function findProjectNames(programFile: string): { project: string; packageName: string } {
  const file = path.resolve(programFile);
  const folder = path.dirname(file);
  const { name, root } = packageAround(folder) ?? { name: path.basename(folder), root: folder };
  return { project: tidy(`${name}-${path.relative(root, file).replace(/\.[^./\\]+$/, "")}`), packageName: tidy(name) };
}
