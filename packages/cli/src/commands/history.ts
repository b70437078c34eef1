import { KeelsonError } from "@keelson/core";
import type { Command } from "commander";
import { SCRIPT } from "../launch/arguments";
import type { Terminal } from "../terminal";
import { withSchema } from "./catalogue/load";
import { renderHistory } from "./catalogue/render-history";

const REVISIONS = "For a stack's deployments, as in `helm history`, run `keelson revisions`.";

/** Adds `keelson history`. */
export function registerHistory(program: Command, terminal: Terminal): void {
  program
    .command("history")
    .description("show how a kind changed between Kubernetes versions; for a stack's history, see revisions")
    .argument("[kind]", "such as deploy or apps/v1/Deployment, or a field: pod.spec.containers")
    .option("--from <release>", "the oldest release to show, such as 1.28")
    .option("--to <release>", "the newest release to show")
    .option("--json", "print one JSON document")
    .addHelpText("after", "\nExample:\n  keelson history PodTemplate --from 1.28 --to 1.32")
    .action(async (kind: string | undefined, flags: { from?: string; to?: string; json?: boolean }) => {
      if (kind === undefined || SCRIPT.test(kind))
        throw new KeelsonError(
          `history shows how a kind changed between Kubernetes versions, as in \`keelson history Deployment\`. ${REVISIONS}`,
        );
      const found = await withSchema(({ history }) => history(kind, flags)).catch((error: Error) => {
        // Helm users give the name of a release.
        throw error.message.startsWith("There is no kind") ? new KeelsonError(`${error.message}\n${REVISIONS}`) : error;
      });
      terminal.out(flags.json ? JSON.stringify(found, undefined, 2) : renderHistory(found, terminal));
    });
}
