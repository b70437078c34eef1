import { ApiError } from "./errors";
import type { Address, Collection, Request } from "./types";

/** The URL path of an object, of one of its subresources, or of a collection. */
export function resourcePath(target: Address | Collection, subresource?: string): string {
  const { resource, namespace } = target;
  let path = pathOfVersion(resource.apiVersion);
  if (resource.namespaced && namespace !== undefined) path += `/namespaces/${segment("namespace", namespace)}`;
  path += `/${segment("resource", resource.plural)}`;
  if ("name" in target) path += `/${segment("name", target.name)}`;
  return subresource ? `${path}/${segment("subresource", subresource)}` : path;
}

export function pathOfVersion(apiVersion: string): string {
  const parts = apiVersion.split("/").map((part) => segment("API version", part));
  return `${parts.length === 1 ? "/api" : "/apis"}/${parts.join("/")}`;
}

/** Encodes one segment of a URL path. Refuses an empty name, which would address the whole collection, and `..`. */
function segment(role: string, text: string): string {
  if (typeof text !== "string" || text === "" || text === "." || text === ".." || text.includes("/")) {
    const problem = `${JSON.stringify(text)} is not a valid ${role}: it may not be empty, "." or "..", or contain "/".`;
    throw new ApiError(400, "BadRequest", problem);
  }
  return encodeURIComponent(text);
}

export function requestUrl({ path, query }: Pick<Request, "path" | "query">): string {
  let url = path;
  let separator = path.includes("?") ? "&" : "?";
  for (const key in query) {
    const value = query[key];
    if (value === undefined) continue;
    url += `${separator}${encodeURIComponent(key)}=${encodeURIComponent(value)}`;
    separator = "&";
  }
  return url;
}
