import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import type { Operation } from "fast-json-patch";
import type * as Keelson from "../../src";
import { type Case, upgradeValues } from "./cases";
import { type LiveObject, type Snapshot, differences, toSnapshot } from "./snapshot";

export interface Verdict {
  /** Why Helm itself can't install or upgrade the chart here, if it can't. */
  skipped?: string;
  problems: string[];
  objects: number;
  /** How many objects Helm's upgrade changes. */
  upgraded: number;
}

function run(program: string, args: string[], kubeconfig: string, input = ""): Promise<string> {
  const options = {
    env: { ...process.env, KUBECONFIG: kubeconfig, KUBECACHEDIR: `${kubeconfig}-cache` },
    maxBuffer: 1 << 28,
  };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      error ? reject(new Error(`${program} ${args[0]}: ${stderr.trim() || error.message}`)) : resolve(stdout),
    );
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** One case in a namespace of its own. It uses the helm and the kubectl on the PATH. */
class Trial {
  private readonly namespace = `compare-${randomBytes(4).toString("hex")}`;
  private readonly release = `r${this.namespace.slice(-4)}`;
  private readonly upgrade: Record<string, unknown>;
  /** Every object that either tool has made. */
  private manifests = "";

  constructor(
    private readonly keelson: typeof Keelson,
    private readonly kubeconfig: string,
    private readonly subject: Case,
  ) {
    this.upgrade = upgradeValues(subject.chart);
  }

  /** Resolves to the release's manifest. */
  async helm(command: "install" | "upgrade"): Promise<string> {
    const { chart, valueFiles } = this.subject;
    const files = [...valueFiles, ...(command === "upgrade" ? ["-"] : [])].flatMap((file) => ["--values", file]);
    const more = command === "install" ? ["--create-namespace"] : [];
    await this.tool(
      "helm",
      [command, this.release, chart, ...files, ...more, "--timeout=1m"],
      JSON.stringify(this.upgrade),
    );
    const manifest = await this.tool("helm", ["get", "manifest", this.release]);
    this.manifests += `\n---\n${manifest}`;
    return manifest;
  }

  stack(upgraded: boolean): Keelson.Stack {
    const { keelson, kubeconfig, namespace, subject } = this;
    const args = {
      chart: subject.chart,
      valueYamlFiles: subject.valueFiles,
      values: upgraded ? this.upgrade : {},
      skipAwait: true,
    };
    return new keelson.Stack({
      name: namespace,
      namespace,
      kubeconfig,
      program: () => void new keelson.helm.v4.Chart(this.release, args),
    });
  }

  async snapshot(manifest: string): Promise<Snapshot> {
    if (!/^kind:/m.test(manifest)) return {};
    const flags = ["get", "--filename=-", "--output=json", "--ignore-not-found"];
    const found = JSON.parse((await this.kubectl(flags, manifest)) || '{"items":[]}') as LiveObject & {
      items?: LiveObject[];
    };
    return toSnapshot(found.items ?? [found]);
  }

  async listedByHelm(): Promise<string> {
    return (await this.tool("helm", ["list", "--short"])).trim();
  }

  /** Takes away what both tools have made, the CRDs too. */
  async clear(): Promise<void> {
    const crds = await this.tool("helm", ["show", "crds", this.subject.chart]).catch(() => "");
    await this.tool("helm", ["uninstall", this.release, "--no-hooks"]).catch(() => {});
    await this.stack(false).destroy({ skipAwait: true, allowDataLoss: true, timeout: "1m" });
    for (const text of [this.manifests, crds.replace(/^apiVersion: apiextensions/gm, "---\n$&")])
      await this.kubectl(["delete", "--filename=-", "--ignore-not-found", "--timeout=1m"], text).catch(() => {});
    await this.tool("kubectl", ["delete", "namespace", this.namespace, "--ignore-not-found", "--timeout=2m"]);
  }

  /**
   * Runs kubectl. The default namespace comes from a context, since kubectl refuses a --namespace that an object
   * contradicts.
   */
  private async kubectl(args: string[], input: string): Promise<string> {
    const config = await run("kubectl", ["config", "view", "--raw", "--minify", "--output=json"], this.kubeconfig);
    const parsed = JSON.parse(config) as { contexts: { context: { namespace?: string } }[] };
    for (const { context } of parsed.contexts) context.namespace = this.namespace;
    const folder = await mkdtemp(path.join(tmpdir(), "keelson-compare-"));
    try {
      await writeFile(path.join(folder, "config"), JSON.stringify(parsed));
      return await run("kubectl", args, path.join(folder, "config"), input);
    } finally {
      await rm(folder, { recursive: true });
    }
  }

  private tool(program: string, args: string[], input?: string): Promise<string> {
    return run(program, [...args, "--namespace", this.namespace], this.kubeconfig, input);
  }
}

const describe =
  (when: string) =>
  (operation: Operation): string =>
    `${when}: ${JSON.stringify(operation).slice(0, 300)}`;

const changes = ({ steps }: Keelson.Result): Keelson.Step[] => steps.filter(({ op }) => op !== "same");

async function tryKeelson(
  trial: Trial,
  helms: { installed: Snapshot; upgraded: Snapshot; manifest: string },
): Promise<string[]> {
  const manifest = await trial.helm("install");
  const before = await trial.snapshot(manifest);
  const adoption = await trial.stack(false).up({ adopt: true });
  if (!adoption.ok) return adoption.errors.map((error) => `adoption: ${error}`);
  const second = await trial.stack(false).preview();
  const problems = [
    ...differences(before, await trial.snapshot(manifest)).map(describe("adoption")),
    ...changes(adoption).flatMap(({ op, kind, name, archived }) =>
      op === "update" || archived ? [] : [`adoption: ${op} ${kind} ${name}`],
    ),
    ...((await trial.listedByHelm()) ? ["adoption: Helm still lists the release"] : []),
    ...[...second.errors, ...changes(second).map((step) => JSON.stringify(step.changes ?? step))].map(
      (text) => `second plan: ${text}`,
    ),
  ];

  const upgrade = await trial.stack(true).up();
  if (!upgrade.ok) return [...problems, ...upgrade.errors.map((error) => `upgrade: ${error}`)];
  const ours = await trial.snapshot(helms.manifest);
  const owned = upgrade.steps.filter(
    ({ kind, op, note }) => kind !== "CustomResourceDefinition" && op !== "delete" && !note?.includes(" hook"),
  );
  const unknown = owned
    .map(({ kind, namespace = "-", name }) => `${kind} ${namespace} ${name}`)
    .filter((key) => !(key in helms.upgraded));
  // What differs between two installations by Helm is random, or the server's choice.
  const random = differences(helms.installed, before);
  return [
    ...problems,
    ...differences(helms.upgraded, ours, random).map(describe("upgrade")),
    ...unknown.map((key) => `upgrade: Helm has no ${key}`),
  ];
}

/**
 * Installs and upgrades a chart with Helm. Then installs it with Helm again, takes it over, and upgrades it with Keelson.
 * The takeover may change nothing but ownership, the next plan must be empty, and both upgrades must give the same objects.
 */
export async function compareWithHelm(keelson: typeof Keelson, kubeconfig: string, subject: Case): Promise<Verdict> {
  const trial = new Trial(keelson, kubeconfig, subject);
  let helms: Parameters<typeof tryKeelson>[1];
  try {
    const installed = await trial.snapshot(await trial.helm("install"));
    const manifest = await trial.helm("upgrade");
    helms = { installed, manifest, upgraded: await trial.snapshot(manifest) };
  } catch (error) {
    return { skipped: (error as Error).message, problems: [], objects: 0, upgraded: 0 };
  } finally {
    await trial.clear();
  }
  const upgraded = new Set(differences(helms.installed, helms.upgraded).map((one) => one.path.split("/")[1])).size;
  try {
    return { problems: await tryKeelson(trial, helms), objects: Object.keys(helms.installed).length, upgraded };
  } finally {
    await trial.clear();
  }
}
