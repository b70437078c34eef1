import { chmodSync, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { BIN, project } from "@test-support/project";

/** Runs `init` with stand-ins for the package managers, which note how they were called. */
async function init(files: Record<string, string>, folder = ".", env: Record<string, string> = {}) {
  const managers = ["npm", "pnpm", "yarn", "bun"];
  const standIns = managers.map((name) => [`bin/${name}`, `#!/bin/sh\necho ${name} "$@" > called\n`]);
  const user = project({ ".git/HEAD": "", ...Object.fromEntries(standIns), ...files });
  for (const name of managers) chmodSync(path.join(user.folder, "bin", name), 0o755);
  const { out, err, code } = await user.start(process.execPath, [BIN, "init", folder], {
    ...{ PATH: `${user.folder}/bin:${process.env.PATH}`, npm_config_user_agent: "", ...env },
  }).ended;
  expect([code, err]).toEqual([0, ""]);
  const has = (name: string) => existsSync(path.join(user.folder, folder, name));
  return { ...user, out, has, read: (name: string) => readFileSync(path.join(user.folder, folder, name), "utf8") };
}

test.concurrent.each<[string, Record<string, string>, string, string]>([
  ["nothing", {}, ".", "npm install"],
  ["pnpm's lock file", { "pnpm-lock.yaml": "" }, ".", "pnpm install --no-frozen-lockfile"],
  ["a pnpm workspace around it", { "pnpm-workspace.yaml": "", "pnpm-lock.yaml": "" }, "apps/shop", "pnpm install"],
  ["Yarn's lock file", { "yarn.lock": "" }, ".", "yarn install"],
  ["the field packageManager", { "package.json": '{ "packageManager": "yarn@4.1.0" }' }, ".", "yarn install --no-imm"],
  ["Bun's lock file", { "bun.lock": "" }, ".", "bun install"],
])("with %s, init uses the project's package manager", async (_, files, folder, call) => {
  const { read, out } = await init(files, folder);
  expect(read("called").slice(0, call.length)).toBe(call);
  expect(out).toMatch(new RegExp(`^  ${call.split(" ")[0]} (run )?test`, "m"));
});

test.concurrent("in a new folder, init uses the package manager that has started it", async () => {
  expect((await init({}, ".", { npm_config_user_agent: "pnpm/10.0.0 node/v20" })).read("called")).toMatch(/^pnpm /);
});

test.concurrent("beside a program, init writes no sample, no test and no settings", async () => {
  const { has, read } = await init({ "stack.ts": "// mine" });
  expect(["app.ts", "stack.test.ts", "keelson.default.yaml"].filter(has)).toEqual([]);
  expect([read("stack.ts"), JSON.parse(read("package.json")).scripts]).toEqual(["// mine", undefined]);
});

test.concurrent("beside an app.ts of the user's own, the sample gets another name", async () => {
  const { keelson, read } = await init({ "app.ts": "throw new Error('my server');" });
  expect(read("stack.test.ts")).toContain('from "./resources"');
  expect((await keelson("render")).out).toContain("kind: Deployment");
});
