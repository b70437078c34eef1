import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { type IncomingMessage, type ServerResponse, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { KeelsonError, errorMessage } from "@keelson/core";
import { HttpError, SECURITY_HEADERS, checkRequest, checkToken, isSameSecret } from "./access";
import { findAsset } from "./assets";
import { toPageJson } from "./json";
import { Routes } from "./routes";
import type { SiteOptions } from "./sources";

export interface Site {
  /** The site's address, with the token. */
  url: string;
  /** An address that leads to `url` once. It is for a browser's command line, which other users of the machine can read. */
  singleUseUrl: string;
  close(): Promise<void>;
}

function send(response: ServerResponse, status: number, type: string, body: string | Buffer): void {
  response.writeHead(status, { "content-type": `${type}; charset=utf-8` }).end(body);
}

/** Sends JSON with an ETag, since the pages ask again and again and mostly nothing has changed. */
function sendJson({ headers }: IncomingMessage, response: ServerResponse, value: unknown): void {
  const body = toPageJson(value);
  const tag = `"${createHash("sha256").update(body).digest("base64url")}"`;
  response.setHeader("etag", tag);
  if (headers["if-none-match"] === tag) response.writeHead(304).end();
  else send(response, 200, "application/json", body);
}

function refusePort(error: NodeJS.ErrnoException, port: number): never {
  const cause = error.code === "EADDRINUSE" ? "it is in use" : error.message;
  throw new KeelsonError(`Port ${port} can't be opened: ${cause}. Choose another with --port, or leave that flag out.`);
}

/** Serves the site on loopback. Without a port, on any that is free. */
export async function serve({ port = 0, ...options }: SiteOptions & { port?: number | undefined }): Promise<Site> {
  const [token, ticket] = [randomBytes(24).toString("base64url"), randomBytes(24).toString("base64url")];
  const routes = new Routes(options);
  let isTicketUsed = false;

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    checkRequest(request);
    const { pathname, searchParams: query } = new URL(`http://localhost${request.url}`);
    if (pathname.startsWith("/api/")) {
      checkToken(request, query, token);
      return sendJson(request, response, await routes.get(pathname.slice("/api/".length), query));
    }
    if (pathname === "/open") {
      if (isTicketUsed || !isSameSecret(query.get("ticket"), ticket))
        throw new HttpError(401, "This link works once. Open the address that keelson ui has printed.");
      isTicketUsed = true;
      return void response.writeHead(303, { location: `/?token=${token}` }).end();
    }
    const asset = findAsset(pathname);
    if (!asset) throw new HttpError(404, "There is no such page.");
    send(response, 200, asset.type, asset.body);
  }

  const server = createServer((request, response) => {
    for (const [name, value] of Object.entries(SECURITY_HEADERS)) response.setHeader(name, value);
    answer(request, response).catch((error: unknown) => {
      const status = error instanceof HttpError ? error.status : 502;
      if (status === 405) response.setHeader("allow", "GET, HEAD");
      send(response, status, "application/json", toPageJson({ error: errorMessage(error) }));
    });
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: Error) => refusePort(error, port));
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: `${origin}/?token=${token}`,
    singleUseUrl: `${origin}/open?ticket=${ticket}`,
    async close() {
      server.close().closeAllConnections();
      await routes.close();
    },
  };
}
