import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Send, clientOf, collectionOf } from "./client.cjs";
import { startLatencyProxy } from "./latency";
import { type Workload, workloadManifests, appNamespace } from "./workload";

export const ROOT = path.resolve(__dirname, "../../..");
export const LINKS = ["loopback", "20 ms"] as const;
export type Link = (typeof LINKS)[number];

/** One whole-process run. */
export interface Sample {
  seconds: number;
  megabytes: number;
  requests: number;
}

interface Sandbox {
  kubeconfig: string;
  server: string;
  version: string;
  stop(): Promise<void>;
  restartApiServer(): Promise<void>;
}

/** A PATH with kubectl and Helm. They are installed from conda-forge if the user's PATH lacks them. */
function peersPath(version: string): string {
  const { PATH = "" } = process.env;
  if (["kubectl", "helm"].every((name) => !spawnSync(name, ["help"]).error)) return PATH;
  const prefix = path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), ".cache"), "keelson", "bench", version);
  const packages = [`kubernetes-client=${version}`, "kubernetes-helm>=4"];
  if (!existsSync(path.join(prefix, "bin/helm")))
    execFileSync("micromamba", ["create", "-yq", "-p", prefix, "-c", "conda-forge", ...packages]);
  return `${path.join(prefix, "bin")}${path.delimiter}${PATH}`;
}

export function peakMegabytes(pid: number | undefined): number {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

/** A process, and all that it has started. */
function processTree(pid: number | undefined): (number | undefined)[] {
  try {
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").match(/\d+/g) ?? [],
    );
    return [pid, ...children.flatMap((child) => processTree(Number(child)))];
  } catch {
    return [pid];
  }
}

/** One control plane, and the means to measure a process against it. */
export class Lab {
  readonly scratch = mkdtempSync(path.join(tmpdir(), "keelson-bench-"));
  readonly env: NodeJS.ProcessEnv;
  readonly send: Send;
  private readonly kubeconfigs = {} as Record<Link, string>;
  private readonly admin: { clusters: [{ cluster: object }]; users: [{ user: object }] };

  private constructor(readonly sandbox: Sandbox) {
    this.env = {
      ...process.env,
      PATH: peersPath(sandbox.version),
      KUBECACHEDIR: path.join(this.scratch, "kube-cache"),
      XDG_CACHE_HOME: path.join(this.scratch, "cache"),
      // Node parses these certificates at each start, and the peers don't.
      NODE_EXTRA_CA_CERTS: undefined,
    };
    const view = ["config", "view", "--raw", "--flatten", "-o", "json", "--kubeconfig", sandbox.kubeconfig];
    this.admin = JSON.parse(this.output("kubectl", view)) as Lab["admin"];
    this.send = clientOf(this.admin);
    mkdirSync(path.join(this.scratch, "node_modules"));
    symlinkSync(ROOT, path.join(this.scratch, "node_modules/keelson"));
  }

  static async start(): Promise<Lab> {
    const { startSandbox } = (await import(path.join(ROOT, "dist/testing.js"))) as {
      startSandbox(options: object): Promise<Sandbox>;
    };
    const lab = new Lab(await startSandbox({ onProgress: console.error }));
    await lab.addUser();
    return lab;
  }

  async stop(): Promise<void> {
    await this.sandbox.stop();
    rmSync(this.scratch, { recursive: true, force: true });
  }

  /** Writes a kubeconfig for a service account, and resolves to its path. */
  async kubeconfigOf(namespace: string, account: string, server = this.sandbox.server): Promise<string> {
    const { status } = await this.send<{ status: { token: string } }>(
      "POST",
      `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`,
      { spec: { expirationSeconds: 86_400 } },
    );
    const [cluster, user] = [this.admin.clusters[0], this.admin.users[0]];
    const config = {
      ...this.admin,
      clusters: [{ ...cluster, cluster: { ...cluster.cluster, server } }],
      users: [{ ...user, user: { token: status.token } }],
    };
    const file = path.join(this.scratch, `kubeconfig-${account}-${new URL(server).port}`);
    writeFileSync(file, JSON.stringify(config), { mode: 0o600 });
    return file;
  }

  kubeconfig(link: Link): string {
    return this.kubeconfigs[link];
  }

  output(program: string, args: string[]): string {
    return execFileSync(program, args, { env: this.env, encoding: "utf8" }).trim();
  }

  async createNamespaces(workload: Workload): Promise<void> {
    const names = new Set(Array.from({ length: workload.apps }, (_, app) => appNamespace(workload, app)));
    await Promise.all([...names].map((name) => this.send("POST", "/api/v1/namespaces", { metadata: { name } })));
  }

  /** Throws unless the cluster holds every object of the workload, in its latest edition. */
  async verify(workload: Workload): Promise<void> {
    const wanted = workloadManifests(workload);
    const lists = [...new Set(wanted.map(collectionOf))].map(async (collection) => {
      const { items } = await this.send<{ items: { metadata: { name: string }; data?: { edition?: string } }[] }>(
        "GET",
        collection,
      );
      return items.map(({ metadata, data }) => `${collection}/${metadata.name} ${data?.edition}`);
    });
    const found = new Set((await Promise.all(lists)).flat());
    const missing = wanted.filter(
      (object) =>
        !found.has(
          `${collectionOf(object)}/${object.metadata.name} ${(object as { data?: { edition: string } }).data?.edition}`,
        ),
    );
    if (missing.length > 0) throw new Error(`${missing.length} objects of ${workload.name} are missing or stale.`);
  }

  /** Runs a command once the controllers have finished with the one before. */
  async measure(
    [program, ...args]: string[],
    {
      cwd = this.scratch,
      link = "loopback" as Link,
      exitCode = 0 as number | number[],
      env = {},
      withChildren = false,
    } = {},
  ): Promise<Sample> {
    await this.settle();
    const before = await this.dispatched("bench");
    const started = performance.now();
    const child = spawn(program!, args, {
      cwd,
      env: { ...this.env, ...env, KUBECONFIG: this.kubeconfig(link) },
      stdio: ["ignore", "ignore", "pipe"],
    });
    const errors = child.stderr.toArray();
    let megabytes = 0;
    const inUse = (): number =>
      (withChildren ? processTree(child.pid) : [child.pid]).reduce<number>((sum, pid) => sum + peakMegabytes(pid), 0);
    const sampler = setInterval(() => (megabytes = Math.max(megabytes, inUse())), 20);
    const [code] = (await once(child, "exit")) as [number];
    const seconds = (performance.now() - started) / 1000;
    clearInterval(sampler);
    if (![exitCode].flat().includes(code))
      throw new Error(`${program} ${args.join(" ")} ended with ${code}:\n${(await errors).join("").slice(0, 2000)}`);
    return { seconds, megabytes, requests: (await this.dispatched("bench")) - before };
  }

  async settle(): Promise<void> {
    for (let before = -Infinity; ; await sleep(400)) {
      const now = await this.dispatched();
      if (now - before < 12) return;
      before = now;
    }
  }

  /** How many requests the server has taken in, by its own count. */
  async dispatched(flowSchema = '[^"]*'): Promise<number> {
    const line = new RegExp(
      `^apiserver_flowcontrol_dispatched_requests_total\\{flow_schema="${flowSchema}".* (\\S+)$`,
      "gm",
    );
    return [...(await this.send<string>("GET", "/metrics")).matchAll(line)].reduce(
      (sum, [, count]) => sum + Number(count),
      0,
    );
  }

  /** Adds the administrator that all tools run as. Its flow schema counts their requests and limits none. */
  private async addUser(): Promise<void> {
    const metadata = { name: "bench" };
    const account = { name: "bench", namespace: "default" };
    const all = ["*"];
    await this.send("POST", "/api/v1/namespaces/default/serviceaccounts", { metadata });
    await this.send("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {
      metadata,
      subjects: [{ kind: "ServiceAccount", ...account }],
      roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    });
    const rule = {
      subjects: [{ kind: "ServiceAccount", serviceAccount: account }],
      resourceRules: [{ verbs: all, apiGroups: all, resources: all, namespaces: all, clusterScope: true }],
      nonResourceRules: [{ verbs: all, nonResourceURLs: all }],
    };
    await this.send("POST", "/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas", {
      metadata,
      spec: { priorityLevelConfiguration: { name: "exempt" }, matchingPrecedence: 2, rules: [rule] },
    });
    const servers = { loopback: this.sandbox.server, "20 ms": await startLatencyProxy(this.sandbox.server, 20) };
    for (const link of LINKS) this.kubeconfigs[link] = await this.kubeconfigOf("default", "bench", servers[link]);
  }
}
