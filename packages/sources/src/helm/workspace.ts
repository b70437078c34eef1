import { mkdtempSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { KeelsonError, awaitProgram, type asset } from "@keelson/core";
import type { SourceFile } from "../reader/locations";
import type { Fetcher } from "../source/loading";
import { makePrivateFolder } from "../source/private-folder";
import { findProgram, notInstalled, runProgram, type RunOptions } from "../source/programs";
import type { Entry } from "./contents";
import type { FileSource } from "./request";

/** A flag and its value as one argument, so that no value can pass for another flag. */
export function flag(name: string, value: string | boolean | undefined): string[] {
  if (value === undefined || value === false || value === "") return [];
  return [value === true ? `--${name}` : `--${name}=${value}`];
}

/** A private folder in which helm runs. No value or credential reaches helm as an argument. */
export class Workspace {
  private count = 0;
  private madeFolder: string | undefined;
  private loginFolder: Promise<string> | undefined;
  private knownVersion: Promise<number[]> | undefined;

  private constructor(
    private readonly program: string,
    readonly signal: AbortSignal | undefined,
    private readonly readFile: (location: string) => Promise<SourceFile>,
  ) {}

  static async use<T>(fetcher: Fetcher, work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const program = findProgram("helm");
    if (!program) throw notInstalled("helm", "kubernetes-helm", "https://helm.sh/docs/intro/install/");
    const workspace = new Workspace(program, fetcher.expansion.signal, fetcher.readFile);
    try {
      return await work(workspace);
    } finally {
      for (const used of [(await workspace.loginFolder) ?? [], workspace.madeFolder ?? []].flat())
        await rm(used, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  /** The workspace's folder. It is made on first use, since a local chart whose rendering is stored needs none. */
  get folder(): string {
    return (this.madeFolder ??= mkdtempSync(path.join(tmpdir(), "keelson-helm-")));
  }

  /** The absolute path for a file with a login, which helm takes in no other way. */
  async loginPath(name: string): Promise<string> {
    this.loginFolder ??= makePrivateFolder("keelson-helm-");
    return path.join(await this.loginFolder, name);
  }

  /** Writes a file that only this user can read. Gives its path within the folder, which is new unless it is named. */
  async write(content: string | Uint8Array, name = `file-${++this.count}`): Promise<string> {
    const file = path.resolve(this.folder, name);
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, content, { mode: 0o600 });
    return name;
  }

  /** Writes files as a chart's folder, and gives its absolute path. */
  async writeChart(files: readonly Entry[]): Promise<string> {
    const folder = `chart-${++this.count}`;
    for (const [name, content] of files) {
      // Helm takes whatever is called .tgz for an archive.
      if (!name.split("/").includes("..")) await this.write(content, `${folder}/${name.replaceAll(".tgz/", "-tgz/")}`);
    }
    return path.join(this.folder, folder);
  }

  /** Helm's major and minor version. */
  version(): Promise<number[]> {
    return (this.knownVersion ??= this.helm(["version", "--short"]).then((text) =>
      (/v(\d+)\.(\d+)/.exec(text)?.slice(1) ?? []).map(Number),
    ));
  }

  async read(source: FileSource, what: string): Promise<SourceFile> {
    if (typeof source === "string") return this.readFile(source);
    const given = source as asset.FileAsset | asset.StringAsset | asset.RemoteAsset | undefined;
    if (given?.assetKind === "string")
      return { file: what, content: Buffer.from(await awaitProgram(given.text, what)) };
    if (given?.assetKind === "file") return this.readFile(await awaitProgram(given.path, what));
    if (given?.assetKind === "remote") return this.readFile(await awaitProgram(given.uri, what));
    throw new KeelsonError(`${what} must be a path, a FileAsset, a StringAsset or a RemoteAsset.`);
  }

  /** Copies a key or a certificate, and gives its absolute path. */
  async copy(source: FileSource | undefined, what: string): Promise<string | undefined> {
    return source ? this.write((await this.read(source, what)).content, await this.loginPath(what)) : undefined;
  }

  /** Runs helm. It sees no cluster but the one that `env` names, whatever the user's environment says. */
  helm(flags: string[], operands: string[] = [], { env, input }: RunOptions = {}): Promise<string> {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^HELM_(KUBE|DRIVER|NAMESPACE$|DEBUG$)/.test(name),
    );
    return runProgram(this.program, [...flags, "--", ...operands], {
      cwd: this.folder,
      env: { ...Object.fromEntries(inherited), KUBECONFIG: path.join(this.folder, "no-cluster"), ...env },
      input,
      signal: this.signal,
    });
  }
}
