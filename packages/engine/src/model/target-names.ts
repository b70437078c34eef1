import { qualifiedTypeIn, shortType } from "@keelson/core";
import { namesKind } from "@keelson/schema";
import { type Identity, apiGroup, formatId } from "./identity";

export const EVERYTHING = "*";

/** `type/name`, or a bare name. */
export function parseTarget(target: string): { type: string | undefined; name: string } {
  const slash = target.indexOf("/");
  return { type: slash < 0 ? undefined : target.slice(0, slash).toLowerCase(), name: target.slice(slash + 1) };
}

/** `*` stands for any text. */
export function matchesName(pattern: string, name: string): boolean {
  if (!pattern.includes("*")) return pattern === name;
  return new RegExp(
    `^${pattern
      .split(/\*+/)
      .map((part) => part.replace(/\W/g, "\\$&"))
      .join(".*")}$`,
  ).test(name);
}

export function namesObject(target: string, identity: Identity | undefined): boolean {
  const { type, name } = parseTarget(target);
  if (!identity || ![formatId(identity), identity.name].some((own) => matchesName(name, own))) return false;
  return type === undefined || namesKind(type, identity.kind, apiGroup(identity.apiVersion));
}

/** Whether the type in a target fits a component. `Chart` stands for a `Release` too. */
export function namesComponentType(type: string | undefined, urn: string): boolean {
  const own = qualifiedTypeIn(urn);
  return (
    type === undefined ||
    shortType(own).toLowerCase() === type ||
    (type === "chart" && own.endsWith("helm.sh/v3:Release"))
  );
}
