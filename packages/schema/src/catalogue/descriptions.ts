import { dig, textAt } from "../json";
import { type Descriptions, descriptionsFile, digestsFile } from "./files";
import { valueAt } from "./format";
import { compareVersions } from "./kinds";

/** The type whose hover text stands for a type's. The text covers one Kubernetes version, so other API versions borrow it. */
function describedType(descriptions: Descriptions, type: string): string | undefined {
  if (descriptions[type]) return type;
  const [group, , name] = type.split(".");
  return Object.keys(descriptions)
    .filter((other) => other.startsWith(`${group}.`) && other.endsWith(`.${name}`))
    .sort((a, b) => compareVersions(a.split(".")[1]!, b.split(".")[1]!))[0];
}

/** A type's hover text. */
export const typeDescriptions = (descriptions: Descriptions, type: string): Record<string, string> =>
  descriptions[describedType(descriptions, type) ?? ""] ?? {};

/**
 * The build's description of a field or, with an empty name, of a type. It says which version it is from, unless the
 * catalogue shows that the release asked for has the same text.
 */
export function builtDescription(
  type: string,
  field: string,
  release: string | undefined,
): { description: string; describedAsOf?: string } | undefined {
  const { types, minor } = descriptionsFile();
  const source = describedType(types, type) ?? "";
  const description = types[source]?.[field];
  if (!description) return undefined;
  const asked = release === undefined ? minor : Number(release.slice(2));
  if (asked === minor && source === type) return { description };
  const [own, built] = [
    valueAt(digestsFile().types[type]?.[field], asked),
    valueAt(digestsFile().types[source]?.[field], minor),
  ];
  return own !== undefined && own === built ? { description } : { description, describedAsOf: `1.${minor}` };
}

/** The descriptions in a cluster's OpenAPI v3 document of one API version. */
export function descriptionsIn(document: unknown): Descriptions {
  const entriesAt = (value: unknown, ...path: string[]): [string, unknown][] =>
    Object.entries(dig(value, ...path) ?? {});
  return Object.fromEntries(
    entriesAt(document, "components", "schemas").map(([name, schema]) => {
      const parts: [string, unknown][] = [["", schema], ...entriesAt(schema, "properties")];
      const texts = parts.map(([field, part]) => [field, textAt(part, "description")]).filter(([, text]) => text);
      return [name.split(".").slice(-3).join("."), Object.fromEntries(texts)];
    }),
  );
}
