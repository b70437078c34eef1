import { connect, KubeconfigError } from "@keelson/cluster";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "@test-support/sandbox";
import { loadKubeconfig } from "../src/kubeconfig/load";
import { proxyFor } from "@keelson/http";

const HOME = scratchDirectory();
function file(name: string, content: string | Buffer) {
  mkdirSync(join(HOME, name, ".."), { recursive: true });
  writeFileSync(join(HOME, name), content);
  return join(HOME, name);
}
const text = (name: string, { server = `https://${name}.invalid`, cluster = "", user = "token: s3cret" } = {}) => `
current-context: ${name}
contexts:
- {name: ${name}, context: {cluster: c-${name}, user: u}}
- {name: both, context: {cluster: shared, user: u, namespace: from-${name}}}
clusters:
- {name: c-${name}, cluster: {server: "${server}", ${cluster}}}
- {name: shared, cluster: {server: "https://shared-${name}.invalid"}}
users:
- {name: u, user: {${user}}}
`;
const [a, b] = [file("a", text("a")), file("b", text("b"))];
const targetOf = async (options: object) => (await connect({ env: { HOME }, ...options })).target;

test("in a list with a repeated entry, an empty file and a missing one, the first definition wins", async () => {
  const env = { HOME, KUBECONFIG: [join(HOME, "missing"), file("empty", ""), a, "", b, a].join(":") };
  expect(await targetOf({ env })).toEqual({ context: "a", cluster: "c-a", server: "https://a.invalid" });
  expect(await targetOf({ env, context: "both" })).toMatchObject({
    server: "https://shared-a.invalid",
    namespace: "from-a",
  });
  expect(await targetOf({ env, contextOrCluster: "c-b" })).toMatchObject({ context: "b" });
  expect(await targetOf({ env, cluster: "c-b" })).toMatchObject({ context: "a", server: "https://b.invalid" });
});

test("paths are relative to the file that names them", async () => {
  file("sub/ca.pem", "authority");
  const user = "tokenFile: token, exec: {command: ./login}";
  const kubeconfig = file("sub/config", text("a", { cluster: "certificate-authority: ca.pem", user }));
  const { clusters, users } = JSON.parse((await connect({ kubeconfig, env: {} })).kubeconfigText());
  expect(clusters).toEqual([
    { name: "c-a", cluster: { server: "https://a.invalid", "certificate-authority-data": btoa("authority") } },
  ]);
  expect(users[0].user).toEqual({ tokenFile: join(HOME, "sub/token"), exec: { command: join(HOME, "sub/login") } });
});

test.each([
  ["a byte order mark and CRLF", Buffer.from(`\ufeff${text("007").replaceAll("\n", "\r\n")}`)],
  ["UTF-16", Buffer.from(`\ufeff${text("007")}`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\ufeff${text("007")}`, "utf16le").swap16()],
  ["a trailing document marker", `---${text("007")}---\n`],
  [
    "nulls and tags",
    text("007", { user: "exec: {command: x, env: null, args: [!!int 1], provideClusterInfo: !!bool no}" }),
  ],
])("a file with %s is read", async (_, content) => {
  expect(await targetOf({ kubeconfig: file("variant", content) })).toMatchObject({ context: "007" });
});

test.each([
  ["https://h.invalid:443/k8s/c-1/", "", "https://h.invalid/k8s/c-1"],
  ["h.invalid:6443", "insecure-skip-tls-verify: true", "https://h.invalid:6443"],
  ["h.invalid:8001", "", "http://h.invalid:8001"],
  ["https://[::1]:6443", "", "https://[::1]:6443"],
])("the server %s is understood", async (server, cluster, expected) => {
  expect((await targetOf({ kubeconfig: text("a", { server, cluster }) })).server).toBe(expected);
});

test.each([
  [{}, /^No kubeconfig at .*\.kube\/config/],
  [{ kubeconfig: "" }, /is empty/],
  [{ kubeconfig: join(HOME, "missing"), env: { KUBECONFIG: a } }, /^No kubeconfig at .*missing/],
  [{ kubeconfig: a, context: "nope" }, /no context named "nope". It has: a, both/],
  [{ kubeconfig: a, contextOrCluster: "nope" }, /no context named "nope"/],
  [{ kubeconfig: text("a").replace("current-context: a", "") }, /no current context/],
  [{ kubeconfig: text("a", { server: "" }) }, /has no server/],
  [{ kubeconfig: text("a", { server: "ftp://h" }) }, /not an http or https URL/],
  [{ kubeconfig: text("a").replace("name: u,", "name: v,") }, /no user named "u"/],
  [{ kubeconfig: text("a", { user: "token: [s3cret]" }) }, /users\[0\].user.token must be a string/],
  [{ kubeconfig: text("a", { user: "exec: {args: s3cret}" }) }, /users\[0\].user.exec.args must be a list/],
  [{ kubeconfig: text("a", { user: "exec: [s3cret]" }) }, /users\[0\].user.exec must be a mapping/],
  [{ kubeconfig: text("a", { cluster: "insecure-skip-tls-verify: s3cret" }) }, /verify must be true or false/],
  [{ kubeconfig: text("a", { user: 'token: "s3cret' }) }, /on line \d+/],
  [
    { kubeconfig: text("a", { cluster: "certificate-authority: missing" }) },
    /Can't read the kubeconfig's certificate-authority/,
  ],
])("a fault is one line that reveals no token (%#)", async (options, message) => {
  const error = await targetOf(options).catch((error) => error);
  expect(error).toBeInstanceOf(KubeconfigError);
  expect(error.message).toMatch(message);
  expect(error.message).not.toMatch(/\n|s3cret/);
});

test("a pod's service account is used only when no kubeconfig was asked for", () => {
  const account = join(file("account/token", "t"), "..");
  file("account/namespace", "shop\n");
  const env = { HOME, KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "443" };
  const { clusters, contexts } = loadKubeconfig(undefined, env, account);
  expect(clusters.get("in-cluster")?.server).toBe("https://[::1]:443");
  expect(contexts.get("in-cluster")?.namespace).toBe("shop");
  expect(() => loadKubeconfig(undefined, { ...env, KUBECONFIG: join(HOME, "missing") }, account)).toThrow(
    "No kubeconfig",
  );
});

test.each([
  ["https://api.corp.invalid", "", true],
  ["https://api.corp.invalid", "other, CORP.invalid", false],
  ["https://api.corp.invalid", "*.corp.invalid", false],
  ["https://corp.invalid", ".corp.invalid", true],
  ["https://notcorp.invalid", "corp.invalid", true],
  ["https://corp.invalid:6443", "corp.invalid:443", true],
  ["https://corp.invalid", "corp.invalid:443", false],
  ["https://192.0.2.7", "192.0.2.0/24", false],
  ["https://192.0.2.7", "192.0.2.8", true],
  ["https://[2001:db8::1]", "2001:db8:0::1", false],
  ["https://corp.invalid", "*", false],
  ["https://127.0.0.1", "", false],
])("%s with NO_PROXY=%j is proxied: %s", (server, no_proxy, expected) => {
  expect(proxyFor(new URL(server), undefined, { HTTPS_PROXY: "proxy.invalid:3128", no_proxy }) !== undefined).toBe(
    expected,
  );
});
