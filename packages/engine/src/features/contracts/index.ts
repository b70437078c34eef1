import type { Graph } from "@keelson/core";
import { memo } from "../../model/collections";
import { type Contract, NO_CONTRACT } from "../../model/contract";
import type { Issue } from "../../model/errors";
import { HOME } from "../../model/identity";
import type { Plan } from "../../model/plan";
import type { Feature, RunContext } from "../../pipeline/feature";
import type { Planner } from "../../pipeline/plan/planner";
import { deniedError, readSource } from "../../roles/stack-reference/source";
import { declaredContract, listReads, listUses, mergeReads } from "./declared";
import { tellOtherClusters } from "./other-clusters";
import { findReaders, judgeReaders, listWithdrawn } from "./readers";

/** Refuses a program that reads an output which this user may not. */
async function checkDenied({ program, session }: Planner, graph: Graph): Promise<Issue[]> {
  const issues = listReads(program, graph, session.owner).map(async ({ node, source, names, all }) => {
    const found = await readSource(session.connections.get(node.connectionKey), source, session).catch(() => undefined);
    const denied = found?.denied.filter((name) => all || names.includes(name)) ?? [];
    return denied.length > 0 ? [{ ...deniedError(source, denied).issue, about: node }] : [];
  });
  return (await Promise.all(issues)).flat();
}

const readersByPlanner = new WeakMap<Planner, ReturnType<typeof findReaders>>();

/** The stacks that rely on what a stage's plan takes away. The cluster is asked once. */
export const readersOf = (plan: Plan, planner: Planner): ReturnType<typeof findReaders> =>
  memo(readersByPlanner, planner, () => findReaders(listWithdrawn(plan, planner), planner.session));

/** Records what a stack relies on others for, and refuses a plan that takes away what others rely on. */
export function contracts({ session, inventory, loaded, revision, command, isUndo }: RunContext): Feature {
  const stored = (): Contract => inventory.facts.contract ?? NO_CONTRACT;
  const wanted = async ({ program }: Planner): Promise<Contract> =>
    loaded
      ? declaredContract(program, loaded.graph, session)
      : { reads: revision?.reads ?? stored().reads, uses: listUses(program) };

  async function store(contract: Contract): Promise<void> {
    const { reads } = stored();
    const contexts = { ...inventory.facts.contexts };
    for (const { cluster } of contract.reads) {
      const connection = cluster === HOME ? undefined : session.connections.forCluster(cluster);
      if (connection) contexts[cluster] = connection.context;
    }
    await tellOtherClusters(reads, contract.reads, session, { contexts }, { signal: session.signal });
    inventory.setFacts({ contexts, contract: contract.reads.length + contract.uses.length > 0 ? contract : undefined });
  }

  return {
    async check(plan, { planner }) {
      const denied = loaded ? await checkDenied(planner, loaded.graph) : [];
      // Nothing may stop a failed run from being undone.
      if (isUndo) return denied;
      return [...denied, ...judgeReaders(await readersOf(plan, planner), listWithdrawn(plan, planner), session)];
    },
    // Until a whole run has succeeded, some objects may hold the old values and others the new.
    async beforeStage(_plan, planner) {
      if (command === "destroy") return;
      const [old, next] = [stored(), await wanted(planner)];
      await store({
        reads: mergeReads([...old.reads, ...next.reads]),
        uses: [...new Set([...old.uses, ...next.uses])].sort(),
      });
    },
    async afterRun({ plan, planner, succeeded }) {
      if (succeeded && !plan.targeted && command !== "destroy") await store(await wanted(planner));
    },
    beforeErase: (request) => tellOtherClusters(stored().reads, [], session, inventory.facts, request),
  };
}
