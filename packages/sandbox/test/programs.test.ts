import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { locatePrograms, parseVersion } from "../src/programs/locate";
import { scratchDirectory } from "@test-support/sandbox";

const NAMES = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];
const script = (name: string) => `#!/bin/sh\necho ${name} v1.31.0\n`;
const sum = (content: string | Buffer) => createHash("sha256").update(content).digest("hex");

function directoryWith(names: string[], directory = scratchDirectory()) {
  mkdirSync(directory, { recursive: true });
  for (const name of names) writeFileSync(join(directory, name), script(name), { mode: 0o755 });
  return directory;
}

const folder = `etcd-v3.5.21-linux-${process.arch === "x64" ? "amd64" : process.arch}`;
const archive = execFileSync("tar", [
  "-czf",
  "-",
  "-C",
  join(directoryWith(["etcd"], join(scratchDirectory(), folder)), ".."),
  folder,
]);

let requests: string[];
let fault: "corrupt" | "cut" | "missing" | undefined;
const mirror = createServer(({ url }, response) => {
  requests.push(url!);
  const name = url!.split("/").at(-1)!;
  if (name === "SHA256SUMS") return response.end(`${sum("")}  other.zip\n${sum(archive)}  ${folder}.tar.gz\n`);
  if (name.endsWith(".sha256")) return response.end(sum(script(name.replace(".sha256", ""))));
  if (name === "kube-scheduler" && fault === "corrupt") return response.end("something else");
  if (name === "kube-scheduler" && fault === "missing") return response.writeHead(404).end();
  if (name === "kube-scheduler" && fault === "cut") return response.write("#!", () => response.destroy());
  response.end(name.endsWith(".tar.gz") ? archive : script(name));
});
beforeAll(() => once(mirror.listen(0, "127.0.0.1"), "listening"));
afterAll(() => void mirror.close().closeAllConnections());

let cache: string;
beforeEach(() => void ([requests, fault, cache] = [[], undefined, scratchDirectory()]));

function locate(version: string | undefined, env = {}, onProgress = (_: string) => {}) {
  const url = `http://127.0.0.1:${(mirror.address() as any).port}`;
  return locatePrograms(version, {
    env: { XDG_CACHE_HOME: cache, KEELSON_KUBERNETES_MIRROR: url, KEELSON_ETCD_MIRROR: url, ...env },
    onProgress,
  });
}

test("programs in KEELSON_ASSETS or on the PATH are used as they are", async () => {
  const [assets, PATH] = [directoryWith(NAMES), directoryWith(NAMES)];
  expect((await locate(undefined, { KEELSON_ASSETS: assets, PATH })).etcd).toBe(join(assets, "etcd"));
  expect((await locate("1.31.0", { PATH })).etcd).toBe(join(PATH, "etcd"));
  expect(requests).toEqual([]);
  expect((await locate("1.32.0", { PATH })).etcd).toContain("kubernetes-1.32.0");
});

test("a KEELSON_ASSETS that is incomplete or of another version is an error, as is a malformed version", async () => {
  await expect(locate(undefined, { KEELSON_ASSETS: directoryWith(NAMES.slice(1)) })).rejects.toThrow("lacks etcd");
  await expect(locate("1.32.0", { KEELSON_ASSETS: directoryWith(NAMES) })).rejects.toThrow("holds Kubernetes 1.31.0");
  expect(() => parseVersion("../1.30")).toThrow("is not a Kubernetes version");
});

test("conda-forge comes before the downloads, which take over if it fails", async () => {
  const PATH = scratchDirectory();
  const conda = `#!/bin/sh\ncase "$*" in *"-c conda-forge kubernetes-server==1.31.0 etcd") ;; *) exit 1;; esac
    /bin/mkdir "$5" && /bin/cp -R ${directoryWith(NAMES)} "$5/bin"`;
  writeFileSync(join(PATH, "mamba"), conda, { mode: 0o755 });
  expect((await locate("1.31.0", { PATH })).etcd).toContain("kubernetes-1.31.0");
  expect(requests).toEqual([]);
  await locate("1.32.0", { PATH });
  expect(requests).toHaveLength(8);
});

test("several installs at once download each file once, with progress", async () => {
  const progress: string[] = [];
  const [programs] = await Promise.all([1, 2, 3].map(() => locate("1.31.0", {}, (text) => progress.push(text))));
  for (const [name, path] of Object.entries(programs)) expect(readFileSync(path, "utf8")).toBe(script(name));
  expect(requests).toHaveLength(8);
  expect(progress).toContain("Downloading kube-apiserver: 100% of 1 MB");
});

test.each([
  ["corrupt", "does not match its published checksum"],
  ["cut", "Can't download"],
  ["missing", "answered 404"],
] as const)("a %s download installs nothing, and the next try succeeds", async (kind, message) => {
  fault = kind;
  await expect(locate("1.31.0")).rejects.toThrow(message);
  expect(readdirSync(join(cache, "keelson/programs"))).toEqual(["kubernetes-1.31.0.lock"]);
  fault = undefined;
  expect(Object.keys(await locate("1.31.0"))).toEqual(NAMES);
});

test("the lock and the files of an install that was killed are cleared away", async () => {
  const home = join(cache, "keelson/programs/kubernetes-1.31.0");
  const deadPid = execFileSync("sh", ["-c", "echo $$"]).toString().trim();
  directoryWith([`${deadPid}-x`], `${home}.lock`);
  directoryWith(["etcd"], `${home}.partial-x`);
  await locate("1.31.0");
  expect(readdirSync(join(home, ".."))).toEqual(["kubernetes-1.31.0", "kubernetes-1.31.0.lock"]);
});
