import { asset } from "@keelson/core";
import { createIdentity } from "../../sandbox/src/certificate";
import { helm } from "../src";
import { loginKey } from "../src/helm/fetch";
import { chartOf } from "@test-support/charts";
import { configMap, expand, folderOf } from "@test-support/expand";
import { startRepository } from "@test-support/chart-repository";
import signed from "./support/signed-chart.json";

const login = { username: "me", password: "p@ss, --word" };
const [authority, client] = [createIdentity(), createIdentity("client")];
let plain, secure;
let host: string, folder: string;

beforeAll(async () => {
  jest.replaceProperty(process, "env", {
    ...process.env,
    HELM_CACHE_HOME: folderOf({}),
    HELM_CONFIG_HOME: folderOf({}),
  });
  const chart = chartOf({ "templates/a.yaml": configMap("v{{ .Chart.Version }}") });
  plain = await startRepository({ login });
  secure = await startRepository({ login, tls: { ...authority, ca: client.cert, requestCert: true } });
  ({ host, folder } = plain);
  for (const version of ["1.0.0", "2.0.0"]) plain.publish(chart, version);
  secure.publish(chart, "1.0.0");
});
afterAll(() => [plain, secure].forEach((one) => one.close()));

const rendered = async (args) => (await expand(() => new helm.v4.Chart("rel", args))).objects[0].metadata.name;

test("a chart comes from an archive", async () => {
  expect(await rendered({ chart: `${folder}/demo-1.0.0.tgz` })).toBe("v1.0.0");
});

test("a chart comes from a repository, by version or the latest", async () => {
  const repositoryOpts = { repo: `http://${host}`, ...login };
  expect(await rendered({ chart: "demo", repositoryOpts })).toBe("v2.0.0");
  const { objects } = await expand(
    () => new helm.v3.Chart("rel", { chart: "demo", version: "^1", fetchOpts: repositoryOpts }),
  );
  expect(objects[0].metadata.name).toBe("v1.0.0");
  await expect(rendered({ chart: "demo", version: "3.0.0", repositoryOpts })).rejects.toThrow(/3\.0\.0/);
});

test("a wrong login is named as the cause", async () => {
  await expect(rendered({ chart: "demo", repositoryOpts: { repo: `http://me:wrong@${host}` } })).rejects.toThrow("401");
});

test("a chart comes from a URL", async () => {
  expect(await rendered({ chart: `http://${host}/demo-2.0.0.tgz`, repositoryOpts: login })).toBe("v2.0.0");
});

test("a chart comes from an OCI registry", async () => {
  expect(
    await rendered({ chart: `oci://${host}/charts/demo`, version: "1.0.0", plainHttp: true, repositoryOpts: login }),
  ).toBe("v1.0.0");
});

test("dependencies are fetched on request, and packing them again triggers no hook", async () => {
  const sub = chartOf({ "templates/a.yaml": configMap("h", "  annotations: {helm.sh/hook: pre-upgrade}\n") });
  const chart = folderOf({
    "Chart.yaml": `apiVersion: v2\nname: top\nversion: 1.0.0\ndependencies: [{name: demo, version: 1.2.3, repository: "file://${sub}"}]`,
  });
  const trigger = async () =>
    (await expand(() => new helm.v4.Chart("rel", { chart, dependencyUpdate: true }))).objects[0].trigger;
  await expect(rendered({ chart })).rejects.toThrow("missing in charts/");
  const first = await trigger();
  expect([first.length, await trigger()]).toEqual([64, first]);
});

test.each([
  ["repository", () => ({ chart: "demo", repo: secure.url })],
  ["registry", () => ({ chart: `oci://${secure.host}/charts/demo`, repo: undefined })],
  ["URL", () => ({ chart: `${secure.url}/demo-1.0.0.tgz`, repo: undefined })],
])("a %s is reached over TLS, with a client certificate, and only if it is trusted", async (_, place) => {
  const { chart, repo } = place();
  const [caFile, certFile, keyFile] = [authority.cert, client.cert, client.key].map(
    (text) => new asset.StringAsset(text),
  );
  const from = (more: object) =>
    rendered({ chart, version: "1.0.0", repositoryOpts: { repo, ...login, certFile, keyFile, ...more } });
  expect(await from({ caFile })).toBe("v1.0.0");
  await expect(from({})).rejects.toThrow(/certificate/);
});

test("a signed chart is verified, wherever it is", async () => {
  const [archive, provenance, keyring, other] = [
    signed.archive,
    signed.provenance,
    signed.keyring,
    signed.otherKeyring,
  ].map((text) => Buffer.from(text, "base64"));
  const files = folderOf({ "signed-1.0.0.tgz": archive, "signed-1.0.0.tgz.prov": provenance, keyring, other });
  plain.routes.set("/signed-1.0.0.tgz", archive).set("/signed-1.0.0.tgz.prov", provenance);
  for (const chart of [`${files}/signed-1.0.0.tgz`, `${plain.url}/signed-1.0.0.tgz`]) {
    const args = { chart, verify: true, repositoryOpts: chart.startsWith("http") ? login : undefined };
    expect(await rendered({ ...args, keyring: `${files}/keyring` })).toBe("signed");
    await expect(rendered({ ...args, keyring: `${files}/other` })).rejects.toThrow(/unknown entity/);
  }
  plain.routes.set("/signed-1.0.0.tgz", plain.routes.get("/demo-1.0.0.tgz"));
  const swapped = {
    chart: `${plain.url}/signed-1.0.0.tgz`,
    verify: true,
    keyring: `${files}/keyring`,
    repositoryOpts: login,
  };
  await expect(rendered(swapped)).rejects.toThrow(/sha256 sum does not match/);
});

test.each([
  ["registry-1.docker.io", "https://index.docker.io/v1/"],
  ["docker.io", "https://index.docker.io/v1/"],
  ["ghcr.io", "ghcr.io"],
  ["docker.io.example.com:5000", "docker.io.example.com:5000"],
])("the login for %s is stored under %s", (registry, key) => expect(loginKey(registry)).toBe(key));
