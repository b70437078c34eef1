import * as k from "keelson";
import { deployable, workload } from "@test-support/deployable";
import { IMAGE } from "@test-support/stacks";
import {
  NARROW,
  accessibilityFaults,
  browserTest,
  isInSight,
  layoutFaults,
  startUi,
  visit,
} from "@test-support/web-view";

const LONG = "a-name-as-long-as-those-of-a-real-chart";
let stack: Awaited<ReturnType<typeof deployable>>;
let ui: Awaited<ReturnType<typeof startUi>>;
let address = "";

/** The workload is far down in a large graph, and its second container is the one that crashes. */
function declare(annotations: Record<string, string> = {}, revision = 0) {
  const spec = workload("web");
  spec.template.spec.containers.push({ name: "worker", image: IMAGE });
  spec.template.metadata.annotations = annotations;
  return `const k = require("keelson");
    for (let at = 0; at < 25; at++) new k.ConfigMap("map-" + at, {}, { parent: new k.ComponentResource("t:Part", "part-" + at) });
    new k.ConfigMap("${LONG}", { data: { revision: "${revision}" } });
    new k.Deployment("web", { spec: ${JSON.stringify(spec)} }, { parent: new k.ComponentResource("t:Part", "zone") });`;
}

beforeAll(async () => {
  stack = await deployable({ "policy.js": POLICY });
  const run = (text: string) =>
    stack.with(() => new Function("require", text)(() => k), { stateNamespace: stack.namespace });
  for (let revision = 1; revision < 10; revision++) await run(declare({}, revision)).up();
  const logs = Array.from({ length: 150 }, (_, at) => `line ${at} ${"x".repeat(1_500)}`).join("\n") + "\nlast words";
  const failure = {
    "sandbox.keelson/container": "worker",
    "sandbox.keelson/exit-code": "1",
    "sandbox.keelson/logs": logs,
  };
  await run(declare(failure, 9)).up({ skipAwait: true });
  const rejected =
    'new k.Service("rejected", { spec: { ports: [{ port: 80, name: "a" }, { port: 80, name: "b" }] } });';
  const program = declare(failure).replace(/new k.ConfigMap\("a-name.*/, "");
  stack.write(
    "stack.js",
    `${program} if (require("node:fs").existsSync("reject")) ${rejected} k.run({ name: "${stack.name}" });`,
  );
  ui = await startUi(stack, ["stack.js", "--no-open", "--policy", "./policy.js"]);
  address = `${ui.url}#/stacks/${stack.namespace}/${stack.name}/default`;
});

const POLICY = `const { PolicyPack } = require("keelson/policy");
const validateResource = (_, report) => ["one", "two"].forEach((text) => report("Advice " + text + "."));
new PolicyPack("advice", { policies: [{ name: "advise", description: "Advises.", enforcementLevel: "advisory", validateResource }] });`;

browserTest(
  "a failure is named above the graph, and leads to its node and to the end of the log that tells why",
  async () => {
    const { page, faults } = await visit(address);
    const troubles = page.getByRole("navigation", { name: "Objects that are not ready" });
    await troubles.getByText(/failed Deployment .* container worker: CrashLoopBackOff/).waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    await troubles.getByRole("link", { name: /^Deployment/ }).click();
    const panel = page.getByRole("region", { name: "The selected object" });
    await panel.getByRole("link", { name: "Logs" }).click();
    expect(await isInSight(page.locator(".node[aria-current]"))).toBe(true);
    const log = panel.locator(".log");
    expect(await log.innerText()).toMatch(/^…[^]*last words\s*$/);
    expect(await panel.getByLabel("Container").inputValue()).toMatch(/\/worker$/);
    expect(
      await log.evaluate((one: any) => one.scrollTop > 0 && one.scrollHeight - one.scrollTop - one.clientHeight < 2),
    ).toBe(true);
    expect(faults).toEqual([]);
  },
);

browserTest("the chosen difference is in the window, whatever the number of revisions", async () => {
  const { page } = await visit(`${address}/history?to=3`);
  expect(await isInSight(page.locator(".step summary").first())).toBe(true);
  expect(await isInSight(page.getByRole("link", { name: "Revision 3" }))).toBe(true);
});

browserTest("advice doesn't push a deletion out of sight, and a rejected object has its kind", async () => {
  const { page } = await visit(`${ui.url}#/plan`);
  await page.getByRole("heading", { name: /^Policy findings \d\d/ }).waitFor();
  expect(await isInSight(page.getByText("This ConfigMap leaves the stack, and is deleted"))).toBe(true);
  expect(await accessibilityFaults(page)).toEqual([]);
  stack.write("reject", "");
  await page.getByText(`Service ${stack.namespace}/rejected`, { exact: true }).first().waitFor();
});

browserTest("at 400 px, each page can be read", async () => {
  const { page } = await visit(ui.url.href);
  await page.setViewportSize(NARROW);
  for (const [place, text] of [
    [`${ui.url}#/stacks?q=${stack.name}`, "Revision 10"],
    [`${ui.url}#/plan`, LONG],
    [`${address}/history?to=9`, LONG],
    [address, "failed"],
  ] as const) {
    await page.goto(place);
    await page.getByText(text).first().waitFor();
    expect([place, await layoutFaults(page)]).toEqual([place, []]);
  }
});
