import { existsSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { KeelsonError, formatLocation, getField } from "@keelson/core";
import { findPulumiFile, findPulumiRoot, parseSettings } from "@keelson/program";
import { decode } from "@keelson/sources";

/** One of Pulumi's settings files. */
export interface PulumiFile {
  name: string;
  /** The file's content with YAML's types, and with each scalar as it is spelt. */
  typed: unknown;
  spelled: unknown;
}

export interface Project extends PulumiFile {
  root: string;
}

export function readPulumiFile(folder: string, stem: string): PulumiFile | undefined {
  const file = findPulumiFile(folder, stem);
  if (!file) return undefined;
  const name = formatLocation({ file });
  return { name, ...parseSettings(decode(readFileSync(file), name), name, "pulumi") };
}

/** The Pulumi project that a folder is in. */
export function findProject(folder: string): Project | undefined {
  const root = findPulumiRoot(folder);
  return root === undefined ? undefined : { ...readPulumiFile(root, "Pulumi")!, root };
}

export function projectName({ spelled, name }: Project): string {
  const given = getField(spelled, "name");
  if (typeof given === "string" && given) return given;
  throw new KeelsonError(`${name} lacks the project's name.`);
}

const isFile = (file: string): boolean => existsSync(file) && statSync(file).isFile();

const withEnding = (stem: string): string | undefined =>
  ["", ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs"].map((ending) => stem + ending).find(isFile);

/** What the nearest package.json names as its entry, if that exists. */
function packageEntry(folder: string): string | undefined {
  const manifest = path.join(folder, "package.json");
  if (!isFile(manifest)) return path.dirname(folder) === folder ? undefined : packageEntry(path.dirname(folder));
  const content: unknown = JSON.parse(decode(readFileSync(manifest), manifest));
  const exports = getField(content, "exports");
  const root = getField(exports, ".") ?? exports ?? getField(content, "main");
  const entry = [root, ...["default", "require", "import"].map((condition) => getField(root, condition))].find(
    (one) => typeof one === "string",
  );
  return entry && existsSync(path.join(folder, entry)) ? path.join(folder, entry) : undefined;
}

/** The file that Pulumi would run, and the folder that it would run it in. */
export function projectEntry(project: Project): { file: string; folder: string } {
  const runtime = getField(getField(project.typed, "runtime"), "name") ?? getField(project.typed, "runtime");
  if (runtime !== undefined && runtime !== "nodejs" && runtime !== "bun")
    throw new KeelsonError(
      `${project.name} has the runtime ${String(runtime)}, and Keelson runs only TypeScript and JavaScript.`,
    );
  const main = path.resolve(project.root, String(getField(project.spelled, "main") ?? "."));
  const named = main === project.root ? undefined : withEnding(main);
  if (named) return { file: named, folder: path.dirname(named) };

  const entry = packageEntry(main) ?? main;
  const file = isFile(entry) ? entry : withEnding(path.join(entry, "index"));
  if (file) return { file, folder: main };
  throw new KeelsonError(
    `${project.name} leads to ${formatLocation({ file: main }) || "its own folder"}, which has no index.ts or index.js. Correct its main.`,
  );
}
