import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { programPath } from "./programs";
import { folderOf } from "./expand";

const MANIFEST = "application/vnd.oci.image.manifest.v1+json";
const digestOf = (content: Buffer) => `sha256:${createHash("sha256").update(content).digest("hex")}`;

/** A chart repository and an OCI registry in one, on loopback. */
export async function startRepository({
  login,
  tls,
}: { login?: { username: string; password: string }; tls?: https.ServerOptions } = {}) {
  const folder = folderOf({});
  const routes = new Map<string, Buffer>();
  const requests: string[] = [];
  const answer: http.RequestListener = (request, response) => {
    const content = routes.get(request.url!.replace(/\?.*/, ""));
    requests.push(request.url!);
    if (login && request.headers.authorization !== `Basic ${btoa(`${login.username}:${login.password}`)}`)
      response.writeHead(401, { "www-authenticate": 'Basic realm="charts"' }).end();
    else if (!content) response.writeHead(404).end();
    else
      response
        .writeHead(200, {
          "content-type": MANIFEST,
          "content-length": content.length,
          "docker-content-digest": digestOf(content),
        })
        .end(content);
  };
  const server = tls ? https.createServer(tls, answer) : http.createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as any).port}`;

  /** Publishes the chart `demo` under a version, perhaps over an earlier one. */
  const publish = (chart: string, version: string) => {
    execFileSync(programPath("helm"), ["package", chart, "--version", version, "-d", folder]);
    execFileSync(programPath("helm"), ["repo", "index", folder]);
    for (const name of ["index.yaml", `demo-${version}.tgz`]) routes.set(`/${name}`, readFileSync(`${folder}/${name}`));
    const blob = (mediaType: string, content: Buffer) => {
      routes.set(`/v2/charts/demo/blobs/${digestOf(content)}`, content);
      return { mediaType, digest: digestOf(content), size: content.length };
    };
    const config = blob(
      "application/vnd.cncf.helm.config.v1+json",
      Buffer.from(JSON.stringify({ apiVersion: "v2", name: "demo", version })),
    );
    const layers = [blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", routes.get(`/demo-${version}.tgz`)!)];
    const manifest = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType: MANIFEST, config, layers }));
    for (const tag of [version, digestOf(manifest)]) routes.set(`/v2/charts/demo/manifests/${tag}`, manifest);
  };
  const close = () => server.close().closeAllConnections();
  return { host, url: `${tls ? "https" : "http"}://${host}`, folder, routes, requests, publish, close };
}
