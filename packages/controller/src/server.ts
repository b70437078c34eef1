import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Registry } from "prom-client";

export interface Listener {
  port: number;
  /** @default every address */
  host?: string | undefined;
}

/** Serves `/metrics`, and the probes `/healthz` and `/readyz`. */
export async function serve(
  { port, host }: Listener,
  registry: Registry,
  isReady: () => boolean,
): Promise<{ port: number; close(): void }> {
  const answer = async (path: string | undefined): Promise<[number, string, string?]> => {
    if (path === "/metrics") return [200, await registry.metrics(), registry.contentType];
    if (path === "/readyz" && !isReady()) return [503, "not ready\n"];
    return path === "/healthz" || path === "/readyz"
      ? [200, "ok\n"]
      : [404, "There are /metrics, /healthz and /readyz.\n"];
  };
  const server = createServer(({ url }, response) => {
    answer(url?.split("?")[0]).then(
      ([status, text, type = "text/plain"]) => response.writeHead(status, { "content-type": type }).end(text),
      () => response.destroy(),
    );
  });
  await once(server.listen(port, host), "listening");
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}
