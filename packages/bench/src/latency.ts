import { once } from "node:events";
import { type AddressInfo, type Socket, connect, createServer } from "node:net";

function forward(from: Socket, to: Socket, delay: number, notBefore: number): void {
  // Each chunk waits for the one before, since the first chunks have longer timers and could be overtaken.
  let previous: Promise<unknown> = Promise.resolve();
  const later = (action: () => void): void => {
    const due = new Promise((resolve) => setTimeout(resolve, delay + Math.max(0, notBefore - Date.now())));
    previous = Promise.all([previous, due]).then(action);
  };
  from.on("data", (chunk) => later(() => to.write(chunk)));
  from.on("close", () => later(() => to.end()));
  from.on("error", () => {});
}

/** A TCP proxy that adds a round trip to everything, the opening of a connection included. Returns its URL. */
export async function startLatencyProxy(server: string, roundTrip: number): Promise<string> {
  const { hostname, port } = new URL(server);
  const proxy = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: hostname, port: Number(port), noDelay: true });
    forward(client, upstream, roundTrip / 2, Date.now() + roundTrip);
    forward(upstream, client, roundTrip / 2, 0);
  });
  await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
  return `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
}
