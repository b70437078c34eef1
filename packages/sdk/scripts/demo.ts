import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { connect } from "../../cluster/src";
import type * as Testing from "../src/testing";

const root = path.resolve(__dirname, "../../..");
const PROGRAM = "examples/guestbook/stack.ts";

async function keelson(kubeconfig: string, heading: string, ...args: string[]): Promise<void> {
  console.log(`\n\n# ${heading}\n$ keelson ${args.join(" ")} ${PROGRAM}\n`);
  const env = { ...process.env, KUBECONFIG: kubeconfig };
  const child = spawn(process.execPath, ["dist/bin.js", ...args, PROGRAM], {
    cwd: root,
    env,
    stdio: ["ignore", "inherit", "inherit"],
  });
  const [code] = (await once(child, "exit")) as [number | null];
  if (code !== 0) throw new Error(`keelson ${args[0]} ended with ${code}.`);
}

/** Sends what `kubectl edit` would, so that the demo needs no kubectl. */
async function scaleByHand(kubeconfig: string): Promise<void> {
  const cluster = await connect({ kubeconfig });
  const resource = (await cluster.discovery.find("apps/v1", "Deployment"))!;
  const { metadata } = (await cluster.list({ resource })).find(
    ({ spec }) => (spec as { replicas: number }).replicas === 3,
  )!;
  console.log(`\n\n# Someone scales Deployment ${metadata.namespace}/${metadata.name} to 7 by hand.`);
  await cluster.patch(
    { resource, namespace: metadata.namespace, name: metadata.name },
    { spec: { replicas: 7 } },
    { fieldManager: "kubectl-edit" },
  );
  cluster.close();
}

/**
 * Opens the web view, which shows the drift and a plan that repairs it. Ctrl-C reaches the child too, and the sandbox
 * is stopped after it.
 */
async function browse(kubeconfig: string): Promise<void> {
  process.on("SIGINT", () => {});
  await keelson(kubeconfig, "Look at it all in a browser.", "ui", "--config", "replicas=3");
}

async function demo(): Promise<void> {
  const { startSandbox } = (await import(path.join(root, "dist/testing.js"))) as typeof Testing;
  const sandbox = await startSandbox({ onProgress: console.log });
  const { kubeconfig } = sandbox;
  try {
    await keelson(kubeconfig, "See what would happen.", "preview");
    await keelson(kubeconfig, "Deploy, and wait until all is ready.", "up");
    await keelson(kubeconfig, "Change a setting.", "up", "--config", "replicas=3");
    await scaleByHand(kubeconfig);
    if (process.argv.includes("--ui")) return await browse(kubeconfig);
    await keelson(kubeconfig, "The next run shows the drift, and repairs it.", "up", "--config", "replicas=3");
    await keelson(kubeconfig, "Remove it all.", "destroy", "--yes");
  } finally {
    await sandbox.stop();
  }
}

demo().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
