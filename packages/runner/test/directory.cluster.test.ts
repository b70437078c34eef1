import { copyFileSync } from "node:fs";
import path from "node:path";
import { project } from "@test-support/project";
import { createNamespace, liveObject, testKubeconfig } from "@test-support/stacks";

/** Runs a script that drives Stacks, in a repository of these files, and gives what it returns. */
async function drive(files: Record<string, string>, body: string) {
  const namespace = await createNamespace();
  const user = project({
    ".git/HEAD": "",
    "keelson.yaml": `namespace: ${namespace}\nstateNamespace: ${namespace}\nconfig: { region: eu, size: 1 }\n`,
    ...files,
    "main.mjs": `import { writeFileSync } from "node:fs"; import { Stack } from "keelson";
      const stack = (options) => new Stack({ directory: "shop", kubeconfig: "admin.conf", ...options });
      console.log(JSON.stringify(await (async () => { ${body} })()));`,
  });
  copyFileSync(testKubeconfig(), path.join(user.folder, "admin.conf"));
  const { out, err, code } = await user.node("main.mjs");
  expect([code, err]).toEqual([0, expect.not.stringContaining("Error")]);
  return { ...user, namespace, err, returned: JSON.parse(out) };
}

const refused = (text: string) => ({ ok: false, errors: [expect.stringContaining(text)] });

const SHOP = {
  "shop/keelson.prod.yaml": "config: { size: 2 }\n",
  "shop/motd.txt": "hello",
  "shop/settings.ts": 'import { Config } from "keelson"; export const config = new Config();',
  "shop/stack.ts": `import { readFileSync } from "node:fs"; import { ConfigMap, getStack, run, secret } from "keelson";
    import { config } from "./settings";
    console.log("the program speaks");
    const data = { region: config.require("region"), size: config.require("size"), stack: getStack(),
      motd: readFileSync("motd.txt", "utf8"), team: process.env.TEAM ?? "none" };
    new ConfigMap("site", { data });
    run({ name: "shop", outputs: { size: data.size, tags: config.getObject("tags"), token: secret("swordfish-42") } });`,
};

test.concurrent("a folder runs with its merged settings, as the command runs it, again and again", async () => {
  const { returned, namespace, err, start } = await drive(
    SHOP,
    `const prod = stack({ stack: "prod", env: { TEAM: "web" } });
     const larger = stack({ stack: "prod", config: { size: 3, tags: { a: [1] } } });
     return [await prod.preview({ savePlan: "plan.json" }), await prod.up({ plan: "plan.json" }), await larger.up(),
       await prod.rollback(), await prod.outputs({ showSecrets: true }), await prod.revisions(), await prod.status()];`,
  );
  expect(returned).toMatchObject([
    { errors: [], name: "shop", stack: "prod", summary: { create: 1 } },
    { errors: [], outputs: { size: "2", token: "[secret]" } },
    { errors: [], summary: { update: 1 }, outputs: { size: "3", tags: { a: [1] } } },
    { errors: [], summary: { update: 1 } },
    { outputs: { token: "swordfish-42" } },
    { revisions: [{ number: 1 }, { number: 2 }, { number: 3 }] },
    { errors: [], steps: [{ health: { state: "ready" } }] },
  ]);
  expect(err).toBe("the program speaks\n".repeat(7));
  const { data } = await liveObject("ConfigMap", "site", namespace);
  expect(data).toEqual({ region: "eu", size: "2", stack: "prod", motd: "hello", team: "web" });
  const command = "cd shop && TEAM=web node ../node_modules/keelson/dist/bin.js preview -s prod --expect-no-changes";
  expect(await start("sh", ["-c", command], { KUBECONFIG: "../admin.conf" }).ended).toMatchObject({ code: 0 });
});

test.concurrent("the settings' policies are enforced, and an edit of one counts in the next run", async () => {
  const pack = (name: string, check: string) =>
    `import { PolicyPack } from "keelson/policy"; new PolicyPack("${name}", { enforcementLevel: "mandatory",
      policies: [{ name: "rule", description: "", validateResource: (_, report) => { ${check} } }] });`;
  const { returned } = await drive(
    {
      "shop/keelson.yaml": "policies: [./rules.ts]\n",
      "shop/rules.ts": pack("own", 'report("not here");'),
      "shop/index.ts": 'import { ConfigMap } from "keelson"; new ConfigMap("a");',
      "extra.ts": pack("extra", 'report("nor here");'),
    },
    `const before = await stack().preview();
     writeFileSync("shop/rules.ts", ${JSON.stringify(pack("own", ""))});
     const exemptions = [{ policy: "extra", object: "ConfigMap/a", reason: "a test" }];
     return [before, await stack().preview(), await stack({ policies: ["./extra.ts"] }).preview(),
       await stack({ policies: ["./extra.ts"], exemptions }).preview()];`,
  );
  expect(returned).toMatchObject([
    refused("not here"),
    { ok: true, name: "demo-shop-index" },
    refused("nor here"),
    { ok: true },
  ]);
});

test.concurrent("a Pulumi project runs under its own name, with its stack's config", async () => {
  const { returned } = await drive(
    {
      "shop/Pulumi.yaml": "name: legacy\nruntime: nodejs\nmain: src/\n",
      "shop/Pulumi.dev.yaml": "config: { 'legacy:colour': red }\n",
      "shop/src/index.ts": `import * as k8s from "@pulumi/kubernetes"; import * as pulumi from "@pulumi/pulumi";
        export const colour = new pulumi.Config().require("colour");
        new k8s.core.v1.ConfigMap("a", { metadata: { name: "a" }, data: { colour } });`,
    },
    `const dev = stack({ stack: "dev" });
     return [await stack().preview(), await dev.up({ fromPulumi: "none" }), await dev.destroy()];`,
  );
  expect(returned).toMatchObject([
    refused("The project has: dev"),
    { errors: [], name: "legacy", outputs: { colour: "red" } },
    { errors: [], summary: { delete: 1 } },
  ]);
});

test.concurrent("a mistake is a result with its remedy, and never an exception", async () => {
  const { returned } = await drive(
    { ...SHOP, "empty/README.md": "" },
    `return Promise.all([stack({ directory: "nowhere" }), stack({ directory: undefined }), stack({ directory: "empty" }),
       stack({ file: "lost.ts" }), stack({ program() {} }), stack({ lockFile: "keelson.lock" }), stack({ policies: [{}] }),
       stack({ stack: "prdo" }), stack({ stack: "prod", name: "other" }), stack({ signal: AbortSignal.abort() }),
     ].map((one) => one.up()).concat(stack().destroy({ fromPulumi: "none" }),
       new Stack({ name: "x", program() {} }).up({ programTimeout: "1s" })));`,
  );
  expect(returned).toMatchObject(
    [
      "nowhere is not a folder",
      "must be a path",
      "There is no stack.ts or index.ts in",
      "There is no file lost.ts",
      "A Stack with a directory has no option program",
      "has no option lockFile",
      "name each policy pack's file",
      "The stack prdo has no settings of its own",
      "the program calls itself shop",
      "Interrupted",
      "destroy() has no option fromPulumi",
      "up() has no option programTimeout",
    ].map(refused),
  );
});
