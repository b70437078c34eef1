import { diffOutputs } from "../manifests/outputs";
import { DiagnosticError } from "../model/errors";
import { NO_PROPERTIES } from "../model/nodes";
import type { DiffResult } from "../model/revision-summary";
import { shownChanges } from "../pipeline/plan/stored-changes";
import type { Inventory } from "../state/inventory";
import type { RevisionRow } from "../state/inventory-format";
import { type Revision, readListedRevision, toRevisionSummary } from "../state/revisions";
import { type Invocation, command } from "./command";
import { readDeployed } from "./preparation";
import { diffRevisions } from "./revision-diff";

const NOTHING: Revision = { nodes: [], outputs: NO_PROPERTIES, installed: [], unrecorded: [] };

function refuse(cause: string, { facts }: Inventory): never {
  const good = facts.revisions.filter(({ ok }) => ok).map(({ number }) => number);
  throw new DiagnosticError(
    "no-revision",
    cause,
    good.length > 0 ? `These can be compared: ${good.join(", ")}.` : "No run has succeeded yet.",
  );
}

function goodRow(number: number | undefined, inventory: Inventory): RevisionRow {
  const { revisions } = inventory.facts;
  const row = revisions.findLast((one) => (number === undefined ? one.ok : one.number === number));
  if (row?.ok) return row;
  if (number === undefined) return refuse("The stack has no revision to show.", inventory);
  return refuse(
    `Revision ${number} ${row ? "did not succeed, so its objects are not on record" : "is not stored"}.`,
    inventory,
  );
}

/** The last good revision before this one. Returns undefined if there never was one. */
function predecessor({ number }: RevisionRow, inventory: Inventory): RevisionRow | undefined {
  const earlier = inventory.facts.revisions.filter((row) => row.number < number);
  const good = earlier.findLast(({ ok }) => ok);
  if (good || earlier.length === number - 1) return good;
  return refuse(`What came before revision ${number} is no longer stored. keepRevisions sets how many are.`, inventory);
}

/** Compares two revisions; or one, by default the latest, with the one before it. */
export async function diff(invocation: Invocation, first?: number, second?: number): Promise<DiffResult> {
  let found: Pick<DiffResult, "from" | "to" | "outputChanges"> = { outputChanges: [] };
  const result = await command(invocation, async (session, findings) => {
    const { report } = session;
    const inventory = await readDeployed(session);
    const to = goodRow(second ?? first, inventory);
    const from = second === undefined ? predecessor(to, inventory) : goodRow(first, inventory);
    const [before, after] = await Promise.all([
      from ? readListedRevision(session, inventory, from.number) : NOTHING,
      readListedRevision(session, inventory, to.number),
    ]);
    for (const { inputs } of [...before.nodes, ...after.nodes]) report.redactor.addSecrets(inputs);
    const masking = {
      showSecrets: report.showSecrets,
      secretsOf: (key: string) => inventory.entries.get(key)?.secrets ?? [],
    };
    findings.steps = report.showSteps(diffRevisions(before, after, masking));
    const outputChanges = shownChanges(diffOutputs(before.outputs, after.outputs, report), report);
    found = { ...(from && { from: toRevisionSummary(from) }), to: toRevisionSummary(to), outputChanges };
  });
  return { ...result, ...found };
}
