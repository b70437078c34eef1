import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Result, StackEvent } from "keelson";
import { type RunListener, type RunRequest, Runner } from "@keelson/runner";
import { deployable } from "@test-support/deployable";
import { ROOT, eventually } from "@test-support/project";
import { testKubeconfig } from "@test-support/stacks";

const PRELUDE = 'const k = require("keelson"), fs = require("node:fs");\n';
const LOOP = 'fs.writeFileSync("pid", String(process.pid)); for (;;);';

const runners: Runner[] = [];
afterAll(() => Promise.all(runners.map((runner) => runner.close())));

async function setUp(files: Record<string, string>, shared = false) {
  const stack = await deployable(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [name, PRELUDE + text])),
  );
  const script = path.join(ROOT, "dist/runner.js");
  const runner = new Runner({ directory: stack.folder, output: "none", script, shared });
  runners.push(runner);
  const request = (command: RunRequest["command"], file = "stack.js", config: string[] = []): RunRequest => ({
    command,
    file,
    options: { kubeconfig: testKubeconfig(), config },
  });
  const pidFile = path.join(stack.folder, "pid");
  /** Resolves to the process's id, once the program is in its loop. */
  const looping = async () => {
    await eventually(() => existsSync(pidFile) && readFileSync(pidFile, "utf8") !== "");
    return Number(readFileSync(pidFile, "utf8"));
  };
  return { ...stack, runner, request, looping };
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0) && !/^\d+ \(.*\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

const codes = ({ diagnostics }: Result) => diagnostics.map(({ code }) => code);

test.concurrent("events are streamed, and a listener sees a step's outcome on the step of the plan", async () => {
  const { runner, request } = await setUp({ "stack.js": 'process.send("ready"); new k.ConfigMap("a");' });
  const events: StackEvent[] = [];
  let confirmed: unknown;
  const result = await runner.run(request("up"), {
    onEvent: (event) => void (event.type === "request" || events.push(event)),
    confirm: ([step]) => Boolean((confirmed = step)),
  });
  expect(result).toMatchObject({ ok: true, name: "demo-stack", summary: { create: 1 } });
  expect(events.map(({ type }) => type).slice(0, 4)).toEqual(["start", "plan", "apply", "step"]);
  const planned = (events[1] as any).steps[0];
  expect(planned).toMatchObject({ op: "create", name: "a", outcome: "done" });
  expect([confirmed === planned, (events.at(-1) as any).step === planned]).toEqual([true, true]);
});

const fail = () => {
  throw new Error("my fault");
};

test.concurrent.each<[string, RunListener, object, string[]]>([
  ["a confirmation that is refused", { confirm: async () => false }, { ok: false }, []],
  ["a confirmation that throws", { confirm: fail }, { errors: ["my fault"] }, []],
  [
    "a listener that throws",
    { onEvent: fail },
    { ok: true, warnings: ["The onEvent listener threw: my fault"] },
    ["a"],
  ],
])("%s is in the result", async (_, listener, expected, deployed) => {
  const { runner, request, configMaps } = await setUp({ "stack.js": 'new k.ConfigMap("a");' });
  expect(await runner.run(request("up"), listener)).toMatchObject(expected);
  expect(await configMaps()).toEqual(deployed);
});

test.concurrent.each([
  ["process.exit(0);", "ended before the command had finished"],
  ['process.kill(process.pid, "SIGKILL");', "ended by SIGKILL"],
  ['k.secret("swordfish-42"); throw new Error("bad swordfish-42");', "(stack.js:2): bad [secret]"],
  ['Promise.reject(new Error("half way"));', "(stack.js:2): half way"],
  ['console.error(new Error("caught"));', "logged an Error"],
  ['new k.ConfigMap("b", { data: { x: new Promise(() => {}) } });', "can never settle"],
])("a program that does %s fails, and changes nothing", async (body, cause) => {
  const { runner, request, configMaps } = await setUp({ "stack.js": `new k.ConfigMap("a"); ${body}` });
  expect(await runner.run(request("up"), {})).toMatchObject({ ok: false, errors: [expect.stringContaining(cause)] });
  expect(await configMaps()).toEqual([]);
});

test.concurrent.each([
  ["at its top level", `process.on("SIGTERM", () => {}); ${LOOP}`, "Nothing was changed"],
  ["in a callback", `k.output(1).apply(() => { ${LOOP} });`, "its process was killed"],
])("a program with an endless loop %s can be cancelled", async (_, body, cause) => {
  const { runner, request, looping } = await setUp({ "stack.js": body });
  const controller = new AbortController();
  const running = runner.run(request("preview"), { signal: controller.signal });
  const pid = await looping();
  controller.abort();
  const result = await running;
  expect([result.errors, codes(result), isAlive(pid)]).toEqual([
    [expect.stringContaining(cause)],
    ["interrupted"],
    false,
  ]);
});

test.concurrent("a cancelled run saves its state and unlocks", async () => {
  const stack = await setUp({ "stack.js": 'new k.ConfigMap("a", {}, { waitUntil: () => false });' });
  const controller = new AbortController();
  const result = await stack.runner.run(stack.request("up"), {
    signal: controller.signal,
    onEvent: (event) => void (event.type === "step" && event.state === "waiting" && controller.abort()),
  });
  expect(codes(result)).toEqual(["interrupted"]);
  expect([await stack.configMaps(), await stack.kubectl(["get", "leases"])]).toEqual([["a"], ""]);
});

test.concurrent("a program in an endless loop doesn't outlive a caller that is killed", async () => {
  const { start, looping } = await setUp({
    "stack.js": LOOP,
    "main.js": 'new k.Stack({ directory: ".", file: "stack.js" }).preview();',
  });
  const { child, ended } = start(process.execPath, ["main.js"]);
  const pid = await looping();
  child.kill("SIGKILL");
  // The pipes close only when the program's process has gone too.
  await ended;
  await eventually(() => !isAlive(pid));
});

describe("a shared runner", () => {
  const program = (name: string, more = "") =>
    `require("./common.js")("${name}"); ${more} k.run({ name: "${name}", outputs: { name: "${name}" } });`;
  const common = `const size = new k.Config().require("size"); let calls = 0;
    module.exports = (name) => new k.ConfigMap(name, { data: { size, calls: String(++calls) } });`;

  test.concurrent("gives each program its own modules and config, and plans all before one confirmation", async () => {
    const names = ["a", "b", "c"];
    const files = Object.fromEntries(names.map((name) => [`${name}.js`, program(name)]));
    const stack = await setUp({ ...files, "common.js": common }, true);
    const loaded = await Promise.all(
      names.map((name, index) => stack.runner.load(stack.request("up", `${name}.js`, [`size=${index}`]))),
    );
    let planned = 0;
    const allPlanned = eventually(() => planned === names.length).then(stack.configMaps);
    const confirm = async () => (planned++, (await allPlanned).length === 0);
    const results = await Promise.all(loaded.map((one) => one.execute({ confirm })));
    expect(results).toMatchObject(names.map((name) => ({ errors: [], name, outputs: { name } })));
    for (const [index, name] of names.entries())
      expect((await stack.get("ConfigMap", name)).data).toEqual({ size: `${index}`, calls: "1" });
  });

  test.concurrent("puts a failure down to the program that caused it", async () => {
    const files = {
      "a.js": program("a"),
      "b.js": program("b", 'setTimeout(() => { throw new Error("thrown"); });'),
      "c.js": program("c", 'Promise.reject(new Error("rejected"));'),
      "d.js": program("d", 'console.error(new Error("logged"));'),
      "e.js": program("e"),
    };
    const { runner, request } = await setUp({ ...files, "common.js": common }, true);
    const loaded = await Promise.all(
      Object.keys(files).map((file) => runner.load(request("preview", file, ["size=1"]))),
    );
    const results = await Promise.all(loaded.map((one) => one.execute({})));
    expect(results.map(({ errors }) => errors.join())).toEqual([
      "",
      expect.stringContaining("(b.js:2): thrown"),
      expect.stringContaining("(c.js:2): rejected"),
      expect.stringContaining("logged an Error (d.js:2)"),
      "",
    ]);
  });

  test.concurrent("runs an installed package that declares resources for each program", async () => {
    const files = { "node_modules/kit/index.js": 'new k.ConfigMap("kit");', "stack.js": 'require("kit");' };
    const { runner, request } = await setUp(files, true);
    const [first, second] = [await runner.load(request("preview")), await runner.load(request("preview"))];
    expect((await first.execute({})).summary.create).toBe(1);
    expect((await second.execute({})).summary.create).toBe(1);
  });
});
