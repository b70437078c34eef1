import { dig, textAt } from "../json";
import type { Descriptions } from "./files";
import { compareVersions } from "./kinds";

/** A type's hover text. It covers one Kubernetes version, so other API versions borrow from the best one there. */
export function typeDescriptions(descriptions: Descriptions, type: string): Record<string, string> {
  if (descriptions[type]) return descriptions[type];
  const [group, , name] = type.split(".");
  const [nearest] = Object.keys(descriptions)
    .filter((other) => other.startsWith(`${group}.`) && other.endsWith(`.${name}`))
    .sort((a, b) => compareVersions(a.split(".")[1]!, b.split(".")[1]!));
  return nearest ? descriptions[nearest]! : {};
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
