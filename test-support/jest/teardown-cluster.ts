import type { Sandbox } from "../../packages/sandbox/src";

export default async function tearDownCluster(): Promise<void> {
  await (globalThis as { testSandbox?: Sandbox }).testSandbox?.stop();
}
