import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import {
  catalogueFormat,
  type FieldFacts,
  type KindsFile,
  type Timeline,
  type TypesFile,
} from "../src/catalogue/format";
import type { VersionFacts } from "./openapi";

/** Kinds that lived only in versions whose documents have no paths to tell their scope. */
const withoutPaths: KindsFile["resources"] = {
  "resource.k8s.io/PodScheduling": { plural: "podschedulings", namespaced: true, creatable: true },
};

function record<T>(timelines: Record<string, Timeline<T>>, values: Record<string, T>, minor: number): void {
  for (const key of new Set([...Object.keys(timelines), ...Object.keys(values)])) {
    const timeline = (timelines[key] ?? []).filter(([since]) => since < minor);
    const value = values[key] ?? null;
    if (JSON.stringify(timeline.at(-1)?.[1] ?? null) !== JSON.stringify(value)) timeline.push([minor, value]);
    if (timeline.length > 0) timelines[key] = timeline;
    else delete timelines[key];
  }
}

function recordTypes<T>({ types }: TypesFile<T>, values: Record<string, Record<string, T>>, minor: number): void {
  for (const name of new Set([...Object.keys(types), ...Object.keys(values)])) {
    record((types[name] ??= {}), values[name] ?? {}, minor);
    if (Object.keys(types[name]).length === 0) delete types[name];
  }
}

/** Formats a catalogue file with one sorted entry a line, so that a new version makes a diff that can be reviewed. */
function serialise(file: object): string {
  const section = (value: unknown): string => {
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    const lines = Object.entries(value).map(([key, entry]) => `${JSON.stringify(key)}:${JSON.stringify(entry)}`);
    return `{\n${lines.sort().join(",\n")}\n}`;
  };
  const sections = Object.entries({ format: catalogueFormat, ...file });
  return `{\n${sections.map(([key, value]) => `"${key}":${section(value)}`).join(",\n")}\n}\n`;
}

/** Adds the next version to the catalogue in a folder, or replaces its newest. */
export function addVersion(folder: string, minor: number, facts: VersionFacts): void {
  const read = <T>(name: string, empty: T): T => {
    const file = path.join(folder, name);
    return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as T) : empty;
  };
  const kinds = read<KindsFile>("kinds.json", { first: minor, last: minor, resources: withoutPaths, versions: {} });
  if (minor !== kinds.last && minor !== kinds.last + 1) {
    throw new Error(
      `The catalogue ends at 1.${kinds.last}, so the next version is 1.${kinds.last + 1}, not 1.${minor}.`,
    );
  }
  const fields = read<TypesFile<FieldFacts>>("fields.json", { types: {} });
  const digests = read<TypesFile<string>>("digests.json", { types: {} });

  kinds.last = minor;
  kinds.resources = { ...kinds.resources, ...facts.resources };
  record(kinds.versions, facts.versions, minor);
  recordTypes(fields, facts.fields, minor);
  recordTypes(digests, facts.digests, minor);

  mkdirSync(folder, { recursive: true });
  for (const [name, file] of Object.entries({ kinds, fields, digests })) {
    writeFileSync(path.join(folder, `${name}.json`), serialise(file));
  }
}
