import type { KubeObject } from "@keelson/cluster";
import { buildManifest } from "../../manifests/manifest";
import { objectProperties } from "../../manifests/properties";
import { DiagnosticError } from "../../model/errors";
import type { KeyedNode } from "../../model/nodes";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import type { ObjectEntry } from "../../roles/object/entry";
import { patchMetadata } from "../../roles/object/requests/metadata-patch";
import { joinPatch } from "./annotations";

export function sharedOutcome(node: KeyedNode, live: KubeObject): Outcome<ObjectEntry> {
  return {
    properties: objectProperties(live, []),
    entry: { uid: live.metadata.uid },
    record: { value: buildManifest(node, node.inputs.value), secrets: [] },
  };
}

export async function joinShared(
  node: KeyedNode,
  work: ApplyContext<ObjectEntry>,
  takeOver: boolean,
): Promise<Outcome<ObjectEntry>> {
  const { owner, connections } = work.session;
  const target = {
    connection: connections.get(node.connectionKey),
    object: node.identity,
    fieldManager: owner.patchManager("shared"),
  };
  const live = await work.write((request) => patchMetadata(target, (now) => joinPatch(now, owner, takeOver), request));
  if (!live || live.metadata.deletionTimestamp)
    throw new DiagnosticError("changed-since-plan", "It was deleted after the plan was made.", "Run again.");
  return sharedOutcome(node, live);
}
