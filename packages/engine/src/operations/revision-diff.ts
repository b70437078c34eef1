import type { KubeObject } from "@keelson/cluster";
import { type Fields, type SecretPath, WHOLLY_SECRET, mapFields, sameData } from "@keelson/core";
import { creationPatch, diffObjects } from "../manifests/diff";
import { buildManifest } from "../manifests/manifest";
import { objectSecretPaths } from "../manifests/properties";
import type { Change, Step } from "../model/events";
import { HOME } from "../model/identity";
import { roles } from "../roles";
import type { StoredNode } from "../state/revisions";

interface Masking {
  showSecrets: boolean;
  /** The paths that are secret in an object today. Format 1 stored `additionalSecretOutputs` only in the inventory. */
  secretsOf(key: string): readonly SecretPath[];
}

const isObject = (node: StoredNode): boolean => roles(node).arguments === "manifest";

/** What is no object is compared as one whose `spec` is its arguments. */
function comparable(node: StoredNode): KubeObject {
  const { apiVersion, kind, name } = node.identity;
  return isObject(node)
    ? buildManifest(node, node.inputs.value)
    : { apiVersion, kind, metadata: { name }, spec: node.inputs.value };
}

function secretPaths(node: StoredNode): readonly SecretPath[] {
  if (isObject(node)) return objectSecretPaths(node, node.inputs);
  return (roles(node).location === "state" ? WHOLLY_SECRET : node.inputs.secrets).map((path) => ["spec", ...path]);
}

/** The options whose change decides what a later run may do. */
function optionChanges(before: StoredNode, after: StoredNode): Change[] {
  const options = ({ policy, body }: StoredNode): Fields => ({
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

function stepFor(node: StoredNode, details: Pick<Step, "op" | "patch"> & Partial<Step>): Step {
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
  from: { nodes: readonly StoredNode[]; unrecorded: readonly string[] },
  to: typeof from,
  masking: Masking,
): Step[] {
  // A chart's rendering and its hooks show in its objects.
  const byKey = ({ nodes }: typeof from): Map<string, StoredNode> =>
    new Map(nodes.filter((node) => roles(node).arguments !== "internal").map((node) => [node.key, node]));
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
