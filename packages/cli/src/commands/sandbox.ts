import { type SharedSandbox, ensureSandbox, sandboxStatus, stopSandbox } from "@keelson/sandbox";
import type { Flags } from "@keelson/runner";
import type { Terminal } from "../terminal";

function describe({ version, server, kubeconfig }: SharedSandbox): string {
  return [
    `The sandbox is running: Kubernetes ${version} at ${server}.`,
    "Its control plane is real. Its node is simulated, and runs no container.",
    "",
    "Use it with --sandbox, or point kubectl at it:",
    `  export KUBECONFIG='${kubeconfig.replaceAll("'", "'\\''")}'`,
  ].join("\n");
}

/** Carries out `keelson sandbox start`, `stop` or `status`. */
export async function sandbox(verb: string, { kubeVersion, json }: Flags, terminal: Terminal): Promise<void> {
  const show = (running: SharedSandbox | undefined, otherwise = ""): void => {
    if (json) terminal.out(JSON.stringify({ ok: true, running: running !== undefined, ...running }, undefined, 2));
    else terminal.out(running ? describe(running) : otherwise);
  };
  if (verb === "start") show(await ensureSandbox({ version: kubeVersion, onProgress: terminal.err }));
  else if (verb === "stop")
    show(undefined, (await stopSandbox()) ? "The sandbox has stopped." : "The sandbox was not running.");
  else show(await sandboxStatus(), "The sandbox is not running. Start it with `keelson sandbox start`.");
}
