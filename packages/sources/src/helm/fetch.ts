import { existsSync } from "node:fs";
import { mkdir, readFile, readdir } from "node:fs/promises";
import path from "node:path";
import { KeelsonError, type Download } from "@keelson/core";
import { isUrl, sourceName } from "../reader/download";
import type { Fetcher } from "../source/loading";
import { readContents } from "./contents";
import type { ChartSource } from "./request";
import { flag, type Workspace } from "./workspace";

/** A URL without its login, and the login, so that the URL can be an argument. */
function splitLogin(location: string): { url: string; username?: string; password?: string } {
  const [, scheme, username, password = "", rest] = /^(\w+:\/\/)([^/:@]*)(?::([^/]*))?@(.*)$/s.exec(location) ?? [];
  if (username === undefined) return { url: location };
  return { url: `${scheme}${rest}`, username: decodeURIComponent(username), password: decodeURIComponent(password) };
}

/** The key under which helm looks up a registry's login. Docker Hub goes by the address of its first API. */
export function loginKey(host: string): string {
  return /^((registry-1|index)\.)?docker\.io$/.test(host) ? "https://index.docker.io/v1/" : host;
}

async function pull(workspace: Workspace, request: ChartSource, keyring: string | undefined): Promise<string> {
  const { chart, repositoryOpts: options = {} } = request;
  const inRepository = options.repo && !/^\w+:\/\//.test(chart);
  const {
    url,
    username = options.username,
    password = options.password,
  } = splitLogin(inRepository ? (options.repo ?? "") : chart);
  const tls = [
    ...flag("ca-file", await workspace.copy(options.caFile, "caFile")),
    ...flag("cert-file", await workspace.copy(options.certFile, "certFile")),
    ...flag("key-file", await workspace.copy(options.keyFile, "keyFile")),
  ];
  const flags = [
    ...flag("version", request.version),
    ...flag("devel", request.devel),
    ...flag("plain-http", request.plainHttp),
    ...flag("verify", request.verify),
    ...flag("keyring", keyring),
    ...tls,
  ];

  // A list of repositories of our own, so that the user's stays as it is.
  const repositoryList = await workspace.loginPath("repositories.yaml");
  const ownRepositories = [...flag("repository-config", repositoryList), "--repository-cache=cache"];
  let reference = url;
  if (url.startsWith("oci://")) {
    if (inRepository) reference = `${url.replace(/\/$/, "")}/${chart}`;
    if (username) {
      const host = url.split("/")[2] ?? "";
      const login = { auth: Buffer.from(`${username}:${password ?? ""}`).toString("base64") };
      const auths = { [host]: login, [loginKey(host)]: login };
      flags.push(
        ...flag(
          "registry-config",
          await workspace.write(JSON.stringify({ auths }), await workspace.loginPath("registry.json")),
        ),
      );
    }
  } else if (inRepository) {
    const login = [...flag("username", username), ...flag("password-stdin", Boolean(username))];
    await workspace.helm(["repo", "add", ...ownRepositories, ...tls, ...login], ["repository", url], {
      input: password ?? "",
    });
    flags.push(...ownRepositories);
    reference = `repository/${chart}`;
  } else if (username && isUrl(url)) {
    // helm takes the login for a bare URL only as an argument, which every user of the machine could read, or from
    // a repository whose index lists that URL.
    const repositories = [{ name: "repository", url: new URL(url).origin, username, password }];
    const entries = { chart: [{ apiVersion: "v2", name: "chart", version: "0.0.0", urls: [url] }] };
    await workspace.write(JSON.stringify({ repositories }), repositoryList);
    await workspace.write(JSON.stringify({ apiVersion: "v1", entries }), "cache/repository-index.yaml");
    flags.push(...ownRepositories);
  } else if (username) {
    throw new KeelsonError("A username needs the repository's URL. Give repo beside it.");
  }

  const destination = path.join(workspace.folder, "pulled");
  await mkdir(destination);
  await workspace.helm(["pull", ...flags, ...flag("destination", destination)], [reference]);
  const archive = (await readdir(destination)).find((name) => !name.endsWith(".prov"));
  return path.join(destination, archive ?? "");
}

/** Takes a chart from the cache or from its server, as the lock file has it. */
async function fetchRemote(
  workspace: Workspace,
  request: ChartSource,
  keyring: string | undefined,
  fetcher: Fetcher,
): Promise<string> {
  const { chart, repositoryOpts: { repo } = {}, version, devel, verify } = request;
  const isOci = (/^\w+:\/\//.test(chart) ? chart : (repo ?? "")).startsWith("oci://");
  const isExact = /^v?\d+\.\d+\.\d+\S*$/.test(version ?? "");
  let pulled: string | undefined;
  const download = async (locked: string | undefined): Promise<Download> => {
    // A reference with a tag or a digest says its own version. So does an exact request, as the registry spells it.
    const isPinned = /^oci:\/\/.*\/[^/]*:[^/]*$/.test(chart) || (isOci && isExact);
    // helm matches a range only with tags that have no "v".
    const wanted = isPinned ? version : ((isOci ? locked?.replace(/^v/, "") : locked) ?? version);
    const archive = await pull(workspace, { ...request, version: wanted }, keyring);
    // A registry knows a chart by its tag, which may differ from the version in Chart.yaml.
    const tag = isOci ? /-(v?\d+\.\d+\.\d+\S*)\.tgz$/.exec(path.basename(archive))?.[1] : undefined;
    const signature = verify ? await readFile(`${archive}.prov`, "utf8") : undefined;
    pulled = archive;
    return {
      content: await readFile(archive),
      version: tag ?? (await readContents(archive, sourceName(chart))).version,
      provenance: signature === undefined ? undefined : { name: path.basename(archive), text: signature },
    };
  };
  const { content, provenance } = await fetcher.fetch({
    source: repo && !/^\w+:\/\//.test(chart) ? `${sourceName(repo).replace(/\/$/, "")}/${chart}` : sourceName(chart),
    requested: version ?? (devel ? ">0.0.0-0" : undefined),
    exact: isExact || /\d\.\d+\.\d+[^/]*\.tgz$|@sha256:/.test(chart),
    download,
    suffices: (cached) => !verify || cached.provenance !== undefined,
  });
  if (pulled) return pulled;
  const name = `cached/${path.basename(provenance?.name ?? "chart.tgz")}`;
  const archive = path.join(workspace.folder, await workspace.write(content, name));
  if (verify) {
    await workspace.write(provenance?.text ?? "", `${name}.prov`);
    await workspace.helm(["verify", ...flag("keyring", keyring)], [archive]);
  }
  return archive;
}

/** The absolute path of the chart's folder or archive. A remote chart is fetched once, however often it is rendered. */
export async function fetchChart(
  workspace: Workspace,
  request: ChartSource,
  fetcher: Fetcher,
): Promise<{ location: string; local: boolean }> {
  const { chart, repositoryOpts } = request;
  const keyring = request.verify ? await workspace.copy(request.keyring, "keyring") : undefined;
  const remote = Boolean(repositoryOpts?.repo) || /^\w+:\/\//.test(chart);
  if (remote || (!existsSync(chart) && /^\w[^/\\]*\/[^/\\]+(?<!\.tgz)$/.test(chart))) {
    return { location: await fetchRemote(workspace, request, keyring, fetcher), local: false };
  }
  if (!existsSync(chart)) {
    throw new KeelsonError(
      `There is no chart at ${chart}, looking from ${process.cwd()}. For a chart in a repository, give the repository's URL too.`,
    );
  }
  const location = path.resolve(chart);
  if (request.verify) await workspace.helm(["verify", ...flag("keyring", keyring)], [location]);
  if (request.dependencyUpdate && existsSync(path.join(location, "Chart.yaml"))) {
    await workspace.helm(["dependency", "update", ...flag("plain-http", request.plainHttp)], [location]);
  }
  return { location, local: true };
}
