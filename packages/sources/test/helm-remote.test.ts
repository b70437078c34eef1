import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { programPath } from "../../sandbox/test/support/programs";
import { helm } from "../src";
import { chartOf } from "./support/charts";
import { configMap, expand, folderOf } from "./support/expand";

const folder = folderOf({});
const login = { username: "me", password: "p@ss, --word" };
const digestOf = (content: Buffer) => `sha256:${createHash("sha256").update(content).digest("hex")}`;
const routes = new Map<string, Buffer>();
const ociManifest = "application/vnd.oci.image.manifest.v1+json";

// A chart repository and an OCI registry in one, both behind a login.
const server = createServer((request, response) => {
  const content = routes.get(request.url!);
  if (request.headers.authorization !== `Basic ${btoa(`${login.username}:${login.password}`)}`) {
    response.writeHead(401, { "www-authenticate": 'Basic realm="charts"' }).end();
  } else if (!content) response.writeHead(404).end();
  else
    response
      .writeHead(200, {
        "content-type": ociManifest,
        "content-length": content.length,
        "docker-content-digest": digestOf(content),
      })
      .end(content);
});
let host: string;

beforeAll(async () => {
  jest.replaceProperty(process, "env", {
    ...process.env,
    HELM_CACHE_HOME: folderOf({}),
    HELM_CONFIG_HOME: folderOf({}),
  });
  const chart = chartOf({ "templates/a.yaml": configMap("v{{ .Chart.Version }}") });
  for (const version of ["1.0.0", "2.0.0"])
    execFileSync(programPath("helm"), ["package", chart, "--version", version, "-d", folder]);
  execFileSync(programPath("helm"), ["repo", "index", folder]);
  for (const name of ["index.yaml", "demo-1.0.0.tgz", "demo-2.0.0.tgz"])
    routes.set(`/${name}`, readFileSync(`${folder}/${name}`));

  const blob = (mediaType: string, content: Buffer) => {
    routes.set(`/v2/charts/demo/blobs/${digestOf(content)}`, content);
    return { mediaType, digest: digestOf(content), size: content.length };
  };
  const config = blob(
    "application/vnd.cncf.helm.config.v1+json",
    Buffer.from('{"apiVersion":"v2","name":"demo","version":"1.0.0"}'),
  );
  const layers = [blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", routes.get("/demo-1.0.0.tgz")!)];
  const manifest = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType: ociManifest, config, layers }));
  for (const tag of ["1.0.0", digestOf(manifest)]) routes.set(`/v2/charts/demo/manifests/${tag}`, manifest);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  host = `127.0.0.1:${(server.address() as any).port}`;
});
afterAll(() => server.close().closeAllConnections());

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
