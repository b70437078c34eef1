import { getField } from "@keelson/core";
import { type LoadedProgram, isOlderThan, programCheckout, programFolder } from "@keelson/program";
import { type Digest, keyedDigest } from "../../model/digest";
import { listSome } from "../../model/identity";
import { Owner } from "../../model/owner";
import type { RecordedConfig, RecordedValue, RunningVersion } from "../../model/versions";
import { findSummary } from "../../roles/stack-reference/source";
import { ClusterConnection } from "../../session/connection";
import type { Promotion, Session } from "../../session/session";
import { Inventory } from "../../state/inventory";
import { configTexts } from "./config";

/** The version that a run is about to deploy. */
interface Candidate {
  commit: string;
  keys: readonly string[];
  texts: ReadonlyMap<string, string>;
  /** The same values, as they may be shown. */
  recorded: RecordedConfig;
}

const short = (commit: string): string => commit.slice(0, 7);

function describeValues(config: RecordedConfig, keys: readonly string[]): string {
  const shown = (value: unknown): string => (typeof value === "string" ? `=${value}` : value ? "=[secret]" : " unset");
  return keys.map((key) => key + shown(getField(config, key))).join(", ");
}

/** Says why an earlier stack doesn't vouch for a version. Resolves to undefined if it does. */
async function whyUnproven(
  { stack, context, stateNamespace }: Promotion["after"][number],
  { commit, keys, texts, recorded }: Candidate,
  session: Session,
): Promise<string | undefined> {
  const { connections, owner, signal } = session;
  const cluster = await connections.connect({ context });
  const earlier = new Owner(stateNamespace ?? cluster.target.namespace ?? "default", owner.name, stack);
  const connection = new ClusterConnection(stack, stack, cluster, earlier.stateNamespace, signal);
  const found = await findSummary(connection, earlier, session);
  if (!found)
    return `${stack} has not been deployed, in the state namespace ${earlier.stateNamespace} of context "${cluster.target.context}"`;
  const runs = found.summary.proven.filter((version) => version.commit === commit);
  if (runs.length === 0) return `${stack} has not run the commit ${short(commit)} successfully`;

  // A secret value is on record under a key that only that stack's inventory holds.
  const hasSecrets = runs.some(({ config }) => Object.values(config).some((value) => typeof value !== "string"));
  const inventory = hasSecrets ? await Inventory.read(connection, earlier, () => ({}), { signal }) : undefined;
  const digest: Digest | undefined = inventory && keyedDigest(inventory.facts.digestKey);
  const matches = (value: RecordedValue | undefined, text: string | undefined): boolean =>
    typeof value === "object" ? text !== undefined && value.digest === digest?.(text) : value === text;
  const differing = runs.map(({ config }) =>
    keys.filter((key) => !matches(getField(config, key) as RecordedValue | undefined, texts.get(key))),
  );
  if (differing.some(({ length }) => length === 0)) return undefined;
  const last = differing.at(-1)!;
  const [wanted, tried] = [describeValues(recorded, last), describeValues(runs.at(-1)!.config, last)];
  return `${stack} has not run the commit ${short(commit)} with ${wanted}, but with ${tried === wanted ? "another value" : tried}`;
}

async function whyOlder(
  commit: string,
  running: RunningVersion | undefined,
  folder: string,
): Promise<string | undefined> {
  if (running?.commit === undefined || running.commit === commit) return undefined;
  const isOlder = await isOlderThan(folder, running.commit);
  if (isOlder === false) return undefined;
  return isOlder
    ? `the commit ${short(commit)} is older than ${short(running.commit)}, which this stack runs (to go back, use rollback)`
    : `this checkout lacks the commit ${short(running.commit)}, which this stack runs, so it may be older (fetch the whole history)`;
}

/** Says why a stack may not run a program's checkout and config. Resolves to undefined if it may. */
export async function whyGated(
  { keys, after }: Promotion,
  loaded: LoadedProgram,
  versions: { running: RunningVersion | undefined; recorded: RecordedConfig },
  session: Session,
): Promise<string | undefined> {
  const { commit, dirty } = await programCheckout(loaded);
  const { report, signal, owner } = session;
  const candidate = commit && { commit, keys, texts: configTexts(loaded.graph), recorded: versions.recorded };
  const causes: (string | undefined)[] = !candidate
    ? ["the program is not in a Git checkout, so its commit is not known"]
    : dirty !== false
      ? ["the checkout has changes or untracked files, so it is no commit that has been tried"]
      : await Promise.all([
          ...after.map((earlier) =>
            whyUnproven(earlier, candidate, session).catch((error: unknown) => {
              signal.throwIfAborted();
              return `${earlier.stack} can't be asked what it has run: ${report.explain(error)}`;
            }),
          ),
          whyOlder(candidate.commit, versions.running, programFolder(loaded)),
        ]);
  const found = causes.filter((cause) => cause !== undefined);
  if (found.length === 0) return undefined;
  return `${owner.stack} comes after ${after.map(({ stack }) => stack).join(", ")}, but:${listSome(found)}`;
}
