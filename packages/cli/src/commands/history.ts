import { KeelsonError } from "@keelson/core";
import { SCRIPT } from "../launch/arguments";
import type { Terminal } from "../terminal";
import { withSchema } from "./catalogue/load";
import { renderHistory } from "./catalogue/render-history";

const REVISIONS = "For a stack's deployments, as in `helm history`, run `keelson revisions`.";

export async function history(
  kind: string | undefined,
  flags: { from?: string; to?: string; json?: boolean },
  terminal: Terminal,
): Promise<void> {
  if (kind === undefined || SCRIPT.test(kind))
    throw new KeelsonError(
      `history shows how a kind changed between Kubernetes versions, as in \`keelson history Deployment\`. ${REVISIONS}`,
    );
  const found = await withSchema((schema) => schema.history(kind, flags)).catch((error: Error) => {
    // Helm users give the name of a release.
    throw error.message.startsWith("There is no kind") ? new KeelsonError(`${error.message}\n${REVISIONS}`) : error;
  });
  terminal.out(flags.json ? JSON.stringify(found, undefined, 2) : renderHistory(found, terminal));
}
