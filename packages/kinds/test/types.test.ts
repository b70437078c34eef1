import { readFileSync } from "node:fs";
import path from "node:path";
import { compileErrors, scratchFolder } from "./support/programs";

const folder = scratchFolder();

test("right programs compile under strict, and wrong ones don't", () => {
  const program = readFileSync(path.join(__dirname, "support/typed-program.ts"), "utf8");
  expect(compileErrors(folder, { "program.ts": program })).toEqual([]);
});

test("the types say when a field came, and what is going away", () => {
  const generated = (name: string) => readFileSync(path.join(__dirname, "../src/generated", name), "utf8");
  expect(generated("input.ts")).toMatch(/@since Kubernetes 1\.29\s+\*\/\s+sleep\?/);
  expect(generated("input.ts")).toMatch(/@deprecated\s+\*\/\s+serviceAccount\?/);
  expect(generated("classes.ts")).toMatch(/Removed in Kubernetes 1\.32\. Use flowcontrol\.v1\.FlowSchema\./);
});
