import { EventEmitter, once } from "node:events";
import type { OutgoingHttpHeaders } from "node:http";
import http2 from "node:http2";
import tls from "node:tls";

/** As many streams as the API server allows on one connection. */
const MOST_STREAMS = 100;
/** A quiet watch looks like a dead one, so each connection is pinged. One that misses a ping is closed. */
const PING_EVERY = 15_000;

/** The part of Node's HTTP/1 request that an exchange uses. */
export interface OpenRequest extends EventEmitter {
  end(body?: Buffer): unknown;
  destroy(): unknown;
}

interface Link {
  session: http2.ClientHttp2Session;
  streams: number;
}

const cut = (): Error => Object.assign(new Error("The connection was cut."), { code: "ECONNRESET" });

function asRequest(stream: http2.ClientHttp2Stream): OpenRequest {
  const request = Object.assign(new EventEmitter(), {
    end: () => {},
    destroy: () => stream.close(http2.constants.NGHTTP2_CANCEL),
  });
  stream.once("response", (headers) =>
    request.emit("response", Object.assign(stream, { statusCode: headers[":status"], headers })),
  );
  // An exchange that has ended takes no notice of this.
  const fail = (): void => void request.emit("error", cut());
  stream.on("error", fail).once("close", fail);
  return request;
}

/** Sends long GET requests as HTTP/2 streams. A TLS connection for each would take several times the memory. */
export class Multiplexer {
  private readonly links = new Set<Link>();
  private connecting: Promise<void> | undefined;
  private isSupported = true;
  private hasWorked = false;

  constructor(
    private readonly url: URL,
    private readonly options: tls.ConnectionOptions,
  ) {}

  /** Resolves to undefined if the request has to go by HTTP/1, which also words a failure of the first connection. */
  async open(path: string, headers: OutgoingHttpHeaders): Promise<OpenRequest | undefined> {
    while (this.isSupported) {
      for (const link of this.links) {
        const { closed, destroyed, remoteSettings } = link.session;
        if (
          closed ||
          destroyed ||
          link.streams >= Math.min(MOST_STREAMS, remoteSettings.maxConcurrentStreams ?? Infinity)
        )
          continue;
        const stream = link.session.request({ ...headers, ":path": path }, { endStream: true });
        if (link.streams++ === 0) link.session.ref();
        stream.once("close", () => --link.streams === 0 && link.session.unref());
        return asRequest(stream);
      }
      this.connecting ??= this.connect().finally(() => (this.connecting = undefined));
      try {
        await this.connecting;
      } catch {
        // While the server restarts, thousands of watches would each open a connection of their own, and keep it.
        if (this.hasWorked) throw cut();
        break;
      }
    }
    return undefined;
  }

  close(): void {
    for (const { session } of this.links) session.destroy();
  }

  private async connect(): Promise<void> {
    const signal = AbortSignal.timeout(PING_EVERY);
    const socket = tls.connect({ ...this.options, ALPNProtocols: ["h2", "http/1.1"] }).setNoDelay();
    try {
      await once(socket, "secureConnect", { signal });
      this.isSupported = socket.alpnProtocol === "h2";
      if (!this.isSupported) return void socket.destroy();
      const session = http2.connect(this.url.origin, { createConnection: () => socket }).on("error", () => {});
      const [{ maxConcurrentStreams }] = (await once(session, "remoteSettings", { signal })) as [http2.Settings];
      if (maxConcurrentStreams === 0) throw cut();
      this.keep({ session, streams: 0 });
      this.hasWorked = true;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  private keep(link: Link): void {
    const { session } = link;
    let isAnswered = true;
    const timer = setInterval(() => {
      if (!isAnswered || link.streams === 0) return session.destroy();
      isAnswered = false;
      if (!session.destroyed) session.ping(() => (isAnswered = true));
    }, PING_EVERY).unref();
    this.links.add(link);
    session.unref();
    session.once("close", () => (clearInterval(timer), this.links.delete(link)));
  }
}
