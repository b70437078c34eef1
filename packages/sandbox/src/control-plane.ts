import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Cluster, connect } from "@keelson/cluster";
import { createIdentity, type Identity } from "./certificate";
import type { Program, Programs } from "./programs/locate";

// etcd has no authentication, so it listens on Unix sockets in the private directory. It wants them named host:port.
const [ETCD_CLIENTS, ETCD_PEERS] = ["unix://localhost:1", "unix://localhost:2"];
const CLIENT_FLAGS = [
  "--kubeconfig=kubeconfig",
  "--leader-elect=false",
  "--secure-port=0",
  "--kube-api-qps=1000",
  "--kube-api-burst=2000",
];
const BOOT_TIMEOUT = 120_000;

const FLAGS: Record<Program, string[]> = {
  etcd: [
    "--data-dir=etcd",
    "--unsafe-no-fsync",
    "--enable-grpc-gateway=false",
    `--listen-client-urls=${ETCD_CLIENTS}`,
    `--advertise-client-urls=${ETCD_CLIENTS}`,
    `--listen-peer-urls=${ETCD_PEERS}`,
    `--initial-advertise-peer-urls=${ETCD_PEERS}`,
    `--initial-cluster=default=${ETCD_PEERS}`,
    // A lone member still waits for an election before it serves.
    "--heartbeat-interval=20",
    "--election-timeout=100",
  ],
  "kube-apiserver": [
    `--etcd-servers=${ETCD_CLIENTS}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    // Service addresses are loopback, so a call to a webhook or an aggregated API never leaves the machine.
    "--service-cluster-ip-range=127.96.0.0/16",
    "--tls-cert-file=tls.crt",
    "--tls-private-key-file=tls.key",
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    "--allow-privileged",
    "--kubelet-preferred-address-types=InternalIP",
    "--service-account-key-file=accounts.key",
    "--service-account-signing-key-file=accounts.key",
    "--service-account-issuer=https://sandbox.invalid",
  ],
  "kube-controller-manager": [
    ...CLIENT_FLAGS,
    "--service-account-private-key-file=accounts.key",
    "--root-ca-file=tls.crt",
    "--flex-volume-plugin-dir=plugins",
    // A laptop that sleeps must not wake to a lost node and evicted pods.
    "--node-monitor-grace-period=8760h",
  ],
  "kube-scheduler": CLIENT_FLAGS,
};

/** etcd and the Kubernetes servers, as children of this process, with all their files in one directory. */
export class ControlPlane {
  readonly identity: Identity = createIdentity();
  private readonly children = new Map<Program, ChildProcess>();
  private port = 0;

  constructor(
    private readonly programs: Programs,
    private readonly directory: string,
    private readonly onCrash: (error: Error) => void,
    private readonly apiServerFlags: readonly string[] = [],
  ) {}

  async start(): Promise<Cluster> {
    this.port = await freePort();
    const kubeconfig = this.writeFiles();
    const cluster = await connect({ kubeconfig, env: {} });
    this.run("etcd");
    await this.runApiServer(cluster);
    this.run("kube-controller-manager");
    this.run("kube-scheduler");
    return cluster;
  }

  /** Waits for the default ServiceAccount, without which pods are refused. */
  controllersReady(cluster: Cluster): Promise<void> {
    return this.until(cluster, "/api/v1/namespaces/default/serviceaccounts/default", "kube-controller-manager");
  }

  async restartApiServer(cluster: Cluster): Promise<void> {
    await this.kill("kube-apiserver");
    await this.runApiServer(cluster);
  }

  async stop(): Promise<void> {
    await Promise.all([...this.children.keys()].map((program) => this.kill(program)));
  }

  private writeFiles(): string {
    const token = randomBytes(24).toString("hex");
    const name = "keelson-sandbox";
    const authority = Buffer.from(this.identity.cert).toString("base64");
    const kubeconfig = {
      apiVersion: "v1",
      kind: "Config",
      "current-context": name,
      clusters: [
        { name, cluster: { server: `https://127.0.0.1:${this.port}`, "certificate-authority-data": authority } },
      ],
      users: [{ name, user: { token } }],
      contexts: [{ name, context: { cluster: name, user: name } }],
    };
    const files = {
      "tls.crt": this.identity.cert,
      "tls.key": this.identity.key,
      "accounts.key": createIdentity().key,
      "tokens.csv": `${token},admin,1,system:masters\n`,
      kubeconfig: `${JSON.stringify(kubeconfig, undefined, 2)}\n`,
    };
    for (const [file, text] of Object.entries(files)) writeFileSync(join(this.directory, file), text, { mode: 0o600 });
    return files.kubeconfig;
  }

  private runApiServer(cluster: Cluster): Promise<void> {
    this.run("kube-apiserver", `--secure-port=${this.port}`, ...this.apiServerFlags);
    return this.until(cluster, "/readyz", "kube-apiserver");
  }

  private run(program: Program, ...flags: string[]): void {
    const log = openSync(this.readLog(program), "a");
    // The user's ETCD_* and proxy variables must not reach the servers. Collecting less often saves them much CPU.
    const env = { GOGC: "200" };
    const child = spawn(this.programs[program], [...FLAGS[program], ...flags], {
      cwd: this.directory,
      env,
      stdio: ["ignore", log, log],
    });
    closeSync(log);
    this.children.set(program, child);
    const ended = (how: string): void => {
      if (this.children.get(program) !== child) return;
      this.children.delete(program);
      this.onCrash(this.failure(program, how));
    };
    child.on("error", (error) => ended(`can't run: ${error.message}`));
    child.on("exit", (code, signal) => ended(`ended (${signal ?? `exit code ${code}`})`));
  }

  /** Kills a server. Its data is thrown away, so there is nothing to shut down gracefully for. */
  private async kill(program: Program): Promise<void> {
    const child = this.children.get(program);
    this.children.delete(program);
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  private async until(cluster: Cluster, path: string, program: Program): Promise<void> {
    for (const deadline = Date.now() + BOOT_TIMEOUT; Date.now() < deadline; await sleep(100)) {
      const request = cluster.request({ method: "GET", path, retryUntil: 0, urgent: true });
      if (
        await request.then(
          () => true,
          () => false,
        )
      )
        return;
    }
    throw this.failure(program, `was not ready after ${BOOT_TIMEOUT / 1000} s`);
  }

  private readLog(program: Program): string {
    return join(this.directory, `${program}.log`);
  }

  private failure(program: Program, how: string): Error {
    const lines = readFileSync(this.readLog(program), "utf8").split("\n").filter(Boolean).slice(-5);
    return new Error([`${program} ${how}.`, ...lines.map((line) => `  ${line.slice(0, 300)}`)].join("\n"));
  }
}

/** A port below the range that the system hands to outgoing connections, so that it is still free after a restart. */
async function freePort(): Promise<number> {
  for (let attempt = 1; ; attempt++) {
    const port = randomInt(20_000, 30_000);
    const probe = createServer().listen(port, "127.0.0.1");
    try {
      await once(probe, "listening");
      await once(probe.close(), "close");
      return port;
    } catch (error) {
      if (attempt === 100) throw error;
    }
  }
}
