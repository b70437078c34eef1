import { sameData } from "@keelson/core";
import { programCheckout } from "@keelson/program";
import { isSameWhenStored } from "../../model/entry";
import { type Issue, option } from "../../model/errors";
import { hasChanges } from "../../model/plan";
import { type ProvenVersion, type RunningVersion, promotedConfig } from "../../model/versions";
import type { Feature, RunContext } from "../../pipeline/feature";
import { recordConfig } from "./config";

/** How many successful versions a stack remembers. */
const KEPT = 200;

/** The list of versions that have succeeded, with this one last. A checkout with changes proves nothing. */
export function withProven(
  proven: readonly ProvenVersion[],
  running: RunningVersion,
  revision: number,
): ProvenVersion[] {
  const { commit, dirty } = running;
  if (commit === undefined || dirty !== false) return [...proven];
  const config = promotedConfig(running);
  const isSame = (other: ProvenVersion): boolean => other.commit === commit && sameData(other.config, config);
  return [...proven.filter((other) => !isSame(other)), proven.find(isSame) ?? { commit, config, revision }].slice(
    -KEPT,
  );
}

/** Records the commit and the config of each `up`, and refuses a version that the stacks before this one have not run. */
export function promotion({ session, inventory, loaded, revision, command }: RunContext): Feature {
  const { promotion: settings, report } = session;
  const before = inventory.facts.running;
  const promote = [...((loaded ? settings?.keys : before?.promote) ?? [])];
  const recorded = (): RunningVersion["config"] =>
    loaded ? recordConfig(loaded.graph, promote, inventory.digest, report.redactor) : (revision?.row.config ?? {});
  // Git answers while the plan is being made.
  const checkout = loaded && command === "up" ? programCheckout(loaded) : undefined;
  checkout?.catch(() => {});

  async function version(ok: boolean): Promise<RunningVersion | undefined> {
    const source = (await checkout) ?? revision?.row;
    if (!source) return before && { ...before, ok: false };
    const { commit, dirty, repository, directory } = source;
    return { commit, dirty, repository, directory, config: recorded(), promote, ok };
  }

  return {
    async check(): Promise<Issue[]> {
      if (!loaded || !settings?.after.length) return [];
      const { whyGated } = await import("./gate");
      const message = await whyGated(settings, loaded, { running: before, recorded: recorded() }, session);
      if (message === undefined) return [];
      if (settings.skipReason !== undefined)
        return [{ severity: "warning", code: "gate", message: `The gate is overridden. ${message}` }];
      if (command === "preview")
        return [{ severity: "warning", code: "gate", message: `up would be refused: ${message}` }];
      const hint = `\nDeploy it there first, or give a reason with ${option("skipGate")}.`;
      return [{ severity: "error", code: "gate", message, hint }];
    },
    async beforeStage(plan) {
      // A run that changes nothing, with the same commit and config, must not have to write.
      const running = await version(true);
      const isSame = !hasChanges(plan) && isSameWhenStored(running, inventory.facts.running);
      if (!isSame) inventory.setFacts({ running: running && { ...running, ok: false } });
    },
    async afterRun({ plan, succeeded }) {
      const running = await version(succeeded && !plan.targeted && command === "up");
      inventory.setFacts({ running });
      if (!running?.ok) return;
      const { proven = [], revisions } = inventory.facts;
      // What a rollback has taken back no longer counts as a success.
      const standing = revision ? proven.filter((one) => one.revision <= revision.row.number) : proven;
      const all = withProven(standing, running, revision?.row.number ?? revisions.at(-1)?.number ?? 0);
      inventory.setFacts({ proven: all.length > 0 ? all : undefined });
    },
  };
}
