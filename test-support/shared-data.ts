import { existsSync } from "node:fs";
import path from "node:path";

const sharedFolder = path.resolve(__dirname, "../../shared");

/** The absolute path of other people's data, which is read in place from `../shared` and never committed. */
export function sharedPath(...parts: string[]): string {
  return path.join(sharedFolder, ...parts);
}

/**
 * `describe` for tests that need `../shared/<data>`. Without the data they are skipped, with a word; in CI, a
 * `../shared` that lacks the data is a failure. Read the data inside tests and hooks: a skipped `body` is not run.
 */
export function describeWithShared(data: string, title: string, body: (dataPath: string) => void): void {
  const dataPath = sharedPath(data);
  if (existsSync(dataPath)) return describe(title, () => body(dataPath));

  describe(title, () => {
    if (process.env.CI && existsSync(sharedFolder)) {
      test(`../shared/${data} is present`, () => {
        throw new Error(`../shared exists but has no ${data}, which these tests need.`);
      });
    } else {
      process.stderr.write(`Skipping "${title}": it needs ../shared/${data}.\n`);
      test.skip(`needs ../shared/${data}`, () => {});
    }
  });
}
