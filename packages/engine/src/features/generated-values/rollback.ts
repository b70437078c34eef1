import type { KubeObject } from "@keelson/cluster";
import {
  type Fields,
  type Generator,
  type Graph,
  getField,
  groupKind as toGroupKind,
  mapLeaves,
  replaceSecrets,
  sameData,
} from "@keelson/core";
import { withValue } from "../../manifests/edits";
import { holds } from "../../manifests/field-sets";
import { SECRET } from "../../model/identity";
import type { Properties, ResolvedNode } from "../../model/nodes";
import { Urns } from "../../pipeline/resolve/urns";
import { objectEntry } from "../../roles/object/entry";
import type { Session } from "../../session/session";
import type { Inventory } from "../../state/inventory";
import type { Revision, StoredNode } from "../../state/revisions";
import { ROTATION_ANNOTATION, currentValues, generatedFields, generatedValues } from "./secret-values";

/** A shorter value may stand in a text by chance, so it is replaced only where it is the whole text. */
const UNMISTAKABLE = 8;

const decode = (text: unknown): string => Buffer.from(String(text), "base64").toString();
const encode = (text: string): string => Buffer.from(text).toString("base64");

/** The text with each earlier value replaced by today's, also within base64. */
function updated(text: string, changes: ReadonlyMap<string, string>, encodings = 2): string {
  let result = changes.get(text) ?? text;
  for (const [earlier, now] of result === text ? changes : []) {
    if (earlier.length < UNMISTAKABLE) continue;
    result = result
      .replaceAll(earlier, () => now)
      .replaceAll(encodeURIComponent(earlier), () => encodeURIComponent(now));
  }
  if (result !== text || encodings === 0) return result;
  return text.replace(/[A-Za-z0-9+/]{4,}={0,2}/g, (run) =>
    encode(decode(run)) === run ? encode(updated(decode(run), changes, encodings - 1)) : run,
  );
}

function withUpdatedSecrets({ value, secrets }: Properties, changes: ReadonlyMap<string, string>): Properties {
  const update = (leaf: unknown): unknown => (typeof leaf === "string" ? updated(leaf, changes) : leaf);
  return { value: replaceSecrets(value, secrets, (part) => mapLeaves(part, update)) as Fields, secrets };
}

/** The keys that someone has set by hand. A revision of format 1 doesn't say which keys are generated. */
function keysSetByOthers(live: KubeObject, stored: unknown): string[] {
  const others = (live.metadata.managedFields ?? []).filter(({ manager }) => !manager.startsWith("keelson/"));
  return Object.keys(stored ?? {}).filter(
    (key) =>
      getField(live.data, key) !== getField(stored, key) &&
      others.some(({ fieldsV1 }) => holds(fieldsV1, live, ["data", key]) === "itself"),
  );
}

function generatorsByUrn(graph: Graph, { owner }: Session): Map<string, Record<string, Generator>> {
  const urns = new Urns(owner.name, owner.stack);
  return new Map(
    graph.declarations.flatMap((one) => (one.body.role === "object" ? [[urns.of(one), one.body.generated ?? {}]] : [])),
  );
}

/**
 * A revision with the generated values of today, in their Secrets and wherever else it holds them. A password that has
 * been changed since must not come back.
 */
export async function withLiveGenerated(
  revision: Revision,
  session: Session,
  inventory: Inventory,
  graph: Graph | undefined,
): Promise<Revision> {
  const { report, connections } = session;
  const declared = graph && generatorsByUrn(graph, session);
  const changes = new Map<string, string>();
  const changedKeys = new Set<string>();

  const refresh = async (node: StoredNode): Promise<StoredNode> => {
    const { body, identity, inputs, key, urn } = node;
    if (body.role !== "object" || toGroupKind(identity) !== SECRET) return node;
    const entry = objectEntry(inventory.entries.get(key));
    const sources = [declared?.get(urn), entry?.generated, body.generated];
    const known = sources.some(Boolean);
    const generators = Object.assign({}, ...sources) as Record<string, Generator>;
    if (known && Object.keys(generators).length === 0) return node;

    const live = await connections.forCluster(identity.cluster)?.read(identity);
    const current = currentValues(live, entry);
    if (!current) return node;
    // A key that has been deleted gets the revision's value.
    const recorded = generatedValues(generators, { ...(inputs.value.data as Fields), ...current });
    const values = { ...recorded, kept: generatedValues(generators, current).kept };
    for (const name of known || !live ? [] : keysSetByOthers(live, inputs.value.data)) {
      values.data = withValue(values.data, [name], getField(current, name));
      report.warn(
        "generated-value",
        { ...identity, urn },
        `${name} was set by hand, and may be a generated value, so it stays as it is.`,
      );
    }
    for (const [name, now] of Object.entries(values.data)) {
      const earlier = getField(inputs.value.data, name);
      if (earlier === undefined || earlier === now) continue;
      changes.set(decode(earlier), decode(now));
      changedKeys.add(key);
    }
    const rotations = live?.metadata.annotations?.[ROTATION_ANNOTATION] ?? entry?.rotations;
    const manifest = withValue(inputs.value, ["metadata", "annotations", ROTATION_ANNOTATION], rotations);
    return {
      ...node,
      body: known ? { ...body, generated: generators } : body,
      inputs: { ...inputs, value: { ...manifest, data: { ...(manifest.data as Fields), ...values.data } } },
      ...(known && generatedFields({ ...values, rotations })),
    };
  };
  const nodes = await Promise.all(revision.nodes.map(refresh));
  if (changes.size === 0) return { ...revision, nodes };

  report.redactor.add([...changes]);
  const updateReader = (node: StoredNode): StoredNode & Pick<ResolvedNode, "readsChangedValue"> => {
    if (changedKeys.has(node.key)) return node;
    const inputs = withUpdatedSecrets(node.inputs, changes);
    const reads = node.needs.some(([key]) => changedKeys.has(key)) && inputs.secrets.length > 0;
    return { ...node, inputs, readsChangedValue: reads && sameData(inputs.value, node.inputs.value) };
  };
  return { ...revision, nodes: nodes.map(updateReader), outputs: withUpdatedSecrets(revision.outputs, changes) };
}
