import type { Cluster, KubeObject, RequestOptions } from "@keelson/cluster";
import { type Fields, SECRET_MARK, anyMap, parseJson, secretsOfMember, stringifyJson } from "@keelson/core";
import { RECONCILE } from "@keelson/program";
import * as v from "valibot";
import { jsonSize } from "../manifests/size";
import { groupBy } from "../model/collections";
import { type Contract, NO_CONTRACT, contractSchema } from "../model/contract";
import { type Digest, keyedDigest } from "../model/digest";
import type { Entry } from "../model/entry";
import { DiagnosticError } from "../model/errors";
import { withoutVersions } from "../manifests/outputs";
import { type Properties, ownsObject } from "../model/nodes";
import type { Owner } from "../model/owner";
import { certificateSchema, fieldsSchema, holdSchema, stringsSchema, suspensionSchema } from "../model/schemas";
import { type ProvenVersion, type RunningVersion, promotedConfig } from "../model/versions";
import { KNOWN } from "../session/connection";
import { FORMAT, checkFormat } from "./document-store";
import { type EntryFormats, type InventoryFacts, listCertificates } from "./inventory-format";
import { STATE_LABEL, STATE_OF_LABEL, STATE_OWNER_ANNOTATION } from "./state-secrets";

// A stack's summary is the part of its state that is not secret, in a ConfigMap. It is derived from the inventory.

const KEY = "summary.json";
/** On the ConfigMap of a stack that relies on others. */
export const READER_LABEL = "keelson/reader";
/** On the ConfigMap of a stack that the controller looks after. The values are the mode and the shard. */
export const [RECONCILE_LABEL, SHARD_LABEL] = ["keelson/reconcile", "keelson/shard"];

/** These limits keep a summary far below the 1 MiB that a ConfigMap holds. */
const MOST = { names: 1_500, uses: 1_500, held: 1_500, certificates: 200, outputBytes: 200_000 };

const groupSchema = v.object({
  cluster: v.string(),
  apiVersion: v.string(),
  kind: v.string(),
  namespace: v.optional(v.string()),
  count: v.number(),
  /** Absent in a large stack, and if a name is made from a secret. */
  names: v.optional(stringsSchema),
});

/** What other stacks may read of a stack's outputs. */
const publicOutputsSchema = v.object({
  /** The outputs that have no secret part. */
  outputs: fieldsSchema,
  /** The names of the outputs that only the inventory holds. */
  withheld: stringsSchema,
  /** The digest of each output, by which a reader notices a change. */
  digests: anyMap<Record<string, string>>(),
});

const readerSchema = v.object({ format: v.number(), owner: v.string(), ...contractSchema.entries });

const summarySchema = v.object({
  ...readerSchema.entries,
  ...publicOutputsSchema.entries,
  updated: v.string(),
  revision: v.optional(v.number()),
  expires: v.optional(v.string()),
  objectCount: v.number(),
  objects: v.array(groupSchema),
  running: v.optional(anyMap<RunningVersion>()),
  proven: v.array(anyMap<ProvenVersion>()),
  renamedTo: v.optional(v.string()),
  suspended: v.optional(suspensionSchema),
  holds: v.optional(v.array(holdSchema)),
  reconcile: v.optional(RECONCILE),
  /** Absent before format 4. */
  certificates: v.optional(v.array(certificateSchema)),
});

export type ObjectGroup = v.InferOutput<typeof groupSchema>;
export type PublicOutputs = v.InferOutput<typeof publicOutputsSchema>;
export type StoredSummary = v.InferOutput<typeof summarySchema>;
/** A stack's contract, as the stacks that it relies on find it. */
export type StoredReader = v.InferOutput<typeof readerSchema>;

/** The digest of a value that anyone may read needs no key. */
const openDigest = keyedDigest("keelson");

export function publicOutputs(
  { value, secrets }: Properties,
  digest: Digest,
  isSecretText: (text: string) => boolean,
): PublicOutputs {
  const result = { outputs: [] as [string, unknown][], withheld: [] as string[], digests: [] as [string, string][] };
  let bytes = 0;
  for (const [name, output] of Object.entries(value)) {
    const isSecret = secretsOfMember(secrets, name, undefined).length > 0 || isSecretText(stringifyJson(output) ?? "");
    result.digests.push([name, (isSecret ? digest : openDigest)(withoutVersions(output))]);
    const size = isSecret ? Infinity : jsonSize(output);
    if (bytes + size > MOST.outputBytes) result.withheld.push(name);
    else {
      bytes += size;
      result.outputs.push([name, output]);
    }
  }
  return { ...result, outputs: Object.fromEntries(result.outputs), digests: Object.fromEntries(result.digests) };
}

function groupObjects(objects: readonly Entry[], isSecretText: (text: string) => boolean): ObjectGroup[] {
  const visible = objects.filter(({ namespace = "" }) => !isSecretText(namespace));
  const groups = groupBy(
    visible,
    ({ cluster, apiVersion, kind, namespace }) => `${cluster}/${apiVersion}/${kind}/${namespace}`,
  );
  return [...groups.values()].slice(0, MOST.names).map((entries) => {
    const { cluster, apiVersion, kind, namespace } = entries[0]!;
    const isNamed = objects.length <= MOST.names && !entries.some(({ name }) => isSecretText(name));
    const names = isNamed ? entries.map(({ name }) => name) : undefined;
    return { cluster, apiVersion, kind, namespace, count: entries.length, names };
  });
}

/** @param formats needed only to list the certificates */
export function summarize(
  owner: Owner,
  facts: InventoryFacts,
  stored: Iterable<Entry>,
  formats: EntryFormats = () => ({}),
): StoredSummary {
  const entries = [...stored];
  const { masking, contract = NO_CONTRACT, running, proven = [] } = facts;
  const isSecretText = (text: string): boolean => masking?.names.some((part) => text.includes(part)) ?? false;
  const objects = entries.filter(ownsObject);
  // A Job that has completed may have removed itself.
  const lasting = objects.filter((entry) => !("completed" in entry && entry.completed));
  return {
    format: FORMAT,
    owner: owner.id,
    updated: facts.updated,
    revision: facts.revisions.at(-1)?.number,
    expires: facts.expiry?.time,
    renamedTo: facts.renamedTo,
    ...publicOutputs(facts.outputs, keyedDigest(facts.digestKey), isSecretText),
    reads: contract.reads.filter(({ source }) => !isSecretText(source)),
    uses: contract.uses.filter((key) => !isSecretText(key)).slice(0, MOST.uses),
    running: running && { ...running, config: promotedConfig(running) },
    proven,
    objectCount: objects.length,
    objects: groupObjects(lasting, isSecretText),
    suspended: facts.suspended,
    holds: facts.holds?.map((hold) => ({
      ...hold,
      ids: hold.ids.filter((id) => !isSecretText(id)).slice(0, MOST.held),
    })),
    reconcile: facts.reconcile,
    certificates: listCertificates(entries, formats)
      .map((one) => (isSecretText(one.urn) ? { ...one, urn: SECRET_MARK, name: SECRET_MARK } : one))
      .sort((a, b) => a.ends.localeCompare(b.ends))
      .slice(0, MOST.certificates),
  };
}

function decode<T>(schema: v.GenericSchema<unknown, T>, { metadata, data }: KubeObject): T {
  const what = `The ConfigMap ${metadata.namespace}/${metadata.name}`;
  let document: unknown;
  try {
    document = parseJson((data as Fields | undefined)?.[KEY] as string);
  } catch {
    // The schema refuses it below.
  }
  const { format } = (document ?? {}) as Partial<StoredReader>;
  if (typeof format === "number") checkFormat(format, FORMAT, what);
  if (v.is(schema, document)) return document as T;
  throw new DiagnosticError(
    "damaged-state",
    `${what}, which holds a stack's summary, is damaged.`,
    "Run up on that stack, which writes it again.",
  );
}

export const decodeSummary = (configMap: KubeObject): StoredSummary => decode(summarySchema, configMap);
export const decodeReader = (configMap: KubeObject): StoredReader => decode(readerSchema, configMap);

export const summaryAddress = ({
  stateNamespace: namespace,
  stateName: name,
}: Owner): Parameters<Cluster["get"]>[0] => ({
  resource: KNOWN.configMaps,
  namespace,
  name,
});

/** Reads a stack's summary. Resolves to undefined for a stack that has none, as one of format 1 or 2. */
export async function readSummary(
  cluster: Cluster,
  owner: Owner,
  options: RequestOptions,
): Promise<StoredSummary | undefined> {
  const found = await cluster.get(summaryAddress(owner), options);
  return found && decodeSummary(found);
}

/** The ConfigMap of a summary, or of a contract that is kept in the cluster of its source. */
export function toConfigMap(
  owner: Owner,
  role: "summary" | "renamed" | "contract",
  document: StoredReader & Contract & Pick<StoredSummary, "reconcile">,
  { name, namespace } = summaryAddress(owner),
): KubeObject {
  const isReader = document.reads.length + document.uses.length > 0;
  const { mode, shard } = document.reconcile ?? {};
  const labels = {
    [STATE_LABEL]: role,
    [STATE_OF_LABEL]: owner.hash,
    ...(isReader && { [READER_LABEL]: "true" }),
    ...(mode && { [RECONCILE_LABEL]: mode }),
    ...(shard && { [SHARD_LABEL]: shard }),
  };
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, namespace, labels, annotations: { [STATE_OWNER_ANNOTATION]: owner.id } },
    data: { [KEY]: stringifyJson(document) },
  };
}

export const STATE_WRITER = { fieldManager: "keelson-state", force: true };

/** Keeps one stack's summary up to date. */
export class SummaryWriter {
  /** What the cluster is known to hold, apart from the time. */
  private written: string | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly owner: Owner,
  ) {}

  /** @param mayBeCurrent whether the cluster likely holds this summary already, so that it is worth a look */
  async write(summary: StoredSummary, mayBeCurrent: boolean, options: RequestOptions): Promise<void> {
    const { cluster, owner } = this;
    const address = summaryAddress(owner);
    const wanted = toConfigMap(owner, summary.renamedTo ? "renamed" : "summary", summary);
    const text = (configMap: KubeObject | undefined): string | undefined =>
      (configMap?.data as Record<string, string> | undefined)?.[KEY]?.replace(/"updated":"[^"]*"/, "");
    if (this.written === undefined && mayBeCurrent) this.written = text(await cluster.get(address, options));
    if (this.written === text(wanted)) return;
    // A write whose answer is lost may have landed.
    this.written = "";
    await cluster.apply(address, wanted, { ...options, ...STATE_WRITER });
    this.written = text(wanted);
  }

  async remove(options: RequestOptions): Promise<void> {
    await this.cluster.delete(summaryAddress(this.owner), options);
  }
}
