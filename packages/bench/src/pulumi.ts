import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { type Lab, ROOT } from "./lab";
import type { Samples } from "./tools";
import { type Workload, pulumiProgram } from "./workload";

export const PULUMI_APPS = 40;

/**
 * The tasks in running order, each with how many times faster Keelson should be. In all, it should take a fifth of the
 * memory.
 */
export const PULUMI_TASKS = [
  { title: "First `up`", pulumi: ["up", "--yes"], keelson: ["up"], edition: 0, factor: 5 },
  { title: "`preview`, nothing changed", pulumi: ["preview"], keelson: ["preview"], edition: 0 },
  {
    title: "`preview --refresh`, nothing changed",
    pulumi: ["preview", "--refresh"],
    keelson: ["preview"],
    edition: 0,
    factor: 20,
  },
  { title: "`up`, one object changed", pulumi: ["up", "--yes"], keelson: ["up"], edition: 1 },
];

/** A node_modules with Pulumi's packages. */
const modules = process.env.KEELSON_PULUMI_MODULES;

/** Keeps Pulumi to a folder, and off the network. */
const pulumiEnv = (home: string): NodeJS.ProcessEnv => ({
  PULUMI_HOME: home,
  PULUMI_BACKEND_URL: `file://${home}`,
  PULUMI_CONFIG_PASSPHRASE: "",
  PULUMI_SKIP_UPDATE_CHECK: "true",
  PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
});

export const hasPulumi = (lab: Lab): boolean =>
  modules !== undefined && !spawnSync("pulumi", ["version"], { env: { ...lab.env, ...pulumiEnv(lab.scratch) } }).error;

/** One round of the same Pulumi project under both tools, in namespaces of their own. */
export async function comparePulumi(lab: Lab, samples: Samples, round: number): Promise<void> {
  for (const tool of ["pulumi", "keelson"] as const) {
    const name = `project-${tool}-${round}`;
    const cwd = path.join(lab.scratch, name);
    const env = pulumiEnv(path.join(cwd, "home"));
    const command = tool === "pulumi" ? ["pulumi"] : [process.execPath, path.join(ROOT, "dist/bin.js")];
    mkdirSync(path.join(cwd, "home"), { recursive: true });
    symlinkSync(modules ?? "", path.join(cwd, "node_modules"));
    writeFileSync(path.join(cwd, "package.json"), "{}");
    writeFileSync(path.join(cwd, "Pulumi.yaml"), `name: ${name}\nruntime: nodejs\n`);
    if (tool === "pulumi") await lab.measure([...command, "stack", "init", "dev"], { cwd, env });
    await lab.createNamespaces({ name, apps: 1, kinds: "all" });
    for (const task of PULUMI_TASKS) {
      const workload: Workload = { name, apps: PULUMI_APPS, kinds: "all", edition: task.edition };
      writeFileSync(path.join(cwd, "index.ts"), pulumiProgram(workload));
      const args = [...command, ...task[tool], "--stack", "dev"];
      samples.add(`${tool} ${task.title}`, await lab.measure(args, { cwd, env, withChildren: true }));
      await lab.verify(workload);
    }
  }
}
