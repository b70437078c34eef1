import { once } from "node:events";
import { writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { scratchDirectory } from "@test-support/scratch";
import { createIdentity } from "../../sandbox/src/certificate";
import { get } from "../src";

const servers: http.Server[] = [];
afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));

async function listen(server: http.Server) {
  servers.push(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as net.AddressInfo).port;
}

const body = async (url: string, env = {}) => text((await get(url, AbortSignal.timeout(20_000), env)).body);

test("a plain URL is asked of the proxy, and a login goes to its own server only", async () => {
  const port = await listen(
    http.createServer(({ url, headers }, response) => {
      if (url!.endsWith("/away")) response.writeHead(302, { location: "http://other.test/a" }).end();
      else if (url!.endsWith("/near")) response.writeHead(307, { location: "/a?b" }).end();
      else if (url!.endsWith("/loop")) response.writeHead(302, { location: "/loop" }).end();
      else response.end([url, headers.host, headers.authorization, headers["proxy-authorization"]].join(" "));
    }),
  );
  const env = { http_proxy: `http://via:p%40ss@127.0.0.1:${port}` };
  const via = `Basic ${btoa("via:p@ss")}`;
  expect(await body("http://me:pw@files.test/near", env)).toBe(
    `http://files.test/a?b files.test Basic ${btoa("me:pw")} ${via}`,
  );
  expect(await body("http://me:pw@files.test/away", env)).toBe(`http://other.test/a other.test  ${via}`);
  await expect(body("http://files.test/loop", env)).rejects.toThrow("redirects more than");
  expect(await body(`http://127.0.0.1:${port}/direct`, env)).toBe(`/direct 127.0.0.1:${port}  `);
});

test("a secure URL goes through a tunnel, and its certificate is checked", async () => {
  const identity = createIdentity();
  const origin = await listen(https.createServer(identity, (_request, response) => response.end("secure")));
  const tunnels: string[] = [];
  const port = await listen(
    http.createServer().on("connect", ({ url }, socket) => {
      tunnels.push(url!);
      const onward = net.connect(origin, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
      for (const side of [socket, onward]) side.on("error", () => {});
      socket.pipe(onward).pipe(socket);
    }),
  );
  const SSL_CERT_FILE = `${scratchDirectory()}/ca.pem`;
  writeFileSync(SSL_CERT_FILE, identity.cert);
  const env = { HTTPS_PROXY: `127.0.0.1:${port}`, SSL_CERT_FILE };
  await expect(body("https://files.test/a", env)).rejects.toThrow("files.test. is not in the cert's altnames");
  expect(await body(`https://127.0.0.1:${origin}/a`, env)).toBe("secure");
  expect(tunnels).toEqual(["files.test:443"]);
});

test("a compressed body is unpacked, and one that is cut short is an error", async () => {
  const port = await listen(
    http.createServer(({ url }, response) => {
      if (url === "/packed") response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("whole"));
      else response.writeHead(200, { "content-length": 100 }).write("part", () => response.destroy());
    }),
  );
  expect(await body(`http://127.0.0.1:${port}/packed`)).toBe("whole");
  await expect(body(`http://127.0.0.1:${port}/cut`)).rejects.toThrow("aborted");
});
