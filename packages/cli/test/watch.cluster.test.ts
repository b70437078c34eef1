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
