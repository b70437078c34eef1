import { readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { BIN, project } from "@test-support/project";

const program = (names: string[], size: number) =>
  `for (const name of ${JSON.stringify(names)}) new (require("keelson").ConfigMap)(name, { data: { a: "x".repeat(name === "z" ? ${size} : ${size / 1000}) } });`;

test("if a file of render --out can't be written whole, the folder stays as it was", async () => {
  const user = project({ "stack.js": program(["a", "gone", "z"], 1_000) });
  const files = () =>
    readdirSync(path.join(user.folder, "out")).map((name) => [
      name,
      readFileSync(path.join(user.folder, "out", name), "utf8"),
    ]);
  await user.keelson("render", "stack.js", "--out", "out");
  const before = files();
  user.write("stack.js", program(["a", "z"], 500_000));
  // A limit on the size of files fails a write half way, as a full disk does.
  const limited = `trap "" XFSZ; ulimit -f 200; exec "$0" ${BIN} render stack.js --out out`;
  const { code, err } = await user.start("sh", ["-c", limited, process.execPath]).ended;
  expect([code, err]).toEqual([
    1,
    expect.stringMatching(/^error: \S+z.yaml can't be written: file too large. No file has been changed.\n$/),
  ]);
  expect([before.length, files()]).toEqual([3, before]);
});
