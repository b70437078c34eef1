import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { type LiveObject, type ObjectQuery, type ServedKind, stringifyJson } from "@keelson/core";
import { limits } from "../reader/limits";
import { DiscoveryDocuments } from "./discovery";

/** The cluster as a chart is to see it. */
export interface ClusterView {
  version: string;
  kinds: readonly ServedKind[];
  lookup(query: ObjectQuery): Promise<LiveObject[]>;
}

interface Answer {
  body: object | undefined;
  type?: string;
}

const NOT_FOUND = { apiVersion: "v1", kind: "Status", status: "Failure", reason: "NotFound", code: 404 };
const ROUTE = /^\/(?:api\/([^/]+)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?$/;

/**
 * The API server that helm talks to while it renders: read-only, on loopback, under a random path. Through it a chart
 * sees its own `crds/` as installed, its lookups become known, and helm gets no credentials.
 */
export class ClusterProxy {
  /** How often helm has asked whether an object that it has rendered exists. It is told that none does. */
  existenceChecks = 0;
  /** A lookup that could not be answered. Helm's own account of it is of less use. */
  failure: unknown;
  private readonly documents: DiscoveryDocuments;
  private readonly prefix = `/${randomBytes(16).toString("hex")}`;
  /**
   * The API version whose kinds helm has just asked for. `lookup` does so before each request, and nothing else in helm
   * does.
   */
  private announced: string | undefined;

  // An instrumented chart puts whole texts into its URLs.
  private readonly server = createServer({ maxHeaderSize: limits.bytes }, (request, response) => {
    this.answer(request).then(
      ({ body, type = "application/json" }) =>
        response.writeHead(body ? 200 : 404, { "content-type": type }).end(stringifyJson(body ?? NOT_FOUND)),
      (error: unknown) => {
        this.failure ??= error;
        response.writeHead(400).end();
      },
    );
  });

  /** @param records what helm finds of the release in its own storage */
  constructor(
    private readonly view: ClusterView,
    private readonly records: readonly LiveObject[],
  ) {
    this.documents = new DiscoveryDocuments(view.kinds);
  }

  /** Resolves to the text of a kubeconfig that leads here. */
  async listen(): Promise<string> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    const server = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${this.prefix}`;
    return JSON.stringify({
      clusters: [{ name: "cluster", cluster: { server } }],
      contexts: [{ name: "cluster", context: { cluster: "cluster" } }],
      "current-context": "cluster",
    });
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private async answer({ method, url = "", headers }: IncomingMessage): Promise<Answer> {
    if (method !== "GET" || !url.startsWith(`${this.prefix}/`)) return { body: undefined };
    const { pathname, searchParams } = new URL(url.slice(this.prefix.length), "http://localhost");
    if (pathname === "/version") {
      const [, major, minor] = /(\d+)\.(\d+)/.exec(this.view.version) ?? [];
      return { body: { gitVersion: this.view.version, major, minor } };
    }
    if (pathname === "/api" || pathname === "/apis") {
      const [type, format] = /[^,]*apidiscovery[^,]*;v=(\w+)[^,]*/.exec(headers.accept ?? "") ?? [];
      const core = pathname === "/api";
      return { body: format ? this.documents.aggregated(core, format) : this.documents.index(core), type };
    }
    if (searchParams.has("labelSelector"))
      return { body: { apiVersion: "v1", kind: "SecretList", items: this.records } };
    return { body: await this.read(pathname) };
  }

  private async read(pathname: string): Promise<object | undefined> {
    const [, core, group, namespace, plural, name] = (ROUTE.exec(pathname) ?? []).map(
      (part: string | undefined) => part && decodeURIComponent(part),
    );
    const apiVersion = core ?? group ?? "";
    const isLookup = this.announced === apiVersion;
    this.announced = plural ? undefined : apiVersion;
    if (!plural) return this.documents.resources(apiVersion);
    const kind = this.documents.kindsIn(apiVersion).find((one) => one.plural === plural)?.kind;
    if (!isLookup) this.existenceChecks++;
    if (!isLookup || !kind) return undefined;
    const items = await this.view.lookup({ apiVersion, kind, namespace, name });
    return name ? items[0] : { apiVersion, kind: `${kind}List`, metadata: {}, items };
  }
}
