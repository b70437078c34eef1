import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { ROOT, project } from "@test-support/project";
import { programs } from "./support/generated-programs";

const { KEELSON_TEST_SEED = "23", KEELSON_TEST_RUNS = "12" } = process.env;

const cases = fc
  .sample(programs, { seed: Number(KEELSON_TEST_SEED), numRuns: Number(KEELSON_TEST_RUNS) })
  .map((files) => ({ options: files["base.json"]! + files["tsconfig.json"]!, user: project(files) }));

beforeAll(() => {
  const folders = cases.map(({ user }) => user.folder);
  // It reports type errors, since the programs declare nothing of Node, and emits all the same.
  spawnSync(process.execPath, [path.join(ROOT, "node_modules/typescript/bin/tsc"), "--build", ...folders]);
  for (const folder of folders) {
    const copy = (name: string) => cpSync(path.join(folder, name), path.join(folder, "out", name), { force: false });
    copy("commonJsFile/labels.cjs");
  }
}, 600_000);

const seen = (text: string): string[] => text.split("\n").filter((line) => line.startsWith("saw "));

test.each(cases)("a program does what tsc and Node make of it under $options", async ({ user }) => {
  const expected = await user.node("out/index.js");
  expect(expected).toMatchObject({ code: 0, err: expect.stringContaining("example.com") });
  for (const cache of ["cold", "warm"]) {
    const { code, err } = await user.keelson("render");
    expect({ cache, failure: code && err, seen: seen(err) }).toEqual({ cache, failure: 0, seen: seen(expected.err) });
  }
});
