import { readFileSync } from "node:fs";
import path from "node:path";
import { attempt } from "@keelson/program";
import { testKubeconfig, until, workload } from "@test-support/objects";
import { deployable } from "@test-support/deployable";
import { BIN } from "@test-support/project";
import { startProxy } from "@test-support/proxy";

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

test.concurrent("--watch follows what the program reads, wherever that is, and not its own log", async () => {
  const stack = await deployable({
    "lib/value.js": 'module.exports = "one";',
    "app/manifests/a.yaml": "{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } }",
    "app/stack.js": `const k = require("keelson"), fs = require("node:fs");
      fs.writeFileSync(__dirname + "/" + Math.random() + ".txt", fs.readdirSync(__dirname).join());
      new k.ConfigMap("b", { data: { value: require("../lib/value") } });
      new k.yaml.ConfigGroup("files", { files: [__dirname + "/manifests/*.yaml"] });`,
  });
  const { child, ended } = stack.start("sh", ["-c", `exec node ${BIN} up app/stack.js --watch > app/log.txt 2>&1`]);
  const log = () => attempt(() => readFileSync(path.join(stack.folder, "app/log.txt"), "utf8")) ?? "";
  const idle = (times: number) => until(() => log().split("Watching for changes").length > times);
  await idle(1);
  stack.write("lib/value.js", 'module.exports = "two";');
  await idle(2);
  for (const name of ["app/notes.md.swp", "notes.txt"]) stack.write(name, "");
  stack.write("app/manifests/c.yaml", "{ apiVersion: v1, kind: ConfigMap, metadata: { name: c } }");
  await idle(3);
  stack.write("keelson.yaml", "maxDeletes: 3");
  await idle(4);
  child.kill("SIGTERM");
  await ended;
  expect(log().match(/.* changed\./g)).toEqual([
    "../lib/value.js changed.",
    "manifests/c.yaml changed.",
    "../keelson.yaml changed.",
  ]);
  expect([(await stack.get("ConfigMap", "b")).data.value, await stack.configMaps()]).toEqual(["two", ["a", "b", "c"]]);
});

test.concurrent("--watch deploys to no other cluster than it was started for", async () => {
  const stack = await deployable({ "stack.js": 'new (require("keelson").ConfigMap)("a");' });
  const elsewhere = await startProxy(testKubeconfig());
  stack.write("kubeconfig", readFileSync(testKubeconfig()));
  const { child, printed, ended } = stack.start(process.execPath, [BIN, "up", "stack.js", "--watch", "--yes"], {
    KUBECONFIG: "kubeconfig",
  });
  await until(() => printed.err.includes("Watching for changes"));
  stack.write("kubeconfig", readFileSync(elsewhere.kubeconfig));
  stack.write("stack.js", 'for (const name of ["a", "b"]) new (require("keelson").ConfigMap)(name);');
  await until(() => printed.err.includes("The context now leads to"));
  child.kill("SIGTERM");
  await Promise.all([ended, elsewhere.close()]);
  expect(await stack.configMaps()).toEqual(["a"]);
});
