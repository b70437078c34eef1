import { FLAGS } from "../src/flags";
import { earlyFlags, normalized } from "../src/launch/arguments";

test.each([
  ["--stack preview up", "up --stack preview"],
  ["--json output status", "output --json status"],
  ["stack.ts up -y", "up stack.ts -y"],
  ["-c a=1 --stack=qa up -c a=2", "up -c a=1 --stack=qa -c a=2"],
  ["--json sandbox status", "sandbox status --json"],
  ["preview --format json", "preview --json"],
  ["-ojson status", "status --json"],
  ["output json", "output json"],
  ["--version", "--version"],
])("%s means %s", (typed, meant) => {
  expect(normalized(typed.split(" ")).join(" ")).toBe(meant);
});

test("every flag may come before the command", () => {
  for (const [spelling] of Object.values(FLAGS)) {
    const value = spelling.includes("<") ? ["preview"] : [];
    for (const flag of spelling.split(/,? /).filter((word) => word.startsWith("-")))
      expect(normalized([flag, ...value, "up"])).toEqual(["up", flag, ...value]);
  }
});

test("a script reads the short flags too before it calls run", () => {
  expect(earlyFlags(["up", "-s", "qa", "-c", "a=1", "--config=b=2"])).toEqual({ stack: "qa", config: ["a=1", "b=2"] });
});
