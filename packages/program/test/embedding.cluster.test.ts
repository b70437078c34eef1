import { Stack } from "keelson";
import { project } from "@test-support/project";
import { createNamespace, testKubeconfig } from "@test-support/stacks";

/** Runs a script that drives Stacks, and gives the errors and the deletions of each of its runs. */
async function drive(files: Record<string, string>, head: string, body: string): Promise<unknown[]> {
  const namespace = await createNamespace();
  const user = project({
    ...files,
    "main.mjs": `import { writeFileSync } from "node:fs"; import { Config, ConfigMap, Stack } from "keelson"; ${head}
      const where = ${JSON.stringify({ kubeconfig: testKubeconfig(), namespace, stateNamespace: namespace })};
      const results = [];
      async function up(program, more) {
        const { errors, summary } = await new Stack({ name: "shop", ...where, program, ...more }).up();
        results.push(errors.join() || summary);
      }
      ${body}
      console.log(JSON.stringify(results));`,
  });
  const { out, err } = await user.node("main.mjs");
  expect(err).toBe("");
  return JSON.parse(out);
}

const ESM = 'import { Config, ConfigMap, getStack, runtime } from "keelson";';
const refused = (text: string) => expect.stringContaining(text);

test.concurrent.each([
  ["infra.mjs", `${ESM} new ConfigMap("b");`],
  ["infra.mjs", `${ESM} await 1; async function make() { await 1; new ConfigMap("b"); } await make();`],
  ["infra.cjs", 'const { ConfigMap } = require("keelson"); [1].forEach(() => new ConfigMap("b"));'],
  ["infra.mjs", `${ESM} export const config = new Config();`],
  ["infra.mjs", `${ESM} export const stack = getStack();`],
  ["infra.mjs", `${ESM} runtime.registerStackTransformation(() => undefined);`],
])(
  "a part of the program at the top of %s runs once, and every later run of any Stack is refused: %s",
  async (file, text) => {
    const body = `const program = async () => { new ConfigMap("a"); await import("./${file}"); };
    await up(program); await up(program); await up(program, { stack: "other" });`;
    expect(await drive({ [file]: text }, "", body)).toEqual([
      expect.objectContaining({ delete: 0 }),
      ...Array(2).fill(refused(`${file} declares resources or reads`)),
    ]);
  },
);

test.concurrent("a module that is loaded anew for each run is not refused", async () => {
  const body = "for (const run of [1, 2]) await up(() => import(`./infra.mjs?${run}`));";
  expect(await drive({ "infra.mjs": `${ESM} new ConfigMap("b");` }, "", body)).toMatchObject([
    { create: 1 },
    { same: 1 },
  ]);
});

test.concurrent.each([
  ['new ConfigMap("b"); export const size = () => "1";', "ConfigMap b (infra.mjs:1) is declared outside"],
  ['const config = new Config(); export const size = () => config.get("size") ?? "1";', "reads size from a Config"],
  ['const read = new Config().get("size") ?? "1"; export const size = () => read;', "value size was read outside"],
  ["const stack = getStack(); export const size = () => stack;", "getStack() was read outside"],
])("what a module did before the Stack ran is refused: %s", async (text, message) => {
  const body =
    'await up(() => void new ConfigMap("a", { data: { size: size() } }), { stack: "prod", config: { size: 5 } });';
  const head = 'import { size } from "./infra.mjs";';
  expect(await drive({ "infra.mjs": ESM + text }, head, body)).toEqual([refused(message)]);
});

test.concurrent("a module's function runs each time, and so does a policy file that was edited", async () => {
  const files = {
    "infra.mjs": `${ESM} export async function app() { await 1; new ConfigMap("a").metadata.name.apply(() => new ConfigMap("b")); }`,
    "policy.ts": `import { PolicyPack } from "keelson/policy"; import { check } from "./rules";
      new PolicyPack("p", { enforcementLevel: "mandatory", policies: [{ name: "r", description: "", validateStack: check }] });`,
    "rules.ts": "export const check = () => {};",
  };
  const body = `const run = () => up(async () => (await import("./infra.mjs")).app(), { policies: ["./policy.ts"] });
    await run(); await run(); writeFileSync("rules.ts", "export const check = (_, report) => report('edited');"); await run();`;
  expect(await drive(files, "", body)).toMatchObject([{ create: 2 }, { same: 2, delete: 0 }, refused("edited")]);
});

test.concurrent("an edit of a policy file doesn't lose the pack that an installed package made", async () => {
  const pack = (name: string) => `new (require("keelson/policy").PolicyPack)("${name}", { policies: [] });`;
  const files = { "node_modules/rules/index.js": pack("company"), "policy.js": `require("rules"); ${pack("own")}` };
  const body = `const run = () => up(() => void new ConfigMap("a"), { policies: ["./policy.js"] });
    await run(); await run(); writeFileSync("policy.js", ${JSON.stringify(`${files["policy.js"]} // edited`)}); await run();`;
  expect(await drive(files, "", body)).toMatchObject([{ create: 1 }, { same: 1 }, refused("the policy pack company")]);
});

test.concurrent.each<["up" | "destroy" | "status", object, object, string]>([
  ["up", {}, { target: ["web"] }, "up() has no option target."],
  ["up", {}, { savePlan: "plan.json" }, "up() has no option savePlan."],
  ["up", {}, { expired: true }, "up() has no option expired."],
  ["destroy", {}, { expectNoChanges: true }, "destroy() has no option expectNoChanges."],
  ["destroy", {}, { namespace: "other" }, "destroy() has no option namespace."],
  ["destroy", {}, { targets: [] }, "The option targets is empty."],
  ["destroy", { targets: ["web"] }, {}, "A Stack has no option targets."],
  ["status", { context: "" }, {}, "The Stack's context is empty."],
])("%s of a Stack with %j refuses %j", async (method, settings, options, message) => {
  const stack = new Stack({ name: "options", kubeconfig: testKubeconfig(), program() {}, ...settings });
  expect((await stack[method](options)).errors).toEqual([refused(message)]);
});
