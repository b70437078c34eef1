import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { provideProgram } from "../programs";

/** Runs once before any test: hides the ambient cluster, and puts the tools on the PATH. */
export default async function setUpEnvironment(): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), "keelson-test-"));
  process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
  const bin = mkdtempSync(join(scratch, "bin-"));
  for (const name of ["kubectl", "helm", "kustomize"] as const)
    symlinkSync(await provideProgram(name), join(bin, name));
  Object.assign(process.env, {
    PATH: bin + delimiter + process.env.PATH,
    KUBECONFIG: join(scratch, "no-ambient-kubeconfig"),
    KEELSON_HOME: join(scratch, "home"),
    KEELSON_TEST_SCRATCH: scratch,
    // helm and kubectl are started a thousand times, and end before memory matters.
    GOGC: "400",
  });
  delete process.env.KUBERNETES_SERVICE_HOST;
  // No test leaves this machine, and with it each of their many processes would parse a bundle of certificates first.
  delete process.env.NODE_EXTRA_CA_CERTS;
}
