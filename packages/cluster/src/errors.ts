/** One of the reasons that the server gives for refusing a request. */
export interface StatusCause {
  field?: string;
  reason?: string;
  message: string;
}

/** The API server answered with a Status that reports a failure. The message is the server's own, and may echo what was sent. */
export class ApiError extends Error {
  override readonly name = "ApiError";

  constructor(
    /** The HTTP status. */
    readonly status: number,
    /** The server's word for the failure, such as `AlreadyExists`. Empty if it gave none. */
    readonly reason: string,
    message: string,
    readonly causes: StatusCause[] = [],
    /** How long the server asked us to stay away, in milliseconds. */
    readonly retryAfter?: number,
    /** The object that the failure is about, if the server named one. `kind` is mostly the plural: `namespaces`. */
    readonly about: { kind?: string | undefined; name?: string | undefined } = {},
  ) {
    super(message);
  }
}

/**
 * An answer that is not the API server's word on the request: a proxy's error page, a login page, a redirect, or a 404
 * about something else. Its status says nothing about any object, which is why it is no `ApiError`.
 */
export class GatewayError extends Error {
  override readonly name = "GatewayError";

  constructor(
    readonly status: number,
    message: string,
    /** How long the gateway asked the client to wait, in milliseconds. */
    readonly retryAfter?: number,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown): error is ApiError | GatewayError {
  return error instanceof ApiError || error instanceof GatewayError;
}

/** No usable answer arrived. A write may have taken effect all the same. */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";

  constructor(
    message: string,
    /** Node's error code, such as `ECONNRESET`. */
    readonly code: string = "",
  ) {
    super(message);
  }
}

/** The kubeconfig is missing or malformed, or its credentials can't be obtained. */
export class KubeconfigError extends Error {
  override readonly name = "KubeconfigError";
}

/** The first line of whatever was thrown. */
export function firstLine(error: unknown): string {
  const message = (error as Partial<Error> | undefined)?.message ?? String(error);
  return message.trim().split("\n", 1)[0] ?? "";
}
