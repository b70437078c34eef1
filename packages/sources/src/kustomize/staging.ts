import { mkdir, mkdtemp, readFile, realpath, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { type Fields, KeelsonError, errorMessage, stringifyJson } from "@keelson/core";
import { sourceName, withoutCredentials } from "../reader/download";
import { makePrivateFolder } from "../source/private-folder";
import type { Loading } from "../source/loading";
import { type GitFolder, checkOut, isRemote, parseGitFolder } from "./git";
import { findReferences } from "./references";
import type { Decryptor } from "./sops";
import { type Tree, chartHome, chartsOf, readTree } from "./tree";

/** What the cache holds of a remote kustomization: only the files that its build reads, by their paths in the repository. */
interface Snapshot {
  format: 1;
  files: [name: string, base64: string][];
  links: [name: string, target: string][];
}

export const hasRemoteParts = ({ kustomizations }: Tree): boolean =>
  [...kustomizations.values()].some(
    (one) => findReferences(one).some(({ target }) => isRemote(target)) || chartsOf(one).some(({ repo }) => repo),
  );

async function write(file: string, content: Buffer | string): Promise<void> {
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(file, content, { mode: 0o600 });
}

async function link(file: string, target: string): Promise<void> {
  await mkdir(path.dirname(file), { recursive: true });
  // The path may lead through another link, to a file that is there already.
  await symlink(target, file).catch((error: NodeJS.ErrnoException) =>
    error.code === "EEXIST" ? undefined : Promise.reject(error),
  );
}

async function takeSnapshot(
  source: GitFolder,
  signal: AbortSignal | undefined,
): Promise<{ content: Buffer; version: string }> {
  const clone = await realpath(await mkdtemp(path.join(tmpdir(), "keelson-git-")));
  try {
    const version = await checkOut(source, clone, signal);
    const { files, links } = readTree(path.join(clone, source.folder), clone);
    if (files.size === 0)
      throw new KeelsonError(`The repository has no kustomization in ${source.folder || "its root"}.`);
    const inRepository = (file: string): string => path.relative(clone, file).replaceAll(path.sep, "/");
    const snapshot: Snapshot = {
      format: 1,
      files: [...files]
        .map(([file, content]): [string, string] => [inRepository(file), content.toString("base64")])
        .sort(),
      links: [...links].map(([file, target]): [string, string] => [inRepository(file), inRepository(target)]).sort(),
    };
    return { content: Buffer.from(JSON.stringify(snapshot)), version };
  } finally {
    await rm(clone, { recursive: true, force: true, maxRetries: 3 });
  }
}

/**
 * A private copy of a kustomization, in which kustomize finds nothing to fetch and nothing encrypted. Remote parts come
 * by way of the lock file.
 */
export class Staging {
  private count = 0;
  /** By URL: the folder of a remote kustomization. */
  private readonly fetched = new Map<string, string>();

  private constructor(
    private readonly root: string,
    private readonly loading: Loading,
    private readonly options: { isLocking: boolean; enableHelm: boolean; decryptor: Decryptor },
  ) {}

  /** Gives `work` the copy's folder. An error names the original paths. */
  static async use<T>(
    source: Tree | string,
    directory: string,
    loading: Loading,
    options: Staging["options"],
    work: (folder: string) => Promise<T>,
  ): Promise<T> {
    const staging = new Staging(await realpath(await makePrivateFolder("keelson-kustomize-")), loading, options);
    try {
      if (typeof source === "string") return await work(await staging.fetchFolder(source, parseGitFolder(source)!));
      await staging.stage(source, (file) => staging.copyOf(file));
      return await work(staging.copyOf(await realpath(directory)));
    } catch (error) {
      if (error instanceof Error) error.message = error.message.replaceAll(path.join(staging.root, "local"), "");
      throw error;
    } finally {
      await rm(staging.root, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  private copyOf(file: string): string {
    return path.join(this.root, "local", file.replace(/^(\w):/, "$1"));
  }

  private async stage({ files, links, kustomizations }: Tree, place: (file: string) => string): Promise<void> {
    for (const [file, content] of files) await write(place(file), await this.options.decryptor.open(content, file));
    for (const [file, target] of [...links].sort()) await link(place(file), place(target));
    if (!this.options.isLocking) return;
    for (const [file, kustomization] of kustomizations) {
      await this.fetchParts(kustomization, path.dirname(place(file)));
      await rm(place(file));
      await write(place(file), stringifyJson(kustomization));
    }
  }

  /** Fetches what a kustomization names by URL, and makes it name the copies. */
  private async fetchParts(kustomization: Fields, folder: string): Promise<void> {
    for (const { target, replace } of findReferences(kustomization).filter((one) => isRemote(one.target))) {
      const source = parseGitFolder(target);
      // A generator takes its key from the file's name.
      const copy = source
        ? await this.fetchFolder(target, source)
        : path.join(folder, `.keelson-${++this.count}`, path.basename(new URL(target).pathname) || "file");
      if (!source) await write(copy, (await this.loading.readFile(target)).content);
      replace(path.relative(folder, copy));
    }
    for (const chart of this.options.enableHelm ? chartsOf(kustomization).filter(({ repo }) => repo) : []) {
      const home = chartHome(kustomization);
      // A fetched chart is put beside the local ones, and those were copied too.
      const copy = path.isAbsolute(home) ? this.copyOf(home) : path.resolve(folder, home);
      const name = `keelson-${++this.count}-${path.basename(String(chart.name))}`;
      await this.fetchChart(chart, path.join(copy, name));
      kustomization.helmGlobals = { ...(kustomization.helmGlobals as object), chartHome: path.relative(folder, copy) };
      chart.name = name;
      delete chart.repo;
      delete chart.version;
    }
  }

  private async fetchFolder(url: string, source: GitFolder): Promise<string> {
    const known = this.fetched.get(url);
    if (known) return known;
    const clone = path.join(this.root, `remote-${++this.count}`);
    this.fetched.set(url, path.join(clone, source.folder));
    const { content } = await this.loading.fetch({
      source: `${sourceName(source.repository)}//${source.folder}`,
      requested: source.ref,
      download: (commit) =>
        takeSnapshot({ ...source, ref: commit ?? source.ref }, this.loading.expansion.signal).catch(
          (error: unknown) => {
            throw new KeelsonError(`${withoutCredentials(url)}: ${errorMessage(error).replace(/\/\/[^/\s]*@/g, "//")}`);
          },
        ),
    });
    const { files, links } = JSON.parse(content.toString()) as Snapshot;
    for (const [name, base64] of files) await write(path.join(clone, name), Buffer.from(base64, "base64"));
    for (const [name, target] of links) await link(path.join(clone, name), path.join(clone, target));
    await this.stage(readTree(path.join(clone, source.folder), clone), (file) => file);
    return path.join(clone, source.folder);
  }

  private async fetchChart({ name, repo, version, devel }: Fields, destination: string): Promise<void> {
    const [{ Workspace }, { fetchChart }, { unpack }] = await Promise.all([
      import("../helm/workspace"),
      import("../helm/fetch"),
      import("../helm/contents"),
    ]);
    const request = {
      chart: String(name),
      repositoryOpts: { repo: String(repo) },
      version: version === undefined ? undefined : String(version),
      devel: devel === true,
    };
    const entries = await Workspace.use(this.loading, async (workspace) =>
      unpack(await readFile((await fetchChart(workspace, request, this.loading)).location)),
    );
    for (const [file, content] of entries)
      if (!file.split("/").includes("..")) await write(path.join(destination, file), content);
  }
}
