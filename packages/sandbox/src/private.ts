import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { launch, nextReady } from "./launch";
import { type Sandbox, SandboxError, type SandboxOptions } from "./types";

/** Starts a sandbox for the caller alone. It ends at `stop()`, or when this process does, however that happens. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const { supervisor, directory, record, exited } = await launch(options, resolve(tmpdir(), "keelson-sandbox-"));
  // A sandbox that was never stopped must not keep its caller alive.
  supervisor.unref();
  supervisor.channel?.unref();
  return {
    kubeconfig: join(directory, "kubeconfig"),
    server: record.server,
    version: record.version,
    async stop() {
      supervisor.ref();
      supervisor.kill("SIGTERM");
      await exited;
    },
    async restartApiServer() {
      if (!supervisor.connected) throw new SandboxError("The sandbox is not running.");
      supervisor.ref();
      supervisor.send("restart");
      await nextReady(supervisor, directory);
      supervisor.unref();
    },
  };
}
