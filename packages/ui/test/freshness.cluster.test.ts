import { readFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { deployable, jobSpec } from "@test-support/deployable";
import { eventually, project } from "@test-support/project";
import { startProxy } from "@test-support/proxy";
import { scratchDirectory, testKubeconfig } from "@test-support/stacks";
import { browserTest, startUi, visit } from "@test-support/web-view";

const MATCHES = "The cluster matches the program.";

browserTest("the plan follows the cluster and each file that the program reads, and not what it writes", async () => {
  const stack = await deployable({ "lib/value.js": 'module.exports = "a";', "data/note.txt": "one" });
  const save = (more: string) =>
    stack.write(
      "app/stack.js",
      `const k = require("keelson"), fs = require("node:fs");
      fs.appendFileSync(__dirname + "/runs.txt", "x");
      fs.writeFileSync(__dirname + "/made.json", String(Math.random()));
      fs.readFileSync(__dirname + "/made.json");
      const other = k.ConfigMap.get("other", "${stack.namespace}/other").data.key;
      new k.ConfigMap("a", { data: { value: require("../lib/value"), note: fs.readFileSync("data/note.txt", "utf8"), other } });
      ${more} k.run({ name: "${stack.name}" });`,
    );
  const up = async () => expect(await stack.keelson("up", "app/stack.js", "--yes")).toMatchObject({ code: 0 });
  const runs = () => readFileSync(path.join(stack.folder, "app/runs.txt"), "utf8").length;
  await stack.kubectl(["create", "configmap", "other", "--from-literal=key=first"]);
  save('new k.ConfigMap("old", { data: { precious: "yes" } }); new k.ConfigMap("kept", {}, { retainOnDelete: true });');
  await up();
  const ui = await startUi(stack, ["app/stack.js", "--no-open"]);
  const { page, faults } = await visit(`${ui.url}#/plan`);
  await page.getByText(MATCHES).waitFor();

  await stack.kubectl(["patch", "configmap", "a", "-p", '{"data":{"value":"by hand"}}']);
  await page.getByText("by hand", { exact: true }).waitFor();
  await stack.kubectl(["patch", "configmap", "other", "-p", '{"data":{"key":"elsewhere"}}']);
  await page.getByText("elsewhere").waitFor();
  stack.write("lib/value.js", 'module.exports = "imported";');
  await page.getByText("imported").waitFor();
  stack.write("data/note.txt", "read by fs");
  await page.getByText("read by fs").waitFor();
  await page.getByLabel("Search the steps").fill("imported");
  expect(await page.locator(".step").count()).toBe(1);
  await page.getByLabel("Search the steps").fill("");

  save("");
  await page.getByText("1 to delete1 to release").waitFor();
  await page.getByText("precious").waitFor();
  await page.getByText("This ConfigMap leaves the stack, and stays in the cluster.").waitFor();
  await up();
  await page.getByText(MATCHES).waitFor();
  await eventually(async () => {
    const before = runs();
    await sleep(2_500);
    return runs() === before;
  });
  const before = runs();
  await page.getByRole("button", { name: "Plan again" }).click();
  await eventually(() => runs() > before);

  await page.goto(`${ui.url}#/stacks/${stack.namespace}/${stack.name}/default/history`);
  await page.getByRole("row", { name: /Revision 2.*1 deleted 1 released/ }).waitFor();
  expect((await stack.keelson("revisions", "app/stack.js")).out).toContain("1 updated, 1 deleted, 1 released");
  await page.waitForURL(/to=2/);
  await page.clock.install();
  await page.reload();
  await page.getByRole("row", { name: /Revision 2.*just now/ }).waitFor();
  await page.clock.fastForward("03:00:00");
  await page.getByRole("row", { name: /Revision 2.*3 hours ago/ }).waitFor();

  expect(await stack.keelson("destroy", "app/stack.js", "--yes")).toMatchObject({ code: 0 });
  await page.getByText(/Can't read the stack.*has no state/).waitFor();
  expect(await page.locator("main").innerText()).not.toMatch(/run in progress|Revision/);
  expect(faults).toEqual([]);
});

browserTest("each page says so within seconds when the cluster hangs, and recovers by itself", async () => {
  const stack = await deployable();
  await stack.executable('new k.ConfigMap("a"); k.run({ name: NAME });', ["up"]);
  let hangs = false;
  const proxy = await startProxy(testKubeconfig(), () => (hangs ? "stall" : "pass"));
  const ui = await startUi(stack, ["stack.js", "--no-open", "--kubeconfig", proxy.kubeconfig]);
  const places = { plan: MATCHES, stacks: stack.name, [`stacks/${stack.namespace}/${stack.name}/default`]: "1 ready" };
  const pages = [];
  for (const [place, text] of Object.entries(places)) {
    const { page } = await visit(`${ui.url}#/${place}`);
    await page.getByText(text).first().waitFor();
    pages.push(page);
  }
  hangs = true;
  await Promise.all(
    pages.map((page) => page.getByText("What you see may be out of date").waitFor({ timeout: 25_000 })),
  );
  hangs = false;
  await pages[0]!.getByText("What you see may be out of date").waitFor({ state: "detached" });
  await Promise.all(pages.map((page) => page.close()));
  await proxy.close();
});

browserTest("a sandbox that has been stopped is reported as that, and no page starts it again", async () => {
  const folder = project(
    { "stack.js": 'new (require("keelson").ConfigMap)("a");' },
    { KEELSON_HOME: scratchDirectory() },
  );
  try {
    const ui = await startUi(folder, ["stack.js", "--no-open", "--sandbox"]);
    const { page } = await visit(`${ui.url}#/plan`);
    await page.getByText("1 to create").waitFor();
    await folder.keelson("sandbox", "stop");
    await page.getByRole("button", { name: "Plan again" }).click();
    await page.getByText(/failed.*The sandbox has been stopped/).waitFor();
    await page.getByRole("link", { name: "Stacks" }).click();
    await page.getByText(/Can't read the cluster's stacks.*The sandbox has been stopped/).waitFor();
    expect((await folder.keelson("sandbox", "status")).out).toMatch(/not running/);
  } finally {
    await folder.keelson("sandbox", "stop");
  }
});

browserTest("a CronJob whose run has failed is no longer ready, in the list as in status", async () => {
  const stack = await deployable();
  const spec = { schedule: "0 0 1 1 *", jobTemplate: { spec: jobSpec("false", { "exit-code": "3" }) } };
  const program = `new k.CronJob("report", { spec: ${JSON.stringify(spec)} }); k.run({ name: NAME });`;
  await stack.executable(program, ["up"]);
  // The test does what the controller would do on schedule.
  await stack.kubectl(["create", "job", "report-1", "--from=cronjob/report"]);
  const status = { lastScheduleTime: new Date().toISOString().replace(/\.\d+/, "") };
  await stack.kubectl([
    "patch",
    "cronjob",
    "report",
    "--subresource=status",
    "--type=merge",
    "-p",
    JSON.stringify({ status }),
  ]);
  await stack.kubectl(["wait", "job/report-1", "--for=condition=Failed", "--timeout=60s"]);
  expect(await stack.executable(program, ["status"])).toMatchObject({
    code: 1,
    err: expect.stringMatching(/its Job report-1 is failing[^]*exit code 3/),
  });
  const ui = await startUi(project({}, { KUBECONFIG: testKubeconfig() }), ["--no-open"]);
  const { page } = await visit(`${ui.url}#/stacks/${stack.namespace}/${stack.name}/default`);
  await page.getByRole("link", { name: /^report CronJob · failed/ }).waitFor();
});

test.concurrent.each(["SIGINT", "SIGKILL"] as const)(
  "an endless loop ends with the server, after %s",
  async (signal) => {
    const folder = project({ "stack.js": 'require("node:fs").writeFileSync("pid", String(process.pid)); for (;;);' });
    const ui = await startUi(folder, ["stack.js", "--no-open"]);
    const isAlive = () => {
      try {
        const pid = readFileSync(path.join(folder.folder, "pid"), "utf8");
        return !/\) Z /.test(readFileSync(`/proc/${pid || "none"}/stat`, "utf8"));
      } catch {
        return false;
      }
    };
    await eventually(isAlive);
    ui.child.kill(signal);
    await eventually(() => !isAlive());
    expect((await ui.ended).code).toBe(signal === "SIGINT" ? 0 : null);
  },
);
