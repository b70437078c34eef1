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
  ["--version 1.0.0 import chart web", "import chart --version 1.0.0 web"],
])("%s means %s", (typed, meant) => {
  expect(normalized(typed.split(" ")).join(" ")).toBe(meant);
});

test("a script reads the short flags too before it calls run", () => {
  expect(earlyFlags(["up", "-s", "qa", "-c", "a=1", "--config=b=2"])).toEqual({ stack: "qa", config: ["a=1", "b=2"] });
});

test.each([["-nshop"], ["-m", "-sort the list"], ["--message", "--stack=qa"]])(
  "the value in %s is no stack",
  (...args) => {
    expect(earlyFlags(["up", ...args]).stack).toBe("default");
  },
);
