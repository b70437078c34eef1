import { resolve } from "node:path";
import { type Sandbox, startSandbox } from "../../packages/sandbox/src";

/** Runs once, and only if a test that needs a cluster was selected. */
export default async function setUpCluster(): Promise<void> {
  const { KEELSON_TEST_KUBECONFIG: given, KEELSON_TEST_KUBE_VERSION: version } = process.env;
  const onProgress = (text: string) => void process.stderr.write(`${text}\n`);
  const sandbox = given ? undefined : await startSandbox({ version: version || undefined, onProgress });
  (globalThis as { testSandbox?: Sandbox }).testSandbox = sandbox;
  process.env.KEELSON_TEST_CLUSTER = sandbox?.kubeconfig ?? resolve(given!);
}
