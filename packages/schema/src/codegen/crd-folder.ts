import { existsSync, readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { type NewFile, replaceFiles } from "@keelson/data";
import { compareVersions } from "../catalogue/kinds";
import { customKinds, type CustomKind } from "../crd";
import { SchemaError } from "../errors";
import { textAt } from "../json";
import { classModule, toClassName } from "./crd-class";
import { claimName, pascalCase, quote } from "./syntax";

const marker = "// Written by `keelson import crd`. Run it again instead of editing this file.";

/** One class in the folder, at `<group>/<version>/<kind>.ts`. */
export interface ImportedKind {
  group: string;
  version: string;
  kind: string;
}

/** The server's own rules for these names. They also make the names safe as parts of a path. */
const namePatterns = { group: /^[a-z0-9][a-z0-9.-]*$/, version: /^[a-z][a-z0-9-]*$/, kind: /^[A-Za-z][A-Za-z0-9-]*$/ };
const nameParts = ["group", "version", "kind"] as const;

const modulePath = ({ group, version, kind }: ImportedKind): string => `${group}/${version}/${kind}`;
const isOurs = (file: string): boolean => readFileSync(file, "utf8").startsWith(marker);

function checkedKinds(crd: object): CustomKind[] {
  const title = `CustomResourceDefinition ${quote(textAt(crd, "metadata", "name") ?? "")}`;
  if (!textAt(crd, "spec", "group") || !textAt(crd, "spec", "names", "kind")) {
    throw new SchemaError(`${title} needs spec.group and spec.names.kind.`);
  }
  for (const custom of customKinds(crd)) {
    const bad = nameParts.find((part) => !namePatterns[part].test(custom[part]));
    if (bad) throw new SchemaError(`${title}: Kubernetes doesn't allow ${quote(custom[bad])} as the name of a ${bad}.`);
  }
  return customKinds(crd);
}

/** The classes in a folder, those of earlier imports included. */
function classesIn(folder: string): ImportedKind[] {
  const entries = (...parts: string[]): string[] => {
    const wantsFolders = parts.length < 2;
    const found = readdirSync(path.join(folder, ...parts), { withFileTypes: true });
    return found.filter((entry) => (wantsFolders ? entry.isDirectory() : entry.isFile())).map(({ name }) => name);
  };
  return entries()
    .filter((group) => namePatterns.group.test(group))
    .flatMap((group) => entries(group).map((version) => ({ group, version })))
    .flatMap(({ group, version }) =>
      entries(group, version)
        .filter((file) => file.endsWith(".ts") && isOurs(path.join(folder, group, version, file)))
        .map((file) => ({ group, version, kind: file.slice(0, -".ts".length) })),
    )
    .sort(
      (a, b) =>
        a.kind.localeCompare(b.kind, "en") ||
        a.group.localeCompare(b.group, "en") ||
        compareVersions(a.version, b.version),
    );
}

/** ES modules must name the extension, and ts-node's CommonJS can't resolve it. */
function importExtension(folder: string): string {
  const manifest = path.join(folder, "package.json");
  if (existsSync(manifest)) return /"type"\s*:\s*"module"/.test(readFileSync(manifest, "utf8")) ? ".js" : "";
  return path.dirname(folder) === folder ? "" : importExtension(path.dirname(folder));
}

function indexModule(classes: ImportedKind[], extension: string): string[] {
  const taken = new Set<string>();
  return classes.flatMap((imported) => {
    const own = toClassName(imported.kind);
    const namesakes = classes.filter(({ kind }) => kind === imported.kind);
    const stem = namesakes.some(({ group }) => group !== imported.group) ? own + pascalCase(imported.group) : own;
    const isPreferred = namesakes.find(({ group }) => group === imported.group) === imported;
    return [...(isPreferred ? [stem] : []), stem + pascalCase(imported.version)].map((wanted) => {
      const name = claimName(wanted, taken);
      const as = (suffix: string): string => (name === own ? own + suffix : `${own}${suffix} as ${name}${suffix}`);
      return `export { ${as("")}, type ${as("Args")} } from ${quote(`./${modulePath(imported)}${extension}`)};`;
    });
  });
}

/**
 * Writes a class for each served version of each CRD, and an `index.ts` of all classes in the folder.
 * Nothing is written if a CRD is invalid, or if a file that the user wrote is in the way.
 */
export function writeCrdClasses(crds: readonly object[], folder: string): ImportedKind[] {
  const kinds = new Map(crds.flatMap(checkedKinds).map((custom) => [`${modulePath(custom)}.ts`, custom]));
  if (kinds.size === 0) throw new SchemaError("These CRDs serve no version, so there is no class to write.");
  const modules = [...kinds].map(([file, custom]) => ({ file, lines: classModule(custom) }));
  for (const name of [...kinds.keys(), "index.ts"]) {
    const file = path.join(folder, name);
    if (existsSync(file) && !isOurs(file)) {
      throw new SchemaError(`${file} was not written by keelson import crd. Move it, or choose another --out.`);
    }
  }

  const toFile = ({ file, lines }: (typeof modules)[number]): NewFile => ({
    path: path.join(folder, file),
    text: [marker, "/* eslint-disable */", ...lines, ""].join("\n"),
  });
  replaceFiles(modules.map(toFile));
  replaceFiles([
    toFile({ file: "index.ts", lines: indexModule(classesIn(folder), importExtension(path.resolve(folder))) }),
  ]);
  return [...kinds.values()].map(({ group, version, kind }) => ({ group, version, kind }));
}
