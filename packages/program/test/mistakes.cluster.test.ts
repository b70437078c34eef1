import { existsSync } from "node:fs";
import path from "node:path";
import { ConfigMap, helm, interpolate, log } from "keelson";
import { chartOf } from "@test-support/charts";
import { BIN, project } from "@test-support/project";
import { deployable, failure, ok, testStack } from "@test-support/deployable";

const BOTH = 'new k.ConfigMap("a"); new k.ConfigMap("b");';
const RUN = "k.run({ name: NAME });";
const main = (middle: string) => `async function main() { new k.ConfigMap("a"); ${middle}; new k.ConfigMap("b"); }\n`;
const THROWS = main('await sleep(20); throw new Error("half way")');

async function deployed(files?: Record<string, string>) {
  const stack = await deployable(files);
  expect(await stack.script(BOTH + RUN, ["up"])).toMatchObject({ code: 0 });
  return stack;
}

describe.each(["script", "executable"] as const)("as a %s", (form) => {
  test.concurrent("a program that fails half way changes nothing, however it handles the failure", async () => {
    const stack = await deployed();
    const endings = {
      [`main().catch(() => { process.exitCode = 1; }); ${RUN}`]: /process.exitCode to 1/,
      [`main().catch(() => { process.exitCode = 3; }).then(() => { ${RUN} });`]: /process.exitCode to 3/,
      [`main(); ${RUN}`]: /nothing was changed \(stack.js:2\): half way/,
      [`process.on("unhandledRejection", () => {}); main(); ${RUN}`]: /half way/,
      [`process.on("unhandledRejection", () => {}); main(); setTimeout(() => { ${RUN} }, 200);`]: /half way/,
      [`process.on("uncaughtException", () => {}); main(); setTimeout(() => { ${RUN} }, 200);`]: /half way/,
      [`main().catch(console.error); ${RUN}`]: /logged an Error \(stack.js:2\)/,
      [`main().catch(() => process.exit(0)); ${RUN}`]: /ended before the command had finished/,
    };
    for (const [ending, cause] of Object.entries(endings)) {
      const { code, out } = await stack[form](THROWS + ending, ["up", "--yes", "--json"]);
      expect([ending, code, JSON.parse(out)]).toMatchObject([ending, 1, { errors: [expect.stringMatching(cause)] }]);
    }
    expect(await stack.configMaps()).toEqual(["a", "b"]);
  });

  test.concurrent("a slow program is waited for", async () => {
    const stack = await deployed();
    const { code, out } = await stack[form](`${main("await sleep(3_000)")} main(); ${RUN}`, ["up", "--yes"]);
    expect([code, out]).toEqual([0, expect.stringContaining("No changes, 2 unchanged")]);
  });

  test.concurrent("a program that has logged an error, or stays busy, deploys nothing by default", async () => {
    const stack = await deployable();
    const logged = await stack[form](`${THROWS} main().catch(console.error); ${RUN}`, ["up"]);
    expect(logged).toMatchObject({ code: 1, err: expect.stringContaining("logged an Error") });
    const busy = await stack[form](`setInterval(() => {}, 99); ${BOTH} ${RUN}`, ["up"]);
    expect(busy).toMatchObject({ code: 1, err: expect.stringContaining("pass --program-timeout") });
    expect(await stack.configMaps()).toEqual([]);
  });

  test.concurrent("with --program-timeout, a program that stays busy may add, and may not prune", async () => {
    const stack = await deployed();
    const up = (body: string) => stack[form](body, ["up", "--yes", "--program-timeout", "0.2"]);
    const server = 'require("node:net").createServer().listen(0, "127.0.0.1");';
    expect(await up(`${server} new k.ConfigMap("a"); new k.ConfigMap("c"); ${RUN}`)).toMatchObject({
      code: 1,
      err: expect.stringMatching(/busy with a listening server[^]*ConfigMap \S+\/b/),
    });
    expect(await stack.configMaps()).toEqual(["a", "b"]);
    expect(await up(`setInterval(() => {}, 99); ${BOTH} new k.ConfigMap("c"); ${RUN}`)).toMatchObject({
      code: 0,
      err: expect.stringMatching(/warning: .*busy with a timer/),
    });
    // It is busy only with an input, which the plan waits for.
    const slowInput = `new k.ConfigMap("a", { data: { x: sleep(1_500, "1") } }); ${RUN}`;
    expect(await up(slowInput)).toMatchObject({ code: 0, err: "" });
    expect(await stack.configMaps()).toEqual(["a"]);
  });

  test.concurrent(
    "a resource that comes too late stops the run before it prunes, even if its error is caught",
    async () => {
      const stack = await deployed();
      const program = `let late; new Promise((resolve) => (late = resolve)).then(() => new k.ConfigMap("b")).catch(() => {});
      new k.ConfigMap("a", { data: { x: "1" } }, { waitUntil: (live) => (live.data && late(), false) }); ${RUN}`;
      const { code, err } = await stack[form](program, ["up", "--yes"]);
      expect([code, err]).toEqual([1, expect.stringMatching(/ConfigMap b \(stack.js:2\): It was created after/)]);
      expect([await stack.configMaps(), await stack.kubectl(["get", "leases"])]).toEqual([["a", "b"], ""]);
    },
  );

  test.concurrent("a promise that never settles is an error that names its place", async () => {
    const stack = await deployable();
    const never = "new Promise(() => {})";
    const program = `new k.ConfigMap("a", { data: { x: ${never} } }); ${RUN}`;
    for (const command of ["preview --expect-no-changes", "check", "render", "graph", "up"]) {
      const { code, err } = await stack[form](program, command.split(" "));
      expect([code, err]).toEqual([1, expect.stringMatching(/ConfigMap a \(stack.js:2\): data.x waits for a promise/)]);
    }
    const others = {
      [`new k.ConfigMap("a", { data: { x: k.output(1).apply(() => ${never}) } }); ${RUN}`]: "data.x waits",
      [`new k.ConfigMap("a", {}, { dependsOn: ${never} }); ${RUN}`]: "dependsOn waits",
      [`new k.ConfigMap("a", {}, { transforms: [() => ${never}] }); ${RUN}`]: "transforms waits",
      [`new k.helm.v4.Chart("c", { chart: ".", values: { x: ${never} } }); ${RUN}`]: "values.x waits",
      [`k.run({ name: NAME, outputs: { x: ${never} } });`]: "outputs: x waits",
      [`new (class extends k.ComponentResource { initialize() { return ${never}; } })("a:b:C", "c"); ${RUN}`]:
        "initialize() waits",
      [`setInterval(() => {}, 99); ${program}`]: "data.x waits for a promise that has not settled in 2s",
    };
    for (const [body, cause] of Object.entries(others)) {
      const ended = await stack[form](body, ["up", "--program-timeout", "0.2", "--timeout", "2"]);
      expect(ended).toMatchObject({ code: 1, err: expect.stringContaining(cause) });
    }
    expect(await stack.kubectl(["get", "leases"])).toBe("");
  });
});

test.concurrent("an error that a callback logs during the run stops the pruning", async () => {
  const stack = await testStack();
  await ok(stack.with(() => void new ConfigMap("old")).up());
  const program = () => {
    const uid = new ConfigMap("a").metadata.uid.apply((value) => (log.error("not like that"), value));
    new ConfigMap("b", { data: { uid } });
  };
  expect(await failure(stack.with(program).up())).toBe("not like that");
  expect(await stack.get("ConfigMap", "old")).toBeDefined();
});

describe("values of other libraries", () => {
  class PulumiOutput {
    __pulumiOutput = true;
    toJSON = () => "Calling [toJSON] on an [Output<T>] is not supported.\n\nTo get the value of an Output as JSON…";
    toString = () => "Calling [toString] on an [Output<T>] is not supported.\n\nTo get the value of an Output as text…";
  }
  class Vault {
    #value = "hidden";
    reveal() {
      return this.#value;
    }
  }
  class Lazy {
    id = 1;
    get value() {
      return "computed";
    }
  }
  const refusal = async (program: () => unknown) =>
    failure((await testStack({ namespace: "default" })).with(program).preview());

  test.concurrent.each<[string, unknown, RegExp]>([
    ["an Output of Pulumi's", new PulumiOutput(), /data.x is an Output of @pulumi\/pulumi/],
    ["one in a text", `a${new PulumiOutput()}`, /data.x holds an Output of @pulumi\/pulumi/],
    ["one in interpolate", interpolate`a${new PulumiOutput()}`, /data.x is an Output of @pulumi\/pulumi/],
    ["one in a promise", Promise.resolve(new PulumiOutput()), /data.x is an Output of @pulumi\/pulumi/],
    ["an object in interpolate", interpolate`a${{}}`, /data.x puts an object in a text/],
    ["an instance with private state", new Vault(), /data.x is an instance of Vault/],
    ["an instance with a getter", new Lazy(), /data.x is an instance of Lazy/],
    ["an Error", new Error("x"), /data.x is an instance of Error/],
    ["a RegExp", /x/, /data.x is an instance of RegExp/],
  ])("%s is refused, naming the field", async (_, x, cause) => {
    expect(await refusal(() => new ConfigMap("c", { data: { x: x as string } }))).toMatch(cause);
  });

  test.concurrent("a chart's values are held to the same", async () => {
    const chart = chartOf({});
    for (const x of [new PulumiOutput(), `${new PulumiOutput()}`, new Vault()])
      expect(await refusal(() => new helm.v4.Chart("c", { chart, values: { db: { x } } }))).toContain("values.db.x");
  });

  test.concurrent("a URL says itself how it is written", async () => {
    const stack = await testStack();
    await ok(stack.with(() => void new ConfigMap("c", { data: { x: new URL("https://a.example") as any } })).up());
    expect((await stack.get("ConfigMap", "c")).data).toEqual({ x: "https://a.example/" });
  });

  test.concurrent(
    "a library that declares through Pulumi is named, and one that only loads it is left alone",
    async () => {
      const stack = await deployed();
      // The two traces that a resource leaves in @pulumi/pulumi 3.
      stack.write(
        "node_modules/@pulumi/pulumi/index.js",
        `const settings = { rpcDone: Promise.resolve(), options: {} }; globalThis.globalStore = { settings };
       exports.declare = () => { settings.rpcDone = settings.rpcDone.then(); process.on("exit", () => "leakedPromises"); };`,
      );
      stack.write("node_modules/team-kit/index.js", 'exports.app = require("@pulumi/pulumi").declare;');
      expect(await stack.script(`require("team-kit").app(); ${RUN}`, ["up", "--yes"])).toMatchObject({
        code: 1,
        err: expect.stringContaining("through @pulumi/pulumi (used by team-kit)"),
      });
      expect(await stack.script(`require("team-kit"); ${BOTH} ${RUN}`, ["up"])).toMatchObject({ code: 0, err: "" });
    },
  );
});

test.concurrent("an empty variable is a missing one", async () => {
  const { script } = await deployable();
  const reading = (call: string, value: string, ...flags: string[]) =>
    script(`console.error(typeof new k.Config().${call}("pw")); ${RUN}`, ["render", ...flags], {
      KEELSON_CONFIG_PW: value,
    });
  for (const [call, value] of [
    ["requireSecret", ""],
    ["requireSecret", " \n"],
    ["requireSecretObject", ""],
    ["require", ""],
  ])
    expect(await reading(call, value)).toMatchObject({
      code: 1,
      err: expect.stringContaining("KEELSON_CONFIG_PW is empty"),
    });
  expect((await reading("requireSecret", "x", "--config", "pw=")).code).toBe(1);
  expect(await reading("getSecret", "")).toMatchObject({ code: 0, err: "undefined\n" });
  expect(await reading("require", "", "--config", "pw=")).toMatchObject({ code: 0, err: "string\n" });
});

test.concurrent("an empty program is warned of, and --max-deletes refuses it", async () => {
  const stack = await deployed();
  expect((await stack.script(RUN, ["preview"])).err).toContain("THE PROGRAM DECLARES NO OBJECTS, so this deletes 2");
  const refused = { code: 1, err: expect.stringMatching(/allows 1:\n {2}delete ConfigMap \S+\n {2}delete ConfigMap /) };
  expect(await stack.script(RUN, ["up", "--yes", "--max-deletes", "1"])).toMatchObject(refused);
  expect(await stack.script(RUN, ["destroy", "--yes", "--max-deletes", "1"])).toMatchObject(refused);
  stack.write("keelson.default.yaml", `${stack.pins}maxDeletes: 1\n`);
  expect(await stack.script(RUN, ["preview", "--save-plan", "plan.json"])).toMatchObject(refused);
  expect([existsSync(path.join(stack.folder, "plan.json")), await stack.configMaps()]).toEqual([false, ["a", "b"]]);
  expect((await stack.script(`new k.ConfigMap("a"); ${RUN}`, ["up", "--yes"])).code).toBe(0);
  stack.write("keelson.default.yaml", `${stack.pins}maxDeletes: 0\n`);
  expect((await stack.script(RUN, ["destroy", "--yes"])).code).toBe(0);
});

test.concurrent("render --out removes no file while the program is in doubt", async () => {
  const { script, folder } = await deployable();
  await script(BOTH + RUN, ["render", "--out", "out"]);
  const { code } = await script(`${THROWS} main().catch(console.error); ${RUN}`, ["render", "--out", "out"]);
  expect([code, existsSync(path.join(folder, "out"))]).toEqual([1, true]);
  expect((await script(BOTH + RUN, ["render", "--out", "out"])).out).toBe("Wrote 2 files to out.\n");
});

test.concurrent("importing Keelson has no effect on a script", async () => {
  const { node } = project({
    "ops.js": `const look = () => [process.eventNames().length, process.stdout.write, console.error];
      const before = look(); require("keelson"); console.log(look().every((now, index) => now === before[index]));`,
  });
  for (const args of [["status"], ["output", "--json"]])
    expect(await node("ops.js", ...args)).toEqual({ code: 0, out: "true\n", err: "" });
});

test.concurrent.each(["render", "check --json", "--version"])(
  "%s fails if its output can't be written",
  async (command) => {
    const { start } = project({
      "stack.ts": 'new (require("keelson").ConfigMap)("a", { data: { a: "x".repeat(9999) } });',
    });
    const shell = (line: string) => start("sh", ["-c", line]).ended;
    const failed = { code: 1, err: expect.stringContaining("Standard output could not be written") };
    expect(await shell(`"${process.execPath}" "${BIN}" ${command} > /dev/full`)).toMatchObject(failed);
    if (command === "render")
      expect(await shell(`trap "" XFSZ; ulimit -f 4; "${process.execPath}" "${BIN}" render > out`)).toMatchObject(
        failed,
      );
  },
);
