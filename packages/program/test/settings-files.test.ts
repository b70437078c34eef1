import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { findLockFile, programSettings, readStackFile } from "@keelson/program";
import { scratchDirectory } from "@test-support/sandbox";
import { BIN, project } from "@test-support/project";

function tree(files: Record<string, string>) {
  const root = scratchDirectory();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    writeFileSync(path.join(root, name), text);
  }
  const git = (...args: string[]) =>
    execFileSync(
      "git",
      ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "protocol.file.allow=always", ...args],
      {
        cwd: root,
        stdio: "pipe",
      },
    );
  return {
    root,
    git,
    read: (folder: string, stack = "prod") => readStackFile(stack, path.join(root, folder, "stack.ts")),
  };
}

test("the files of every folder are merged, the nearest last, and a policy's path counts from its file", () => {
  const { root, read } = tree({
    "keelson.yaml": "context: dev\npolicies: [./a.ts]\nconfig: { a: 1, b: 1, c: 1, d: 1, map: { x: 1 } }",
    "keelson.prod.yaml": "context: prod\nconfig: { b: 2, c: 2, d: 2 }",
    "keelson.lock": "",
    "stacks/keelson.yml": "policies: [./b.ts]\nconfig: { c: 3, d: 3, map: { y: 3 } }",
    "stacks/app/keelson.prod.yaml": "config: { d: 4 }",
  });
  const file = read("stacks/app");
  expect(file).toMatchObject({ context: "prod", config: { a: "1", b: "2", c: "3", d: "4", map: { x: 1, y: 3 } } });
  const policies = file.sections.flatMap((one) => one.readPolicies().listings);
  expect(policies.map(({ base, name }) => path.relative(root, path.join(base, name)))).toEqual(["a.ts", "stacks/b.ts"]);
  expect(findLockFile(path.join(root, "stacks/app/stack.ts"))).toBe(path.join(root, "keelson.lock"));
});

test("the search ends at a repository or a worktree, and goes on above a submodule", () => {
  const { root, git, read } = tree({ "keelson.yaml": "namespace: outside", "repo/app/a": "", "library/a": "" });
  for (const folder of ["repo", "library"])
    for (const step of ["init", "add .", "commit -m a"]) git("-C", folder, ...step.split(" "));
  git("-C", "repo", "worktree", "add", "modules/copy");
  git("-C", "repo", "submodule", "add", "../library", "sub");
  writeFileSync(path.join(root, "repo/keelson.yaml"), "context: repo");
  symlinkSync(path.join(root, "repo/app"), path.join(root, "link"));
  const pins = ["repo/app", "repo/sub", "link", "repo/modules/copy/app"].map((folder) => read(folder));
  expect(pins.map(({ context, namespace }) => context ?? namespace)).toEqual(["repo", "repo", "repo", undefined]);
  expect(pins[0]!.namespace).toBeUndefined();
});

test("a folder in which anyone can put a file is not read", () => {
  const { root, read } = tree({ "keelson.yaml": "context: planted", "app/a": "" });
  execFileSync("chmod", ["1777", root]);
  expect(read("app").context).toBeUndefined();
});

test.each<[Record<string, string>, RegExp]>([
  [{ "Keelson.Prod.yaml": "" }, /Keelson.Prod.yaml looks like a settings file.*Rename it to keelson.prod.yaml/],
  [{ "keelson.json": "" }, /Rename it to keelson.yaml/],
  [{ "keelson.yml": "", "keelson.yaml": "" }, /keelson.yml looks like.*Merge it into keelson.yaml/],
  [{ "keelson.prod.yaml": "context: prod", "app/keelson.yaml": "context: dev" }, /context under stacks.prod in/],
  [
    { "keelson.prod.yaml": "recipients: [a]", "app/keelson.yaml": "recipients: [a, b]" },
    /recipients under stacks.prod/,
  ],
])("%j is refused", (files, message) => {
  expect(() => tree({ "app/a": "", ...files }).read("app")).toThrow(message);
});

test("what overrides an encrypted value is a secret, and nothing is decrypted to tell", () => {
  const { read } = tree({ "keelson.yaml": "config: { token: '-----BEGIN AGE ENCRYPTED FILE-----', host: a }" });
  const launch = { dryRun: false, stack: "prod", config: ["token=new", "host=b"], programFile: undefined };
  const { config } = programSettings(launch, () => read("."));
  expect([config("token"), config("host")]).toEqual([{ value: "new", secret: true }, { value: "b" }]);
});

test("a link to a missing settings file is refused", () => {
  const { root, read } = tree({});
  symlinkSync("gone.yaml", path.join(root, "keelson.prod.yaml"));
  expect(() => read(".")).toThrow("leads nowhere");
});

describe("in a repository of several programs", () => {
  function repository() {
    const user = project({
      "keelson.yaml": "policies: [./policy.ts]",
      "keelson.prod.yaml": "context: nowhere\nconfig: { host: root }",
      "policy.ts": `import { PolicyPack } from "keelson/policy";
        new PolicyPack("acme", { policies: [{ name: "seen", description: "", validateResource: (_, report) => report("Seen.") }] });`,
      "stacks/app/stack.ts": `import { Config, ConfigMap } from "keelson"; new ConfigMap("c", { data: { host: new Config().get("host") ?? "none" } });`,
      "stacks/app/Pulumi.qa.yaml": "config: { app:host: pulumi }",
      "stacks/app/keelson.qa.yaml": "",
      "stacks/other/keelson.prod.yaml": "context: other",
    });
    const runIn = (folder: string, line: string) =>
      user.start("sh", ["-c", `cd ${folder} && "${process.execPath}" "${BIN}" ${line}`]).ended;
    return { ...user, runIn };
  }

  test.concurrent(
    "a program gets the root's settings and policies, and config set changes only its own folder",
    async () => {
      const { runIn, folder } = repository();
      const seen = { code: 0, out: expect.stringContaining("host: root"), err: expect.stringContaining("Seen.") };
      expect(await runIn("stacks/app", "render -s prod")).toMatchObject(seen);
      await runIn("stacks/app", "config set host own -s prod");
      expect((await runIn(".", "render stacks/app -s prod")).out).toContain("host: own");
      expect(readFileSync(path.join(folder, "keelson.prod.yaml"), "utf8")).toContain("host: root");
    },
  );

  test.concurrent.each([
    ["stacks/other", "up ../app -s prod", "keelson.prod.yaml would not be read"],
    ["stacks/app", "up -s prdo", "add keelson.prdo.yaml"],
    ["stacks/app", "destroy --name app -s prdo --yes", "add keelson.prdo.yaml"],
    ["stacks/app", "render -s qa", "host, which is set only in Pulumi.qa.yaml"],
    ["stacks/app", "up", "add keelson.default.yaml"],
    ["stacks/app", "render -s prod -c hots=a", "The program reads host, and not --config hots"],
  ])("in %s, %s is refused", async (folder, line, message) => {
    expect(await repository().runIn(folder, line)).toMatchObject({ code: 1, err: expect.stringContaining(message) });
  });
});
