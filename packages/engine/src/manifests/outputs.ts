import type { KubeObject } from "@keelson/cluster";
import { isRecord, mapFields } from "@keelson/core";
import type { Change } from "../model/events";
import type { Properties } from "../model/nodes";
import { diffObjects } from "./diff";
import { without } from "./manifest";

/** A value without the `resourceVersion` of each object in it, which changes whenever a controller writes a status. */
export function withoutVersions(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutVersions);
  return isRecord(value)
    ? mapFields("uid" in value ? without(value, ["resourceVersion"]) : value, withoutVersions)
    : value;
}

/** The outputs that differ. */
export function diffOutputs(before: Properties, after: Properties, masking: { showSecrets: boolean }): Change[] {
  const wrapped = ({ value }: Properties): KubeObject => ({
    apiVersion: "",
    kind: "",
    metadata: { name: "" },
    outputs: withoutVersions(value),
  });
  const secrets = [...before.secrets, ...after.secrets].map((path) => ["outputs", ...path]);
  return diffObjects(wrapped(before), wrapped(after), secrets, masking).changes ?? [];
}
