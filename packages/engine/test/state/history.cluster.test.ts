import { execFileSync } from "node:child_process";
import { ConfigMap, Secret, random, secret } from "keelson";
import { changes, failure, ok, testKubeconfig } from "@test-support/objects";
import { broken, history, maps, proxy, stateful } from "@test-support/state";
import { BIN, project } from "@test-support/project";
import { json, program, succeeds } from "@test-support/age-project";

function repository(stack: { name: string; namespace: string }, remote?: string) {
  const files = {
    ".gitignore": "node_modules\n",
    "keelson.yaml": `namespace: ${stack.namespace}\nstateNamespace: ${stack.namespace}\n`,
    "stack.js": program(`new k.ConfigMap("c", { data: { v: config.require("v") } });`, stack.name),
  };
  const folder = project(files, { KUBECONFIG: testKubeconfig(), GITHUB_RUN_ID: "" });
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd: folder.folder })
      .toString()
      .trim();
  git("init", "-q", "-b", "main");
  git("add", ".");
  git("commit", "-qm", folder.folder);
  if (remote) git("remote", "add", "origin", remote);
  return { ...folder, git };
}

test.concurrent("a revision says who made it, from what, where and why", async () => {
  const stack = await stateful();
  const { keelson, git, write, start } = repository(stack, "https://bot:s3cret@git.test/acme/shop.git");
  await succeeds(keelson("up", "stack.js", "-c", "v=1", "--message", "First \u001b[31mgo\nmore"));
  git("checkout", "-q", "--detach");
  write("notes.txt", "");
  const ci = {
    GITHUB_SERVER_URL: "https://git.test",
    GITHUB_REPOSITORY: "acme/shop",
    GITHUB_RUN_ID: "7",
    GITHUB_HEAD_REF: "fix",
  };
  await succeeds(start(process.execPath, [BIN, "up", "stack.js", "-c", "v=2"], ci).ended);
  await succeeds(keelson("rollback", "--name", stack.name, "-m", "Back"));

  const { username: user } = JSON.parse(await stack.kubectl(["auth", "whoami", "-o", "json"])).status.userInfo;
  const common = {
    user,
    commit: git("rev-parse", "HEAD"),
    repository: "git.test/acme/shop",
    milliseconds: expect.any(Number),
  };
  expect((await json(keelson("revisions", "--name", stack.name, "--json"))).revisions).toMatchObject([
    { ...common, branch: "main", dirty: false, message: "First \u001b[31mgo\nmore" },
    { ...common, branch: "fix", dirty: true, ciUrl: "https://git.test/acme/shop/actions/runs/7" },
    { ...common, branch: "main", dirty: false, message: "Back" },
  ]);
  const { out } = await succeeds(keelson("revisions", "--name", stack.name));
  expect(out).toContain(
    `First \\u001b[31mgo\n           by ${user} · ${common.commit.slice(0, 7)} on main · git.test/acme/shop · took `,
  );
  expect(JSON.stringify(await stack.inventory())).not.toContain("s3cret");
});

test.concurrent("a stack that another repository has deployed is refused, unless the program has moved", async () => {
  const stack = await stateful();
  await succeeds(repository(stack, "git@git.test:acme/shop.git").keelson("up", "stack.js", "-c", "v=1"));
  const errors = async ({ keelson }, file = "stack.js", command = ["preview"]) =>
    JSON.parse((await keelson(...command, file, "-c", "v=1", "--json")).out).errors;
  const [same, blog] = ["Acme/shop", "acme/blog"].map((name) => repository(stack, `https://git.test/${name}`));
  same.write("other/stack.js", program("config.get('v'); new k.ConfigMap('c');", stack.name));
  const fromBlog = [
    expect.stringContaining("was deployed from git.test/acme/shop, and this program is in git.test/acme/blog"),
  ];
  expect(await Promise.all([errors(same), errors(same, "other/stack.js"), errors(repository(stack))])).toEqual([
    [],
    [expect.stringContaining("is in its folder other")],
    [expect.stringContaining("a repository without that commit")],
  ]);
  for (const command of [["up"], ["destroy"], ["rollback", "1"], ["forget", "c"]])
    expect(await errors(blog, "stack.js", [...command, "--yes"])).toEqual(fromBlog);

  for (const command of [["up", "--moved"], ["rollback", "1"], ["up"]])
    expect(await errors(blog, "stack.js", command)).toEqual([]);
  expect(await errors(same)).toEqual([expect.stringContaining("was deployed from git.test/acme/blog")]);
});

test.concurrent("diff shows what changed as a plan does, masked", async () => {
  const stack = await stateful();
  const version = (n: number, more = () => {}) =>
    stack.with(() => {
      // What becomes a secret only later is masked in the earlier revision too.
      new ConfigMap(
        "c",
        { data: { n: `${n}`, token: n === 1 ? "canary-1" : secret(`canary-${n}`) } },
        { protect: n === 2 },
      );
      new Secret("s", { stringData: { a: `canary-s${n}` } });
      more();
      return { n, token: secret(`canary-o${n}`) };
    });
  const extra = (n: number) => () => {
    new ConfigMap("extra", { data: { a: `canary-x${n}` } }, { additionalSecretOutputs: ["data"] });
    new random.RandomPassword("p", { length: 20 });
  };
  await ok(version(1, extra(1)).up());
  await failure(version(1, () => void [extra(1)(), broken()]).up());
  await ok(version(2, extra(2)).up());
  await ok(version(3).up());

  const one = await ok(stack.with().diff(3));
  expect([one.from?.number, one.to?.number, changes(one)]).toEqual([
    1,
    3,
    ["update ConfigMap/c", "update ConfigMap/extra", "update Secret/s"],
  ]);
  expect(one.steps.find(({ name }) => name === "c")?.changes).toEqual([
    { path: "data.n", before: "1", after: "2" },
    { path: "data.token", before: "[secret]", after: "[secret]" },
    { path: "(option) protect", before: false, after: true },
  ]);
  expect(one.outputChanges.map(({ path, after }) => `${path} ${after}`)).toEqual([
    "outputs.n 2",
    "outputs.token [secret]",
  ]);
  const backwards = await ok(stack.with().diff(4, 1));
  expect(changes(backwards)).toEqual([
    "create ConfigMap/extra",
    "create RandomPassword/p",
    "update ConfigMap/c",
    "update Secret/s",
  ]);
  expect(JSON.stringify([one, backwards])).not.toMatch(/canary|Y2FuYXJ5/);
  expect(JSON.stringify(await stack.with().diff(3, 4, { showSecrets: true }))).toContain("canary-3");
  expect((await ok(stack.with().diff(1))).summary.create).toBe(4);
  expect((await ok(stack.with().diff())).summary.delete).toBe(2);
  expect(await failure(stack.with().diff(2))).toBe(
    "Revision 2 did not succeed, so its objects are not on record. These can be compared: 1, 3, 4.",
  );
});

test.concurrent(
  "keepRevisions holds for a rollback without the settings, and a server that names no user holds nothing up",
  async () => {
    const stack = await stateful();
    const { kubeconfig } = await proxy(({ url }) => (url.includes("selfsubjectreviews") ? { status: 404 } : "pass"));
    for (const a of ["1", "2", "3"]) await ok(stack.with(maps({ a }), { keepRevisions: 2, kubeconfig }).up());
    expect((await stack.with().revisions()).revisions[0]).not.toHaveProperty("user");
    await ok(stack.with().rollback());
    expect([await history(stack.with()), await stack.stateSecrets()]).toEqual([
      ["3 ok", "4 ok"],
      ["state", "state-r3", "state-r4"],
    ]);
    expect(await failure(stack.with().diff(3))).toContain("no longer stored");
  },
);
