import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { output } from "@keelson/core";
import { findIn } from "../../sandbox/src/programs/cache";
import { programPath } from "@test-support/programs";
import { kustomize } from "../src";
import { configMap, expand, folderOf } from "@test-support/expand";
import { parseGitFolder } from "../src/kustomize/git";

const chart = (folder: string) => ({
  [`${folder}/Chart.yaml`]: "apiVersion: v2\nname: demo\nversion: 1.0.0\n",
  [`${folder}/values.yaml`]: "size: small\n",
  [`${folder}/templates/map.yaml`]: configMap(
    "{{ .Release.Name }}",
    "data: {size: {{ .Values.size }}, namespace: {{ .Release.Namespace }}}\n",
  ),
});
const files = {
  ...chart("charted/charts/demo"),
  "charted/kustomization.yaml": "helmCharts: [{name: demo, releaseName: shop, valuesInline: {size: large}}]\n",
  "over-chart/kustomization.yaml": "namePrefix: prod-\nresources: [../charted]\n",
  "no-chart/kustomization.yaml": "helmCharts: [{name: absent}]\n",
  "common/a.yaml": configMap("a"),
  "outside/kustomization.yaml": "resources: [../common/a.yaml]\n",
  "base/kustomization.yaml": "resources: [b.yaml]\n",
  "base/b.yaml": configMap("b", "data: {release: first}\n"),
  "overlays/prod/kustomization.yaml": "namePrefix: prod-\nresources: [../../base]\n",
};
const folder = folderOf(files);

/** A repository in which the tag `v1` and the branch `main` differ. */
function repository(): string {
  const root = folderOf(files);
  const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (words: string) =>
    execFileSync("git", `-c user.name=test -c user.email=test@example.com ${words}`.split(" "), { cwd: root, env });
  ["init -q -b main", "add .", "commit -qm first", "tag v1"].forEach(git);
  writeFileSync(`${root}/base/b.yaml`, configMap("b", "data: {release: second}\n"));
  git("commit -qam second");
  return `file://${root}`;
}
const url = repository();

describe.each(["kustomize", "kubectl"] as const)("with %s", (program) => {
  /** Builds with only that program, git and perhaps helm on the PATH. */
  async function build(Class, args: object, { helm = true, env = {} } = {}) {
    const bin = folderOf({});
    for (const name of helm ? ([program, "helm"] as const) : [program])
      symlinkSync(programPath(name), `${bin}/${name}`);
    // Git runs shell scripts of its own.
    for (const name of ["git", "basename", "sed", "uname"])
      symlinkSync(findIn(process.env.PATH, name)!, `${bin}/${name}`);
    const environment = jest.replaceProperty(process, "env", { PATH: bin, HOME: bin, ...env });
    return (await expand(() => new Class("k", args)).finally(() => environment.restore())).objects;
  }
  const { Directory, v2 } = kustomize;

  describe.each([
    {
      what: "helmCharts",
      directory: `${folder}/over-chart`,
      on: { enableHelm: output(true) },
      off: { enableHelm: false },
      built: [{ metadata: { name: "prod-shop" }, data: { size: "large" } }],
      refusal: "over-chart: the kustomization uses helmCharts, which runs helm. Allow that with `enableHelm: true`.",
    },
    {
      what: "a file outside the folder",
      directory: `${folder}/outside`,
      on: { loadRestrictor: "LoadRestrictionsNone" },
      off: { loadRestrictor: "LoadRestrictionsRootOnly" },
      built: [{ metadata: { name: "a" } }],
      refusal: 'common/a.yaml, which is outside its folder. Allow that with `loadRestrictor: "LoadRestrictionsNone"`.',
    },
  ])("$what", ({ directory, on, off, built, refusal }) => {
    test("is refused by Directory until it is allowed", async () => {
      await expect(build(Directory, { directory })).rejects.toThrow(refusal);
      expect(await build(Directory, { directory, ...on })).toMatchObject(built);
    });

    test("is allowed by v2.Directory until it is turned off", async () => {
      expect(await build(v2.Directory, { directory })).toMatchObject(built);
      await expect(build(v2.Directory, { directory, ...off })).rejects.toThrow(refusal);
    });
  });

  test("helm is needed only for helmCharts", async () => {
    expect(await build(v2.Directory, { directory: `${folder}/base` }, { helm: false })).toHaveLength(1);
    await expect(build(v2.Directory, { directory: `${folder}/charted` }, { helm: false })).rejects.toThrow(
      "uses helmCharts. The program helm is not on the PATH. Install it",
    );
  });

  test("a chart that is missing is reported in kustomize's words", async () => {
    await expect(build(v2.Directory, { directory: `${folder}/no-chart` })).rejects.toThrow(
      /no-chart: .* failed: .*no chart found/,
    );
  });

  test("a chart takes no namespace from the user's environment", async () => {
    const config = { "current-context": "c", contexts: [{ name: "c", context: { namespace: "mine" } }] };
    const env = { KUBECONFIG: `${folderOf({ config: JSON.stringify(config) })}/config`, HELM_NAMESPACE: "mine" };
    expect(await build(v2.Directory, { directory: `${folder}/charted` }, { env })).toMatchObject([
      { data: { namespace: "default" } },
    ]);
  });

  test("a chart is pulled from its repository", async () => {
    const served = folderOf(chart("demo"));
    const helm = (...args: string[]) => execFileSync(programPath("helm"), args, { cwd: served, stdio: "pipe" });
    helm("package", "demo");
    helm("repo", "index", ".");
    const server = createServer((request, response) => response.end(readFileSync(served + request.url)));
    await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
    const repo = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const directory = folderOf({
      "kustomization.yaml": `helmCharts: [{name: demo, version: 1.0.0, releaseName: pulled, repo: "${repo}"}]\n`,
    });
    expect(await build(v2.Directory, { directory }).finally(() => server.close())).toMatchObject([
      { metadata: { name: "pulled" }, data: { size: "small" } },
    ]);
  });

  describe("a git URL", () => {
    test.each([
      ["?ref=v1", "first"],
      ["?ref=main", "second"],
      ["", "second"],
    ])("with a subfolder and %j gives the %s commit", async (query, release) => {
      expect(await build(Directory, { directory: `${url}//overlays/prod${query}` })).toMatchObject([
        { metadata: { name: "prod-b" }, data: { release } },
      ]);
    });

    test("may hold helmCharts", async () => {
      expect(await build(v2.Directory, { directory: `${url}//charted?ref=v1` })).toMatchObject([
        { data: { size: "large" } },
      ]);
    });

    test("never reads outside its folder, and says what to do instead", async () => {
      await expect(build(v2.Directory, { directory: `${url}//outside?ref=v1` })).rejects.toThrow(
        "Clone the repository",
      );
    });

    test("with a ref that doesn't exist fails in git's words", async () => {
      await expect(build(Directory, { directory: `${url}//base?ref=v9` })).rejects.toThrow("remote ref v9");
    });
  });
});

test.each([
  [{ enableHelm: "false" }, "enableHelm must be true or false."],
  [{ loadRestrictor: "none" }, 'loadRestrictor must be "LoadRestrictionsRootOnly" or "LoadRestrictionsNone".'],
])("the arguments %j are refused", async (args: any, message) => {
  await expect(expand(() => new kustomize.v2.Directory("k", { directory: folder, ...args }))).rejects.toThrow(message);
});

test.each([
  ["https://github.com/org/repo/deploy/base?ref=v1", "https://github.com/org/repo", "deploy/base", "v1"],
  ["github.com/org/repo/base?version=v1", "https://github.com/org/repo", "base", "v1"],
  ["https://git.example.com/a/b/c.git//base", "https://git.example.com/a/b/c.git", "base", undefined],
  ["https://git.example.com/a/b/c.git/base", "https://git.example.com/a/b/c.git", "base", undefined],
  ["git::https://git.example.com/a/b//base?ref=x/y", "https://git.example.com/a/b", "base", "x/y"],
  ["git@git.example.com:org/repo/base", "git@git.example.com:org/repo", "base", undefined],
  ["ssh://git@git.example.com:2222/org/repo.git", "ssh://git@git.example.com:2222/org/repo.git", "", undefined],
  [
    "https://dev.example.com/org/project/_git/repo/base",
    "https://dev.example.com/org/project/_git/repo",
    "base",
    undefined,
  ],
  ["file:///srv/repo//base", "file:///srv/repo", "base", undefined],
])("%s is a folder of a git repository", (target, repository, folder, ref) => {
  expect(parseGitFolder(target)).toMatchObject({ repository, folder, ref });
});

test.each([
  "https://github.com/org/repo/releases/download/v1/install.yaml",
  "https://raw.example.com/org/repo/main/crds.yml?token=1",
  "https://example.com/install",
])("%s is a file", (target) => expect(parseGitFolder(target)).toBeUndefined());
