import { project } from "@test-support/project";

const { keelson } = project({});

test.concurrent("the help starts with init, and that of up with the common flags", async () => {
  expect((await keelson("--help")).out).toMatch(/To start:\n {2}init /);
  const { out } = await keelson("up", "--help");
  expect(out.match(/^ {2}(-\w, )?--[\w-]+/gm)!.slice(0, 2)).toEqual(["  -s, --stack", "  -y, --yes"]);
  const groups = out.split("\n\n").map((part) => part.match(/^ {2}-/gm)?.length ?? 0);
  expect(Math.max(...groups)).toBeLessThanOrEqual(10);
});

test.concurrent.each([
  ["plan", "preview"],
  ["apply", "up"],
  ["deploy", "up"],
  ["down", "destroy"],
  ["template", "render"],
])("%s points to %s, and does nothing", async (typed, meant) => {
  const { code, err } = await keelson(typed, "--yes");
  expect([code, err]).toEqual([1, expect.stringContaining(`Run \`keelson ${meant}\` to `)]);
});
