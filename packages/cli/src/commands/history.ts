import type { Command } from "commander";
import type { Terminal } from "../terminal";
import { withSchema } from "./catalogue/load";
import { renderHistory } from "./catalogue/render-history";

/** Adds `keelson history`. */
export function registerHistory(program: Command, terminal: Terminal): void {
  program
    .command("history")
    .description("show how a kind changed from release to release")
    .argument("<kind>", "such as deploy or apps/v1/Deployment, or a field: pod.spec.containers")
    .option("--from <release>", "the oldest release to show, such as 1.28")
    .option("--to <release>", "the newest release to show")
    .option("--json", "print one JSON document")
    .addHelpText("after", "\nExample:\n  keelson history PodTemplate --from 1.28 --to 1.32")
    .action(async (kind: string, flags: { from?: string; to?: string; json?: boolean }) => {
      const found = await withSchema(({ history }) => history(kind, flags));
      terminal.out(flags.json ? JSON.stringify(found, undefined, 2) : renderHistory(found, terminal));
    });
}
