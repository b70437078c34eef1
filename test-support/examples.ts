import { execFile } from "node:child_process";
import { join } from "node:path";
import type { Result } from "keelson";
import { changes, createNamespace, ok, testKubeconfig } from "./stacks";

const root = join(__dirname, "..");
const bin = join(process.env.KEELSON_DIST ?? join(root, "dist"), "bin.js");

type Command = (command: string, ...flags: string[]) => Promise<Result>;

/** Takes an example through preview, up, an empty preview and destroy, with the built command line. */
export async function runExample(name: string, flags: string[], whileUp: (up: Result, run: Command) => Promise<void>) {
  const namespace = await createNamespace();
  const where = ["--kubeconfig", testKubeconfig(), "--namespace", namespace, "--state-namespace", namespace];
  const run: Command = (command, ...more) => {
    const args = [bin, command, `examples/${name}/stack.ts`, "--json", ...where, ...flags, ...more];
    const result = new Promise<string>((resolve, reject) =>
      execFile(process.execPath, args, { cwd: root }, (error, stdout) => (stdout ? resolve(stdout) : reject(error))),
    );
    return ok(result.then(JSON.parse));
  };

  const preview = await run("preview");
  expect(preview.summary).toMatchObject({ create: preview.steps.length });
  const up = await run("up");
  expect(changes(up)).toEqual(changes(preview));
  expect(changes(await run("preview"))).toEqual([]);
  await whileUp(up, run);
  expect((await run("destroy", "--yes")).summary.delete).toBe(preview.steps.length);
}
