import type { Sandbox } from "../../src";

export default async function tearDownCluster(): Promise<void> {
  await (globalThis as { testSandbox?: Sandbox }).testSandbox?.stop();
}
