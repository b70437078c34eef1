import type { SecretPath } from "@keelson/core";
import * as v from "valibot";
import type { OutputRead } from "../model/contract";
import { DiagnosticError } from "../model/errors";
import { type Identity, listSome } from "../model/identity";
import type { NodeBody, NodeOptions, Properties, Strength } from "../model/nodes";
import type { Owner } from "../model/owner";
import type { RevisionSummary } from "../model/revision-summary";
import { fieldsSchema, identitySchema, propertiesSchema, stringsSchema } from "../model/schemas";
import type { Session } from "../session/session";
import type { DocumentKind } from "./document-store";
import type { Inventory } from "./inventory";
import type { RevisionRow } from "./inventory-format";

/** A resource with its final, plain inputs: enough to plan it again without the program. */
export interface StoredNode {
  urn: string;
  key: string;
  body: NodeBody;
  identity: Identity;
  inputs: Properties;
  /** The resource's options. */
  policy: NodeOptions;
  component?: string[] | undefined;
  deletedWith?: string | undefined;
  secretOutputs?: readonly SecretPath[] | undefined;
  /** The resource's dependencies, by key. */
  needs: [string, Strength][];
  /** Where the program declared it. It is stored in the revision's `locations`. */
  location?: string | undefined;
}

const storedNodeSchema = v.object({
  urn: v.string(),
  key: v.string(),
  body: v.object({ role: v.string() }),
  identity: identitySchema,
  inputs: propertiesSchema,
  policy: v.object({ deletion: fieldsSchema }),
  needs: v.array(v.tuple([v.string(), v.string()])),
});

export interface Revision {
  nodes: StoredNode[];
  outputs: Properties;
  installed: string[];
  /** The keys of entries that the stack had, but whose inputs were not on record. A rollback leaves them as they are. */
  unrecorded: string[];
  /** The outputs of other stacks that it was made from. */
  reads?: OutputRead[] | undefined;
  /** Where each node was declared, or null. They are apart from the nodes, since one new line in a program would change all of those. */
  locations?: (string | null)[] | undefined;
}

export const REVISION: DocumentKind<Revision> = {
  role: "revision",
  chunked: { list: "nodes", leastBytes: 2 ** 15 },
  schema: v.object({
    nodes: v.array(v.custom<StoredNode>((node) => v.is(storedNodeSchema, node))),
    outputs: propertiesSchema,
    installed: stringsSchema,
    unrecorded: stringsSchema,
    locations: v.optional(v.array(v.nullable(v.string()))),
  }),
  remedy: "Choose another revision, or run up with the program.",
};

export const revisionName = (owner: Owner, number: number): string => `${owner.stateName}-r${number}`;

export const toRevisionSummary = ({
  digest: _digest,
  declared: _declared,
  secrets: _secrets,
  ...summary
}: RevisionRow): RevisionSummary => summary;

export function lastGood(inventory: Pick<Inventory, "facts">): RevisionRow | undefined {
  return inventory.facts.revisions.findLast(({ ok }) => ok);
}

export const locatedNodes = ({ nodes, locations }: Revision): StoredNode[] =>
  locations ? nodes.map((node, index) => ({ ...node, location: locations[index] ?? undefined })) : nodes;

/** A revision that has been read to be returned to. */
export type ChosenRevision = Revision & { row: RevisionRow };

/** A stored revision, without what the stack has forgotten or given away since. It leaves what has been moved in since alone. */
export async function readRevision(session: Session, inventory: Inventory, number: number): Promise<ChosenRevision> {
  const { revisions } = inventory.facts;
  const row = revisions.find((revision) => revision.number === number);
  if (!row?.ok) {
    const good = revisions.filter(({ ok }) => ok).map((revision) => `${revision.number} (${revision.time})`);
    throw new DiagnosticError(
      "no-revision",
      `Revision ${number} ${row ? "did not succeed, so it can't be returned to" : "is not stored"}. ` +
        (good.length > 0 ? `The stack can go back to:${listSome(good, good.length)}` : "There is none to go back to."),
    );
  }
  const revision = await readListedRevision(session, inventory, number);
  const forgotten = new Set(inventory.facts.forgotten);
  const later =
    inventory.facts.movedIn?.flatMap(({ keys, afterRevision }) => (number <= afterRevision ? keys : [])) ?? [];
  const nodes = locatedNodes(revision).filter(({ key }) => !forgotten.has(key));
  return { ...revision, row, nodes, unrecorded: [...revision.unrecorded, ...later] };
}

/** A revision that the inventory lists as good, as it was stored. */
export async function readListedRevision(
  session: Session,
  inventory: Pick<Inventory, "store">,
  number: number,
): Promise<Revision> {
  const found = await inventory.store.read(revisionName(session.owner, number), REVISION, { signal: session.signal });
  if (!found)
    throw new DiagnosticError(
      "no-revision",
      `The Secret ${revisionName(session.owner, number)}, which held revision ${number}, has been deleted.`,
      "A run may have dropped it just now, as too old. Choose another revision.",
    );
  return found.document;
}

const KEPT = 10;

type Row = Pick<RevisionRow, "ok"> & Partial<Pick<RevisionRow, "number" | "cause">>;

export const rollbackCause = (number: number): string => `rollback to ${number}`;

/** The revision that the latest run was returning to, if that run was a rollback and didn't succeed. */
function unfinishedRollback(rows: readonly Row[]): number | undefined {
  const last = rows.at(-1);
  const number = last && !last.ok ? /^rollback to (\d+)$/.exec(last.cause ?? "")?.[1] : undefined;
  return number === undefined ? undefined : Number(number);
}

/** Where a rollback without a number goes: on with one that is unfinished, else to the last good revision before the latest run. */
export function defaultRollbackTarget(rows: readonly Row[]): number | undefined {
  return unfinishedRollback(rows) ?? rows.slice(0, -1).findLast(({ ok }) => ok)?.number;
}

/** However many runs fail, the last good revision stays, and so does the one that a rollback has yet to reach. */
export function keptRevisions<T extends Row>(rows: readonly T[], count = KEPT): T[] {
  const [good, wanted] = [rows.findLast(({ ok }) => ok), unfinishedRollback(rows)];
  return rows.filter((row, index) => index >= rows.length - count || row === good || (row.ok && row.number === wanted));
}
