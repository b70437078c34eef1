import type { RequestOptions } from "@keelson/cluster";
import { sameData } from "@keelson/core";
import { withoutVersions } from "../../manifests/outputs";
import { propertiesAt } from "../../manifests/properties";
import { canonical } from "../../model/digest";
import { DiagnosticError } from "../../model/errors";
import { type Step, countRetained, summarizeSteps } from "../../model/events";
import { type Node, type NodeId, type Properties, isKeyedNode, keyedEdges } from "../../model/nodes";
import type { Owner } from "../../model/owner";
import type { Provenance } from "../../model/revision-summary";
import type { Inventory } from "../../state/inventory";
import type { RevisionRow } from "../../state/inventory-format";
import {
  REVISION,
  type Revision,
  type StoredNode,
  keptRevisions,
  lastGood,
  locatedNodes,
  revisionName,
} from "../../state/revisions";
import type { Roles } from "../role";

/** What can change without a step: which entries there are, and what happens when they are deleted. */
function contentFacts({ entries }: Inventory, roles: Roles, describe: (facts: unknown[]) => string): string[] {
  return [...entries.values()]
    .filter((entry) => !roles(entry).isBookkeeping)
    .map((entry) => describe([entry.key, entry.deletion, roles(entry).revision?.content?.(entry)]))
    .sort();
}

const contentDigest = (inventory: Inventory, roles: Roles): string =>
  inventory.digest(contentFacts(inventory, roles, canonical).join("\n"));

const declaredDigest = ({ entries, digest }: Inventory): string =>
  digest(
    [...entries.values()]
      .map(({ declared = "" }) => declared)
      .sort()
      .join(),
  );

/** Format 1 took a digest of each entry first. */
const hasFormat1Digest = (inventory: Inventory, roles: Roles, { digest }: RevisionRow): boolean =>
  digest !== undefined && digest === inventory.digest(contentFacts(inventory, roles, inventory.digest));

/** What a successful run has applied. */
export interface Applied {
  nodes: readonly Node[];
  /** By node: the plain inputs that do the same again. */
  records: ReadonlyMap<NodeId, Properties>;
  /** Whether the run left some resources as they were. Those then come from the revision before. */
  partial: boolean;
  /** Finds where a node is declared. */
  locate(node: Node): string | undefined;
}

function storedNodes({ nodes, records, locate }: Applied, roles: Roles): StoredNode[] {
  const edges = keyedEdges(nodes);
  return nodes.filter(isKeyedNode).flatMap((node): StoredNode[] => {
    const { id, urn, key, body, identity, options, component, deletedWith, secretOutputs } = node;
    const inputs = records.get(id);
    if (!inputs) return [];

    return [
      {
        urn,
        key,
        body: roles(node).revision?.body?.(node) ?? body,
        identity,
        inputs,
        policy: { ...options, adopt: undefined, imported: undefined },
        component,
        deletedWith,
        secretOutputs: secretOutputs?.length ? secretOutputs : undefined,
        needs: [...(edges.get(id) ?? [])],
        location: nodes.length <= MOST_LOCATED ? locate(node) : undefined,
      },
    ];
  });
}

/** Where a run that writes is put on record. */
export interface History {
  readonly hasBegun: boolean;
  /** Lists the run as one that has not succeeded. That is stored before each stage's first write. */
  begin(steps: readonly Step[]): Promise<unknown>;
  /** Lists the run as one that has succeeded. */
  complete(applied: Applied, steps: readonly Step[], options: RequestOptions): Promise<void>;
  /** Called last, whatever came of the run. */
  end(): void;
}

/** What a revision's row says of its run. */
export interface RevisionRun {
  /** What the list of revisions calls the run. */
  cause: string;
  /** Finds who makes the run, and from what. It is called only if there is a revision to record. */
  provenance(): Promise<Provenance>;
  milliseconds(): number;
}

/** Finding where a resource is declared takes time, so a revision of more resources than this goes without. */
const MOST_LOCATED = 2_000;

/** Writes one run's row in the list of revisions, and then the revision itself. */
export class RevisionWriter implements History {
  private row: RevisionRow | undefined;
  /** The stack's outputs before the run. */
  private readonly outputs: Properties;

  constructor(
    private readonly inventory: Inventory,
    private readonly owner: Owner,
    private readonly roles: Roles,
    private readonly run: RevisionRun,
  ) {
    this.outputs = inventory.facts.outputs;
  }

  get hasBegun(): boolean {
    return this.row !== undefined;
  }

  /**
   * Lists the run as one that has not succeeded. That is stored before each stage's first write, so that after a crash
   * `rollback` knows that the cluster has left the last good revision.
   */
  async begin(steps: readonly Step[]): Promise<RevisionRow> {
    const { cause, provenance } = this.run;
    const number = (this.inventory.facts.revisions.at(-1)?.number ?? 0) + 1;
    return this.list({
      ...(this.row ?? { number, time: new Date().toISOString(), ok: false, cause, ...(await provenance()) }),
      summary: summarizeSteps(steps),
      ...(countRetained(steps) > 0 && { retained: countRetained(steps) }),
    });
  }

  /**
   * Stores the revision of a run that has succeeded, and lists it as good. A run without a step to take gets one only if
   * it finished the work of one that failed, or changed what no step shows.
   */
  async complete(applied: Applied, steps: readonly Step[], options: RequestOptions): Promise<void> {
    const { inventory, roles } = this;
    const digest = contentDigest(inventory, roles);
    const last = inventory.facts.revisions.at(-1);
    const isRecorded = (): boolean =>
      last ? last.digest === digest || hasFormat1Digest(inventory, roles, last) : inventory.entries.size === 0;
    const [before, after] = [this.outputs, inventory.facts.outputs];
    const changedOutputs = Object.keys({ ...before.value, ...after.value }).filter(
      (name) =>
        !sameData(...([before, after].map((one) => withoutVersions(propertiesAt(one, [name]))) as [unknown, unknown])),
    ).length;
    // A program that has caught up with a hot fix changes no object, but the last revision would take that fix back.
    const declared = declaredDigest(inventory);
    if (!this.row && changedOutputs === 0 && isRecorded() && (last?.declared ?? declared) === declared) return;
    const revision = await this.compose(applied, options);
    const row = await this.begin(steps);
    const name = revisionName(this.owner, row.number);
    const { parts } = await inventory.store.overwrite(name, REVISION, revision, options);
    const documents = revision.nodes.flatMap((node) => roles(node).revision?.documents?.(node) ?? []);
    this.list({
      ...row,
      changedOutputs: changedOutputs || undefined,
      ok: true,
      time: new Date().toISOString(),
      digest,
      declared,
      secrets: [name, ...parts, ...documents],
    });
  }

  /** Notes how long the run has taken, whatever came of it. */
  end(): void {
    if (this.row) this.list({ ...this.row, milliseconds: this.run.milliseconds() });
  }

  private list(row: RevisionRow): RevisionRow {
    const { revisions, keepRevisions } = this.inventory.facts;
    // Good revisions go oldest first, so a Secret need only be listed by the last one that uses it.
    const taken = new Set(row.secrets);
    const others = revisions
      .filter(({ number }) => number !== row.number)
      .map((other) =>
        taken.size > 0 && other.secrets
          ? { ...other, secrets: other.secrets.filter((name) => !taken.has(name)) }
          : other,
      );
    this.inventory.setFacts({ revisions: keptRevisions([...others, row], keepRevisions) });
    return (this.row = row);
  }

  private async compose(applied: Applied, options: RequestOptions): Promise<Revision> {
    const { entries, facts } = this.inventory;
    const nodes = storedNodes(applied, this.roles);
    const recorded = new Set(nodes.map(({ key }) => key));
    const unrecorded = new Set([...entries.keys()].filter((key) => !recorded.has(key)));
    // In a whole run of the program, what has no record never had one.
    for (const node of applied.partial && unrecorded.size > 0 ? await this.earlierNodes(options) : []) {
      if (unrecorded.delete(node.key)) nodes.push(node);
    }
    const { outputs, installed, contract } = facts;
    const locations = nodes.some(({ location }) => location)
      ? nodes.map(({ location }) => location ?? null)
      : undefined;
    for (const node of nodes) node.location = undefined;
    return { nodes, outputs, installed, unrecorded: [...unrecorded], reads: contract?.reads, locations };
  }

  /** The resources of the last good revision. One that can't be read must not stand in the way of new ones. */
  private async earlierNodes(options: RequestOptions): Promise<StoredNode[]> {
    const good = lastGood(this.inventory);
    try {
      const found = good && (await this.inventory.store.read(revisionName(this.owner, good.number), REVISION, options));
      return found ? locatedNodes(found.document) : [];
    } catch (error) {
      if (error instanceof DiagnosticError) return [];
      throw error;
    }
  }
}
