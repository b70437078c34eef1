import { BIN, eventually, project } from "@test-support/project";
import { createNamespace, liveObject, testKubeconfig, uniqueName } from "@test-support/stacks";

async function shop() {
  const name = uniqueName("cli");
  await createNamespace(name);
  const program = (value = "1") => `
    const { Config, ConfigMap, Secret, run } = require("keelson");
    console.log("the program speaks");
    const config = new Config();
    const settings = new ConfigMap("settings", { data: { a: config.get("a") ?? "${value}" } });
    if (!config.getBoolean("less")) new ConfigMap("extra", config.getObject("extra"));
    const db = new Secret("db", { stringData: { password: "hunter2-hunter2" } });
    run({ name: "${name}", outputs: { a: settings.data.a, password: db.stringData.password } });`;
  const files = { "stack.js": program(), "keelson.default.yaml": `namespace: ${name}\nstateNamespace: ${name}\n` };
  const folder = project(files, { KUBECONFIG: testKubeconfig() });
  return { ...folder, name, program, stack: (...args: string[]) => folder.node("stack.js", ...args) };
}

test.concurrent("a script goes through its life cycle, with the exit codes and the confirmations", async () => {
  const { stack, name } = await shop();
  expect(await stack("preview", "--expect-no-changes")).toMatchObject({
    code: 2,
    out: expect.stringContaining("3 to create"),
  });

  const up = await stack("up");
  expect(up.code).toBe(0);
  expect(up.out).toMatch(new RegExp(`^${name}/default on context "[^"]+"$`, "m"));
  expect(up.out).toMatch(/Done in .*: 3 created\n\nOutputs:\n {2}a: "1"\n {2}password: \[secret\]\n$/);
  expect((await stack("preview", "--expect-no-changes")).code).toBe(0);
  expect((await stack("output", "password", "--show-secrets")).out).toBe("hunter2-hunter2\n");
  expect(await stack("output", "nope")).toMatchObject({
    code: 1,
    err: expect.stringContaining("Its outputs: a, password"),
  });

  for (const args of [["up", "--config", "less=true"], ["destroy"]]) {
    expect(await stack(...args)).toMatchObject({ code: 1, err: expect.stringContaining("Pass --yes") });
  }
  expect(await liveObject("ConfigMap", "extra", name)).toBeDefined();
  expect((await stack("up", "--config", "less=true", "--yes")).out).toContain("1 deleted, 2 unchanged");
  expect((await stack("destroy", "--yes")).out).toContain("2 deleted");
});

test.concurrent("with --json, standard output is one document, also on failure", async () => {
  const { stack, name } = await shop();
  await stack("up");
  expect(JSON.parse((await stack("preview", "--json", "--config", "a=2")).out)).toMatchObject({
    ok: true,
    name,
    stack: "default",
    summary: { create: 0, update: 1, replace: 0, delete: 0, same: 2 },
    steps: expect.arrayContaining([
      expect.objectContaining({
        op: "update",
        kind: "ConfigMap",
        namespace: name,
        name: "settings",
        verified: true,
        patch: [{ op: "replace", path: "/data/a", value: "2" }],
      }),
    ]),
    outputs: { a: "2", password: "[secret]" },
    warnings: [],
    errors: [],
  });
  const failures = {
    'extra={"dta":{}}': /ConfigMap .*extra \(stack.js:6\): dta is not a field/,
    "less=maybe": /less must be true or false/,
  };
  for (const [setting, cause] of Object.entries(failures)) {
    const { code, out } = await stack("up", "--json", "--config", setting);
    expect([code, JSON.parse(out)]).toMatchObject([1, { ok: false, errors: [expect.stringMatching(cause)] }]);
  }
  expect(JSON.parse((await stack("up", "--json", "--tiemout", "1s")).out).errors[0]).toContain(
    "Did you mean --timeout",
  );
  expect(JSON.parse((await stack("up", "--json", "--context", "nowhere")).out).errors[0]).toContain("nowhere");
});

test.concurrent("a stack can be listed, rolled back, forgotten and destroyed by its name alone", async () => {
  const { stack, keelson, name } = await shop();
  await stack("up");
  await stack("up", "--config", "a=2");
  expect((await keelson("stacks")).out).toMatch(new RegExp(`${name} +default +${name} +3 +2 `));
  expect((await keelson("revisions", "--name", name)).out).toMatch(/^2 .* up +ok +1 updated, 2 unchanged$/m);
  expect((await keelson("rollback", "--name", name)).out).toContain('"2" → "1"');
  expect(await keelson("status", "--name", name)).toMatchObject({ code: 0, out: expect.stringContaining("3 healthy") });
  expect((await keelson("forget", "ConfigMap/extra", "--name", name)).code).toBe(0);
  expect((await keelson("destroy", "--name", name, "--yes")).out).toContain("2 deleted");
  expect(await liveObject("ConfigMap", "extra", name)).toBeDefined();
});

test.concurrent("a closed pipe is quiet and ends no run, and --verbose logs no credential", async () => {
  const { start, stack, name } = await shop();
  const piped = await start("sh", ["-c", `"${process.execPath}" stack.js up | head -n 2`]).ended;
  expect(piped.err).toBe("");
  expect(await liveObject("Secret", "db", name)).toBeDefined();

  const { err } = await stack("preview", "--verbose", "--yes");
  expect(err).toMatch(/^GET \/api\/v1\/namespaces\/\S+ 200 \d+ms$/m);
  expect(err).toContain("--yes has no effect on preview");
  expect(err).not.toMatch(/bearer|hunter2/i);
  expect((await stack("preview", "--format", "markdown", "--config", "less=true")).out).toMatch(
    /^### Keelson preview[^]*deletes or replaces 1 object/,
  );
});

test.concurrent("up --watch deploys again on each save, and ends on SIGTERM", async () => {
  const { start, write, program, name } = await shop();
  const { child, printed, ended } = start(process.execPath, [BIN, "up", "stack.js", "--watch"]);
  try {
    await eventually(() => printed.err.includes("Watching"));
    write("stack.js", "this is not a program");
    await eventually(() => printed.err.includes("The program failed"));
    write("stack.js", program("saved"));
    await eventually(async () => (await liveObject("ConfigMap", "settings", name)).data.a === "saved");
  } finally {
    child.kill();
  }
  expect((await ended).code).toBe(0);
});
