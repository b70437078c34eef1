import { stringifyJson } from "@keelson/data";
import { ApiError, GatewayError } from "./errors";
import { NOT_THE_SERVER } from "./transport/answers";
import type { ApiResource, Collection, Request } from "./types";

/** Asks discovery, past its cache, whether a kind is served. */
export type IsServed = (resource: ApiResource) => Promise<boolean>;

/**
 * Decides what a 404 means. It is an absence only as a Status about the object or its namespace, or once discovery
 * confirms that the kind is gone: the API server then answers in plain text, just as a gateway with a broken route does.
 */
export function explainNotFound(
  { resource, namespace, name }: Collection & { name?: string | undefined },
  { method, body }: Pick<Request, "method" | "body">,
  isServed: IsServed,
): NonNullable<Request["explainNotFound"]> {
  const isConclusive = ({ about }: ApiError): boolean => {
    if (!about.name) return false;
    // A write may be refused for the sake of another object, such as a binding's role.
    if (method !== "DELETE" && body && stringifyJson(body).includes(JSON.stringify(about.name))) return true;
    return about.name === name || (about.kind === "namespaces" && about.name === namespace);
  };
  return async (error) => {
    if (error instanceof ApiError && (isConclusive(error) || /denied (the )?request/.test(error.message))) return error;
    if (!(await isServed(resource)))
      return new ApiError(404, "NotFound", `The cluster doesn't serve ${resource.kind} in ${resource.apiVersion}.`);
    if (error instanceof GatewayError) return error;
    return new GatewayError(
      404,
      `The answer 404 is not about this ${resource.kind}: ${error.message}\n${NOT_THE_SERVER}`,
    );
  };
}
