import type { Descriptions } from "./files";
import { compareVersions } from "./kinds";

/** The hover text of a type. It covers one release, so other API versions borrow from the best one that it has. */
export function descriptionsOf(descriptions: Descriptions, type: string): Record<string, string> {
  if (descriptions[type]) return descriptions[type];
  const [group, , name] = type.split(".");
  const [nearest] = Object.keys(descriptions)
    .filter((other) => other.startsWith(`${group}.`) && other.endsWith(`.${name}`))
    .sort((a, b) => compareVersions(a.split(".")[1]!, b.split(".")[1]!));
  return nearest ? descriptions[nearest]! : {};
}
