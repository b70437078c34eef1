import type { SharedSandbox } from "@keelson/sandbox";
import type { Command } from "commander";
import type { Context } from "../context";

const load = (): Promise<typeof import("@keelson/sandbox")> => import("@keelson/sandbox");

function describe({ version, server, kubeconfig }: SharedSandbox): string {
  return [
    `The sandbox is running: Kubernetes ${version} at ${server}.`,
    "Its control plane is real. Its node is simulated, and runs no container.",
    "",
    "Use it with --sandbox, or point kubectl at it:",
    `  export KUBECONFIG='${kubeconfig.replaceAll("'", "'\\''")}'`,
  ].join("\n");
}

/** Adds `keelson sandbox start|stop|status`. */
export function registerSandbox(program: Command, context: Context): void {
  const { terminal } = context;
  const show = (running: SharedSandbox | undefined, json: boolean | undefined, otherwise: string): void =>
    terminal.out(
      json
        ? JSON.stringify({ ok: true, running: running !== undefined, ...running }, undefined, 2)
        : running
          ? describe(running)
          : otherwise,
    );
  const sandbox = program
    .command("sandbox")
    .description("a local cluster to try things on")
    .addHelpText("after", "\nExample:\n  keelson sandbox start");
  const add = (name: string, description: string, example = ""): Command =>
    sandbox
      .command(name)
      .description(description)
      .option("--json", "print one JSON document")
      .addHelpText("after", `\nExample:\n  keelson sandbox ${name}${example}`);

  add("start", "start it, unless it is running", " --kube-version 1.30.3")
    .option("--kube-version <release>", "the Kubernetes release, such as 1.30.3")
    .action(async ({ kubeVersion, json }: { kubeVersion?: string; json?: boolean }) => {
      show(await (await load()).ensureSandbox({ version: kubeVersion, onProgress: terminal.err }), json, "");
    });
  add("stop", "stop it, and delete all that is in it").action(async ({ json }: { json?: boolean }) => {
    show(
      undefined,
      json,
      (await (await load()).stopSandbox()) ? "The sandbox has stopped." : "The sandbox was not running.",
    );
  });
  add("status", "say whether it is running, and where").action(async ({ json }: { json?: boolean }) => {
    show(
      await (await load()).sandboxStatus(),
      json,
      "The sandbox is not running. Start it with `keelson sandbox start`.",
    );
  });
}
