import type { KubeObject } from "@keelson/cluster";
import { objectProperties, objectSecretPaths, unseenProperties } from "../../manifests/properties";
import type { ObjectNode, Properties } from "../../model/nodes";
import type { Report } from "../../session/report";
import type { Session } from "../../session/session";

/** A live object as Outputs see it. The redactor learns of its secrets. */
export function observedProperties(
  node: Pick<ObjectNode, "identity" | "secretOutputs" | "inputs">,
  live: KubeObject,
  report: Report,
): Properties {
  const state = objectProperties(live, objectSecretPaths(node, node.inputs));
  report.redactor.addSecrets(state);
  return state;
}

export async function observeObject(node: ObjectNode, { connections, report }: Session): Promise<Properties> {
  const live = await connections.get(node.connectionKey).read(node.identity);
  return live ? observedProperties(node, live, report) : unseenProperties(node);
}
