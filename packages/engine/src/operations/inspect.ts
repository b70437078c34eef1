import type { Result, Step } from "../events";
import { titleOf } from "../identity";
import { shownOutputs } from "../plan/outputs";
import { Planner } from "../plan/planner";
import { stepOf } from "../plan/steps";
import type { Node } from "../resolve/node";
import { unless } from "../run/answers";
import { Owner } from "../run/owner";
import { Refusal } from "../run/report";
import type { Session } from "../run/session";
import type { Entry } from "../state/entry";
import { Inventory } from "../state/inventory";
import type { RevisionSummary } from "../state/revision-summary";
import { lastGood, programOf, readRevision } from "../state/revisions";
import { type Invocation, command } from "./command";
import { findStacks, prepareProgram, readInventory, warnOfNamesakes } from "./preparation";

async function deployed(session: Session): Promise<Inventory> {
  const inventory = await readInventory(session);
  if (inventory.existed) return inventory;
  await warnOfNamesakes(session, inventory);
  const { name, stack, stateNamespace } = session.owner;
  throw new Refusal(
    `The stack ${name}/${stack} has no state in the namespace ${stateNamespace}. Deploy it with up, or look for it with \`keelson stacks\`.`,
  );
}

/** The outputs that the last `up` stored. */
export function outputs(invocation: Invocation): Promise<Result> {
  return command(invocation, async (session, findings) => {
    findings.outputs = shownOutputs((await deployed(session)).facts.outputs, session.report);
  });
}

/** The stored revisions, oldest first. */
export async function revisions(invocation: Invocation): Promise<Result & { revisions: RevisionSummary[] }> {
  let found: RevisionSummary[] = [];
  const result = await command(invocation, async (session) => {
    found = (await deployed(session)).facts.revisions.map(({ number, time, ok, cause, summary }) => ({
      number,
      time,
      ok,
      cause,
      summary,
    }));
  });
  return { ...result, revisions: found };
}

async function stateOfEntry(planner: Planner, entry: Entry, node: Node | undefined): Promise<Step[]> {
  const planned = node && (await planner.planOf(node).catch(() => undefined));
  if (planned?.health && planned.steps[0]) return [{ ...planned.steps[0], health: await planned.health() }];
  const site = planner.session.sites.get(entry.cluster);
  if (entry.tag !== "object") return [];
  if (!site)
    return [
      stepOf("same", entry, {
        verified: false,
        health: { state: "missing", message: "No provider leads to its cluster." },
      }),
    ];
  const live = await planner.survey.read(site, entry, entry);
  const absent = entry.completed
    ? ({ state: "ready", message: "completed" } as const)
    : ({ state: "missing", message: "It is not in the cluster." } as const);
  const health = live ? await planner.survey.healthOf(site, live, node?.policy ?? {}) : absent;
  return [stepOf("same", entry, { health, verified: false, note: node ? undefined : "no longer declared" })];
}

/** Each deployed object's health and drift. Drift is measured against the program or, without one, the last good revision. */
export function status(invocation: Invocation): Promise<Result> {
  return command(invocation, async (session, findings, finished) => {
    const inventory = await deployed(session);
    const number = lastGood(inventory)?.number;
    const program = finished
      ? await prepareProgram(session, inventory, finished)
      : programOf(number ? await readRevision(session, inventory, number) : undefined, session);
    const planner = new Planner(session, inventory, program, { command: "preview" });
    const nodes = new Map(program.nodes.map((node) => [node.key, node]));
    const entries = [...inventory.entries.values()].filter(
      (entry) => planner.isSelected(entry) || planner.isSelected(nodes.get(entry.key) ?? entry),
    );
    findings.steps = (
      await Promise.all(entries.map((entry) => stateOfEntry(planner, entry, nodes.get(entry.key))))
    ).flat();
    findings.outputs = shownOutputs(inventory.facts.outputs, session.report);
    for (const step of findings.steps) {
      if (step.health?.state !== "ready")
        session.report.say("error", `${titleOf(step)} is not healthy: ${step.health?.message}`);
    }
  });
}

/** One stack of a cluster. */
export interface StackSummary {
  name: string;
  stack: string;
  stateNamespace: string;
  /** Undefined, like the two after it, if its inventory can't be read. */
  objects?: number;
  revision?: number;
  updated?: string;
}

/** The stacks whose state is in a cluster. A user who may not list Secrets everywhere sees those of the state namespace. */
export async function stacks({
  settings,
  options,
}: {
  settings: Omit<Invocation["settings"], "name">;
  options: Invocation["options"];
}): Promise<Pick<Result, "ok" | "warnings" | "errors"> & { stacks: StackSummary[] }> {
  let found: StackSummary[] = [];
  const { ok, warnings, errors } = await command(
    { settings: { ...settings, name: "keelson" }, options },
    async (session) => {
      const { sites, signal, report, owner } = session;
      const everywhere =
        settings.stateNamespace === undefined ? await findStacks(session).catch(unless(403)) : undefined;
      if (!everywhere && settings.stateNamespace === undefined)
        report.warn(`This user may not look in all namespaces, so only ${owner.stateNamespace} is shown.`);
      const summaries = (everywhere ?? (await findStacks(session, owner.stateNamespace)))
        .sort()
        .map(async (id): Promise<StackSummary> => {
          const [stateNamespace = "", name = "", stack = ""] = id.split("/");
          try {
            const { entries, facts } = await Inventory.read(sites.home, new Owner(stateNamespace, name, stack), {
              signal,
            });
            return {
              name,
              stack,
              stateNamespace,
              objects: [...entries.values()].filter(({ tag }) => tag === "object").length,
              revision: facts.revisions.at(-1)?.number,
              updated: facts.updated,
            };
          } catch (error) {
            report.warn(report.explain(error));
            return { name, stack, stateNamespace };
          }
        });
      found = await Promise.all(summaries);
    },
  );
  return { ok, stacks: found, warnings, errors };
}
