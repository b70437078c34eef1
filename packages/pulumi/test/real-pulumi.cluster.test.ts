import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import path from "node:path";
import { project } from "@test-support/project";
import { scratchDirectory, testKubeconfig, useHelm } from "@test-support/stacks";
import { PASSPHRASE, SHOP } from "./shop";
import { expectTakeover } from "./takeover";

/** A node_modules with Pulumi's packages. `pulumi` and its kubernetes and random plugins must be on the PATH. */
const modules = process.env.KEELSON_PULUMI_MODULES;

(modules ? test : test.skip)(
  "a stack that the real Pulumi has deployed moves over unchanged",
  async () => {
    await useHelm(4);
    const home = scratchDirectory();
    const shop = project(SHOP, {
      ...PASSPHRASE,
      KUBECONFIG: testKubeconfig(),
      PULUMI_HOME: home,
      PULUMI_BACKEND_URL: `file://${home}`,
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    });
    mkdirSync(path.join(shop.folder, "node_modules/@pulumi"));
    for (const name of ["pulumi", "kubernetes", "random"])
      symlinkSync(path.join(modules!, "@pulumi", name), path.join(shop.folder, "node_modules/@pulumi", name));
    const pulumi = async (...args: string[]) => {
      const { code, out, err } = await shop.start("pulumi", [...args, "--non-interactive"]).ended;
      expect(code ? out + err : "").toBe("");
      return out;
    };
    await pulumi("stack", "init", "prod");
    await pulumi("config", "set", "--secret", "token", "from the stack's file");
    await pulumi("up", "--yes", "--skip-preview");
    shop.write("state.json", await pulumi("stack", "export", "--show-secrets"));
    const state = JSON.parse(readFileSync(path.join(shop.folder, "state.json"), "utf8"));
    await expectTakeover(shop, state);
  },
  300_000,
);
