import { spawn } from "node:child_process";
import { firstLine, KubeconfigError } from "../errors";
import type { Credential } from "./credential";
import type { ClusterEntry, ExecEntry } from "./format";
import type { Environment } from "./load";

interface PluginStatus {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

/** A credential is kept at least this long, so that a skewed clock doesn't cost one plugin run per request. */
const SKEW_ALLOWANCE = 10_000;

/**
 * Runs a credential plugin by client-go's protocol. client-node's own runner passes no KUBERNETES_EXEC_INFO, and
 * runs the plugin once per request when the token has no expiry.
 */
export async function runPlugin(exec: ExecEntry, cluster: ClusterEntry, env: Environment): Promise<Credential> {
  const output = await run(exec, cluster, env);
  let status: PluginStatus | undefined;
  try {
    status = (JSON.parse(output) as { status?: PluginStatus }).status;
  } catch {
    // The parser's message would quote the output, which may be a token.
  }
  if (!status?.token && !status?.clientCertificateData) {
    throw new KubeconfigError(
      `The credential plugin ${exec.command} printed no ExecCredential with a token or a certificate.`,
    );
  }
  const expires = Date.parse(status.expirationTimestamp ?? "") || undefined;
  return {
    authorization: status.token && `Bearer ${status.token}`,
    cert: status.clientCertificateData,
    key: status.clientKeyData,
    expires: expires !== undefined && expires <= Date.now() ? Date.now() + SKEW_ALLOWANCE : expires,
  };
}

function run(exec: ExecEntry, cluster: ClusterEntry, env: Environment): Promise<string> {
  const { command, args = [] } = exec;
  if (!command) throw new KubeconfigError("The kubeconfig user's exec section has no command.");
  const interactive = exec.interactiveMode !== "Never" && process.stdin.isTTY === true;
  if (exec.interactiveMode === "Always" && !interactive) {
    throw new KubeconfigError(`The credential plugin ${command} needs a terminal (interactiveMode: Always).`);
  }
  const { extensions, ...facts } = cluster;
  const config = extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension;
  const info = {
    apiVersion: exec.apiVersion,
    kind: "ExecCredential",
    spec: { interactive, cluster: exec.provideClusterInfo ? { ...facts, config } : undefined },
  };
  const declared = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value ?? ""]));
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, {
      env: { ...env, ...declared, KUBERNETES_EXEC_INFO: JSON.stringify(info) },
      // On a terminal the plugin may ask the user to log in.
      stdio: [interactive ? "inherit" : "ignore", "pipe", process.stderr.isTTY ? "inherit" : "pipe"],
    });
    let [output, complaint] = ["", ""];
    child.stdout?.setEncoding("utf8").on("data", (text: string) => (output += text));
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      // The plugin may print a device code, and wait for someone to enter it.
      process.stderr.write(text);
      complaint += text;
    });
    const fail = (problem: string): void =>
      reject(new KubeconfigError(`The credential plugin ${command} ${problem.replace(/\s+/g, " ").trim()}`));
    child.on("error", (error: NodeJS.ErrnoException) =>
      fail(error.code === "ENOENT" ? `is not installed. ${exec.installHint ?? ""}` : `can't run: ${firstLine(error)}`),
    );
    child.on("close", (code, signal) => {
      if (code === 0) resolve(output);
      else fail(`failed (${signal ?? `exit code ${code}`}). ${complaint.slice(-500)}`);
    });
  });
}
