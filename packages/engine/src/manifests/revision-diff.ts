import type { KubeObject } from "@keelson/cluster";
import { type Fields, type SecretPath, WHOLLY_SECRET, isRecord, mapFields, sameData } from "@keelson/core";
import type { Change, Step } from "../model/events";
import { HOME } from "../model/identity";
import type { KeyedNode, State } from "../model/nodes";
import { creationPatch, diffObjects } from "./diff";
import { buildManifest, objectSecretPaths, without } from "./manifest";

/** A resource as a revision has it. */
type Stored = Pick<
  KeyedNode,
  "urn" | "key" | "body" | "identity" | "inputs" | "policy" | "component" | "secretOutputs"
>;

interface Masking {
  showSecrets: boolean;
  /** What is secret in an object today. Release 0.1 stored `additionalSecretOutputs` only there. */
  secretsOf(key: string): readonly SecretPath[];
}

/** The roles that a plan shows under their own names. A chart's rendering and hooks show in its objects. */
const SHOWN = ["object", "patch", "absent", "node-state", "value", "file"];

const isObject = ({ body }: Stored): boolean => ["object", "patch", "file"].includes(body.role);

/** What is no object is compared as one whose `spec` is its arguments. */
function comparable(node: Stored): KubeObject {
  const { apiVersion, kind, name } = node.identity;
  return isObject(node)
    ? buildManifest(node, node.inputs.value)
    : { apiVersion, kind, metadata: { name }, spec: node.inputs.value };
}

function secretPaths(node: Stored): readonly SecretPath[] {
  if (isObject(node)) return objectSecretPaths(node, node.inputs);
  return (node.body.role === "value" ? WHOLLY_SECRET : node.inputs.secrets).map((path) => ["spec", ...path]);
}

/** The options whose change decides what a later run may do. */
function optionChanges(before: Stored, after: Stored): Change[] {
  const options = ({ policy, body }: Stored): Fields => ({
    protect: policy.deletion.protect ?? false,
    retainOnDelete: policy.deletion.retainOnDelete ?? false,
    rerun: policy.rerun ?? false,
    // Generated values are never stored.
    ...(body.role === "object" && { keys: mapFields(body.generated ?? {}, (one) => (one as Fields).rotation ?? "") }),
  });
  const [old, now] = [options(before), options(after)];
  return Object.keys(now)
    .filter((name) => !sameData(old[name], now[name]))
    .map((name) => ({ path: `(option) ${name}`, before: old[name], after: now[name] }));
}

function stepFor(node: Stored, details: Pick<Step, "op" | "patch"> & Partial<Step>): Step {
  const { cluster, ...name } = node.identity;
  const { key: id, urn, component } = node;
  return {
    id,
    urn,
    ...name,
    verified: true,
    ...(component && { component }),
    ...(cluster !== HOME && { cluster }),
    ...details,
  };
}

/** What became of each resource between two revisions, as the steps of a plan. */
export function diffRevisions(
  from: { nodes: readonly Stored[]; unrecorded: readonly string[] },
  to: typeof from,
  masking: Masking,
): Step[] {
  const byKey = ({ nodes }: typeof from): Map<string, Stored> =>
    new Map(nodes.filter(({ body }) => SHOWN.includes(body.role)).map((node) => [node.key, node]));
  const [before, after] = [byKey(from), byKey(to)];
  const kept = [...after.values()].map((node): Step => {
    const old = before.get(node.key);
    const secrets = [...secretPaths(node), ...(old ? secretPaths(old) : []), ...masking.secretsOf(node.key)];
    if (!old && from.unrecorded.includes(node.key))
      return stepFor(node, { op: "same", patch: [], note: "its earlier state is not on record" });
    if (!old) return stepFor(node, { op: "create", patch: creationPatch(comparable(node), secrets, masking) });
    const { patch, changes: fields = [] } = diffObjects(comparable(old), comparable(node), secrets, masking);
    const changes = [...fields, ...optionChanges(old, node)];
    return stepFor(node, changes.length > 0 ? { op: "update", patch, changes } : { op: "same", patch });
  });
  const gone = [...before.values()].filter(({ key }) => !after.has(key) && !to.unrecorded.includes(key));
  const left = { retained: true, note: "retained: it stayed in the cluster" } as const;
  return [
    ...kept,
    ...gone
      .reverse()
      .map((node) => stepFor(node, { op: "delete", patch: [], ...(node.policy.deletion.retainOnDelete && left) })),
  ];
}

/** A value without the `resourceVersion` of each object in it, which changes whenever a controller writes a status. */
export function withoutVersions(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutVersions);
  return isRecord(value)
    ? mapFields("uid" in value ? without(value, ["resourceVersion"]) : value, withoutVersions)
    : value;
}

/** The outputs that differ. */
export function diffOutputs(before: State, after: State, masking: Pick<Masking, "showSecrets">): Change[] {
  const wrapped = ({ value }: State): KubeObject => ({
    apiVersion: "",
    kind: "",
    metadata: { name: "" },
    outputs: withoutVersions(value),
  });
  const secrets = [...before.secrets, ...after.secrets].map((path) => ["outputs", ...path]);
  return diffObjects(wrapped(before), wrapped(after), secrets, masking).changes ?? [];
}
