import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The path of an administrator's kubeconfig for the test cluster. */
export function testKubeconfig(): string {
  const path = process.env.KEELSON_TEST_CLUSTER;
  if (!path) throw new Error("There is no test cluster. Name the test file *.cluster.test.ts or *.node.test.ts.");
  return path;
}

/** A new directory, which is removed when the run ends. */
export function scratchDirectory(): string {
  return mkdtempSync(join(process.env.KEELSON_TEST_SCRATCH ?? tmpdir(), "test-"));
}

/** Writes a changed copy of a connection's kubeconfig, and returns its path. */
export function editKubeconfig(
  connection: { kubeconfigText(): string },
  edit: (entries: { cluster: any; user: any; context: any }) => void,
): string {
  const config = JSON.parse(connection.kubeconfigText());
  const entries = {
    cluster: config.clusters[0].cluster,
    user: config.users[0].user,
    context: config.contexts[0].context,
  };
  edit(entries);
  config.users[0].user = entries.user;
  const path = join(scratchDirectory(), "kubeconfig");
  writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
  return path;
}
