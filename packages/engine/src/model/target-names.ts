import { apiGroup, matchesWildcard, qualifiedTypeIn, shortType } from "@keelson/core";
import { namesKind } from "@keelson/schema";
import { type Identity, formatId } from "./identity";

export const EVERYTHING = "*";

/** `type/name`, or a bare name. */
export function parseTarget(target: string): { type: string | undefined; name: string } {
  const slash = target.indexOf("/");
  return { type: slash < 0 ? undefined : target.slice(0, slash).toLowerCase(), name: target.slice(slash + 1) };
}

export function namesObject(target: string, identity: Identity | undefined): boolean {
  const { type, name } = parseTarget(target);
  if (!identity || ![formatId(identity), identity.name].some((own) => matchesWildcard(name, own))) return false;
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
