import { type Graph, getField } from "@keelson/core";
import { findReferences } from "@keelson/schema";
import { groupBy } from "../../model/collections";
import type { Contract, OutputRead } from "../../model/contract";
import { identityKey, isInEveryNamespace } from "../../model/identity";
import { type ResolvedNode, isObjectNode, ownsObject } from "../../model/nodes";
import type { Owner } from "../../model/owner";
import type { Program } from "../../pipeline/resolve/program";
import { readSource, sourceNamedBy } from "../../roles/stack-reference/source";
import type { Session } from "../../session/session";

/** A StackReference of a program, with the outputs that have been read through it. */
export interface DeclaredRead {
  node: ResolvedNode;
  source: Owner;
  names: string[];
  all: boolean;
}

export function listReads(
  program: Program,
  graph: Graph,
  reader: Pick<Owner, "stateNamespace" | "stack">,
): DeclaredRead[] {
  return program.nodes.flatMap((node) => {
    if (node.status !== "resolved" || node.body.role !== "stack-reference") return [];
    const source = sourceNamedBy(node.inputs.value, reader);
    const read = graph.readOutputs.get(graph.declarations[node.id]!) ?? new Set<string>();
    return source ? [{ node, source, names: [...read].filter((name) => name !== "*"), all: read.has("*") }] : [];
  });
}

/** The keys of the objects that a program reads or patches, and doesn't declare. */
export function listBorrowed({ nodes, declared }: Program): string[] {
  return nodes
    .filter(isObjectNode)
    .filter(({ body, identity }) => (body.role === "read" || body.role === "patch") && !declared.object(identity))
    .map(({ identity }) => identityKey(identity));
}

/** The keys of the objects that a program's own objects name, or that it reads or patches, and that it doesn't declare. */
export function listUses(program: Program): string[] {
  const uses = new Set(listBorrowed(program));
  for (const node of program.nodes) {
    if (!isObjectNode(node) || !ownsObject(node)) continue;
    const { identity, inputs } = node;
    for (const reference of findReferences(identity, inputs.value)) {
      const { groupKind, name, namespace = identity.namespace ?? "", path, holder } = reference;
      // A binding does no harm without its subject.
      const isDispensable = path[0] === "subjects" || getField(holder, "optional") === true;
      if (isDispensable || isInEveryNamespace({ kind: groupKind.slice(1), name })) continue;
      if (!program.declared.referenced(reference, identity))
        uses.add(`${identity.cluster}/${groupKind}/${namespace}/${name}`);
    }
  }
  return [...uses].sort();
}

/** Joins the reads of each source. Of two digests of one output, the first counts. */
export function mergeReads(reads: readonly OutputRead[]): OutputRead[] {
  const bySource = groupBy(reads, ({ cluster, source }) => `${cluster}/${source}`);
  return [...bySource.values()].map((same) => ({
    cluster: same[0]!.cluster,
    source: same[0]!.source,
    outputs: Object.fromEntries(same.toReversed().flatMap(({ outputs }) => Object.entries(outputs))),
    all: same.some(({ all }) => all) || undefined,
  }));
}

/** What a program relies on other stacks for. */
export async function declaredContract(program: Program, graph: Graph, session: Session): Promise<Contract> {
  const reads = listReads(program, graph, session.owner).map(
    async ({ node, source, names, all }): Promise<OutputRead> => {
      const connection = session.connections.get(node.connectionKey);
      // The StackReference itself reports a source that can't be read.
      const digests = (await readSource(connection, source, session).catch(() => undefined))?.digests ?? {};
      const read = [...new Set([...names, ...(all ? Object.keys(digests) : [])])].sort();
      const outputs = Object.fromEntries(
        read.map((name) => [name, (getField(digests, name) as string | undefined) ?? null]),
      );
      return { cluster: connection.id, source: source.id, outputs, all };
    },
  );
  return { reads: mergeReads(await Promise.all(reads)), uses: listUses(program) };
}
