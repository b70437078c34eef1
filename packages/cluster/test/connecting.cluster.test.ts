import { ConnectionError } from "@keelson/cluster";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { join } from "node:path";
import { createIdentity } from "../../sandbox/src/certificate";
import { editKubeconfig, scratchDirectory, testCluster } from "@test-support/sandbox";
import { afterTest, open, ownConfigMaps, proxied, until } from "./connections";

const version = { method: "GET", path: "/version" } as const;

async function listen(server: net.Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => void server.close());
  return (server.address() as net.AddressInfo).port;
}

async function edited(edit: Parameters<typeof editKubeconfig>[1], env = {}) {
  return open({ kubeconfig: editKubeconfig(await testCluster(), edit), env });
}

/** A proxy that accepts the tokens in `valid` in place of the real one. */
async function withTokens(valid: Set<string>, user: object) {
  const real = JSON.parse((await testCluster()).kubeconfigText()).users[0].user.token;
  const { cluster, proxy } = await proxied(({ headers }) => {
    if (!valid.has(headers.authorization?.slice("Bearer ".length) ?? "")) return { status: 401 };
    headers.authorization = real ? `Bearer ${real}` : "";
  });
  return { proxy, cluster: await open({ kubeconfig: editKubeconfig(cluster, (entries) => (entries.user = user)) }) };
}

/** A plugin whose nth run gives the token `t<n>`. */
function plugin(status = {}) {
  const log = join(scratchDirectory(), "runs");
  const script = `fs.appendFileSync(process.env.LOG, process.env.KUBERNETES_EXEC_INFO + "\\n");
    const token = "t" + fs.readFileSync(process.env.LOG, "utf8").trim().split("\\n").length;
    console.log(JSON.stringify({ status: { token, ...${JSON.stringify(status)} } }))`;
  const apiVersion = "client.authentication.k8s.io/v1";
  const exec = {
    apiVersion,
    command: process.execPath,
    args: ["-e", script],
    env: [{ name: "LOG", value: log }],
    interactiveMode: "Never",
  };
  return {
    user: { exec },
    runs: () =>
      readFileSync(log, "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
  };
}

const burst = (cluster: any) => Promise.all(Array.from({ length: 20 }, () => cluster.request(version)));

describe("credentials", () => {
  test("one plugin run serves all requests, and one more follows at expiry", async () => {
    const { user, runs } = plugin({ expirationTimestamp: new Date(Date.now() + 3_600_000) });
    const { cluster } = await withTokens(new Set(["t1", "t2"]), user);
    await burst(cluster);
    expect(runs()).toEqual([
      { apiVersion: user.exec.apiVersion, kind: "ExecCredential", spec: { interactive: false } },
    ]);
    const clock = jest.spyOn(Date, "now").mockReturnValue(Date.now() + 7_200_000);
    await burst(cluster).finally(() => clock.mockRestore());
    expect(runs()).toHaveLength(2);
  });

  test("a 401 refreshes the token once for all, and a second 401 is an error", async () => {
    const [{ user, runs }, valid] = [plugin(), new Set(["t2"])];
    const { cluster } = await withTokens(valid, user);
    await burst(cluster);
    expect(runs()).toHaveLength(2);
    valid.clear();
    await expect(cluster.request(version)).rejects.toThrow("refused the credentials");
    expect(runs()).toHaveLength(3);
  });

  test.each([
    [{ command: "no-such-plugin", installHint: "Get it\nhere." }, "no-such-plugin is not installed. Get it here."],
    [{ command: process.execPath, args: ["-e", "process.exit(3)"] }, "failed (exit code 3)"],
    [{ command: process.execPath, args: ["-p", "1"] }, "printed no ExecCredential"],
  ])("a broken plugin is named (%#)", async (exec, message) => {
    const cluster = await edited((entries) => (entries.user = { exec: { interactiveMode: "Never", ...exec } }));
    await expect(cluster.request(version)).rejects.toThrow(message);
  });

  test("a token file is read again when its token is refused", async () => {
    const [tokenFile, valid] = [join(scratchDirectory(), "token"), new Set(["old"])];
    writeFileSync(tokenFile, "old\n");
    const { cluster } = await withTokens(valid, { tokenFile });
    await cluster.request(version);
    writeFileSync(tokenFile, "new\n");
    valid.add("new").delete("old");
    expect(await cluster.request(version)).toHaveProperty("gitVersion");
  });

  test("an OIDC provider's token is sent", async () => {
    const token = `e30.${Buffer.from(JSON.stringify({ exp: 2 ** 32 })).toString("base64url")}.x`;
    const { cluster } = await withTokens(new Set([token]), {
      "auth-provider": { name: "oidc", config: { "id-token": token } },
    });
    expect(await cluster.request(version)).toHaveProperty("gitVersion");
  });

  test.each(["kubeconfig", "plugin"])("a client certificate from the %s is presented", async (source) => {
    const [identity, { cert, key }] = [createIdentity(), createIdentity("client")];
    const port = await listen(
      https.createServer({ ...identity, ca: cert, requestCert: true }, (_, response) => response.end("welcome")),
    );
    const cluster = await edited((entries) => {
      Object.assign(entries.cluster, {
        server: `127.0.0.1:${port}`,
        "certificate-authority-data": btoa(identity.cert),
      });
      entries.user =
        source === "plugin"
          ? plugin({ clientCertificateData: cert, clientKeyData: key }).user
          : { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) };
    });
    expect(await cluster.request(version)).toBe("welcome");
  });

  test("impersonation covers user, groups and extras", async () => {
    const cluster = await edited(({ user }) =>
      Object.assign(user, { as: "zoë", "as-groups": ["a", "b"], "as-user-extra": { "x/y": ["z"] } }),
    );
    const review = await cluster.request<any>({
      method: "POST",
      path: "/apis/authentication.k8s.io/v1/selfsubjectreviews",
      body: {},
    });
    expect(review.status.userInfo).toEqual({
      username: "zoë",
      groups: ["a", "b", "system:authenticated"],
      extra: { "x/y": ["z"] },
    });
  });
});

describe("routes", () => {
  /** Tunnels to the test cluster, whichever host is asked for. */
  async function tunnel(kind: "http" | "socks5") {
    const { hostname, port } = new URL((await testCluster()).target.server);
    const asked: string[] = [];
    const splice = (client: any) => {
      const upstream = net.connect(Number(port), hostname).on("error", () => client.destroy());
      client
        .on("error", () => {})
        .on("close", () => upstream.destroy())
        .pipe(upstream)
        .pipe(client);
    };
    const server =
      kind === "http"
        ? http.createServer().on("connect", ({ url }, client) => {
            asked.push(url!.split(":")[0]);
            client.write("HTTP/1.1 200 OK\r\n\r\n");
            splice(client);
          })
        : net.createServer(async (client) => {
            await once(client, "data");
            client.write(Buffer.from([5, 0]));
            const [request] = await once(client, "data");
            asked.push(request.subarray(5, -2).toString());
            client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
            splice(client);
          });
    return { asked, url: `${kind}://127.0.0.1:${await listen(server)}` };
  }

  test.each([
    ["proxy-url", "http"],
    ["proxy-url", "socks5"],
    ["HTTPS_PROXY", "http"],
  ] as const)("%s (%s) and tls-server-name hold for requests and watches", async (setting, kind) => {
    const [{ url, asked }, set] = [await tunnel(kind), await ownConfigMaps()];
    const route = { server: "https://api.invalid:6443", "tls-server-name": "localhost" };
    const cluster = await edited(
      ({ cluster }) => Object.assign(cluster, route, setting === "proxy-url" && { [setting]: url }),
      { [setting]: url },
    );
    const mirror = cluster.follow(set.selection);
    await mirror.synced;
    await set.put("a");
    await until(() => [...mirror.objects()].length === 1);
    expect(new Set(asked)).toEqual(new Set(["api.invalid"]));
  });

  test("a server's path is put before every request", async () => {
    const { cluster: direct } = await proxied((request) => {
      if (!request.url.startsWith("/k8s/c-1/")) return { status: 404 };
      request.url = request.url.slice("/k8s/c-1".length);
    });
    const cluster = await open({
      kubeconfig: editKubeconfig(direct, ({ cluster }) => (cluster.server += "/k8s/c-1/")),
    });
    expect(await cluster.discovery.find("v1", "Pod")).toMatchObject({ plural: "pods" });
  });

  test("plain http works, and carries no credentials", async () => {
    const port = await listen(
      http.createServer(({ headers }, response) => response.end(headers.authorization ?? "anonymous")),
    );
    const cluster = await edited(({ cluster }) => (cluster.server = `http://127.0.0.1:${port}`));
    expect(await cluster.request(version)).toBe("anonymous");
  });

  test.each([
    [{ "certificate-authority-data": btoa(createIdentity("other").cert) }, /certificate/],
    [{ "tls-server-name": "other.invalid" }, /other\.invalid/],
  ])("a server that can't prove its identity is refused, unless verification is off (%#)", async (change, message) => {
    await expect((await edited(({ cluster }) => Object.assign(cluster, change))).request(version)).rejects.toThrow(
      message,
    );
    const careless = await edited(({ cluster }) =>
      Object.assign(cluster, change, { "insecure-skip-tls-verify": true }),
    );
    expect(await careless.request(version)).toHaveProperty("gitVersion");
  });

  test("a server that is down fails in one line, without waiting out the retry window", async () => {
    const { cluster, proxy } = await proxied(undefined, { retryWindow: 3_600_000 });
    await proxy.close();
    const error = await cluster.discovery.find("v1", "Pod").catch((error) => error);
    expect(error).toBeInstanceOf(ConnectionError);
    expect(error.message).toMatch(
      /^Can't reach https:\/\/127.0.0.1:\d+ \(context ".+"\): the connection was refused.*$/,
    );
  });
});
