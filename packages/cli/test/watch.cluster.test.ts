import { until, workload } from "@test-support/objects";
import { deployable } from "@test-support/deployable";
import { BIN } from "@test-support/project";

test.concurrent("under --watch, a save takes over from a run that is still waiting", async () => {
  const stack = await deployable();
  const save = (nodeSelector: object) => {
    const spec = workload("web");
    spec.template.spec.nodeSelector = nodeSelector;
    stack.write(
      "stack.js",
      `const k = require("keelson"); new k.Deployment("web", { spec: ${JSON.stringify(spec)} }); k.run({ name: "${stack.name}" });`,
    );
  };
  save({ no: "such-node" });
  const { child, printed, ended } = stack.start(process.execPath, [BIN, "up", "stack.js", "--watch"]);
  await until(() => stack.get("Deployment", "web"));
  save({});
  await until(async () => printed.out.includes("1 updated"));
  child.kill("SIGTERM");
  expect((await ended).err).toContain("stack.js changed.");
});

test.concurrent("under --watch, a save takes over from a program in an endless loop", async () => {
  const stack = await deployable({ "stack.js": 'require("node:fs").writeSync(1, "looping"); for (;;);' });
  const { child, printed, ended } = stack.start(process.execPath, [BIN, "up", "stack.js", "--watch"]);
  await until(async () => printed.out.includes("looping"));
  stack.write("stack.js", 'new (require("keelson").ConfigMap)("a");');
  await until(async () => printed.out.includes("1 created"));
  child.kill("SIGTERM");
  expect(await ended).toMatchObject({ code: 0, err: expect.stringContaining("Nothing was changed") });
});
