import type { Address } from "@keelson/cluster";
import { type WaitCondition, apiGroup, getPath, groupKind as toGroupKind } from "@keelson/core";
import { DiagnosticError } from "../../model/errors";
import { CRD, isBuiltIn } from "../../model/identity";
import { isObjectNode } from "../../model/nodes";
import type { PlanContext } from "../../pipeline/plan/context";
import { type ClusterConnection, addressIn } from "../../session/connection";
import type { Session } from "../../session/session";
import { type Reading, compileCondition } from "./conditions";

/** The address of a condition's object. Resolves to undefined while the cluster doesn't serve the kind. */
export async function conditionAddress(
  connection: ClusterConnection,
  condition: WaitCondition,
): Promise<Address | undefined> {
  const { apiVersion, kind, name, namespace = connection.namespace } = condition;
  const { discovery } = connection.cluster;
  const served = apiVersion
    ? [await discovery.find(apiVersion, kind)].filter((resource) => resource !== undefined)
    : (await discovery.all()).resources.filter((resource) => resource.kind === kind);
  const builtIn = served.find(isBuiltIn);
  const groups = new Set(served.map(({ group }) => group));
  if (!builtIn && groups.size > 1) {
    throw new DiagnosticError(
      "invalid-argument",
      `waitUntil for ${kind} ${name}: several API groups have that kind (${[...groups].join(", ")}).`,
      `Give its apiVersion.`,
    );
  }
  const resource = builtIn ?? served[0];
  return resource && addressIn(resource, { namespace, name });
}

export function readConditions(
  { signal }: Session,
  connection: ClusterConnection,
  conditions: readonly WaitCondition[],
): Promise<Reading[]> {
  const read = async (condition: WaitCondition): Promise<Reading> => {
    const address = await conditionAddress(connection, condition);
    return compileCondition(condition)(address && (await connection.cluster.get(address, { signal })));
  };
  return Promise.all(conditions.map(read));
}

function isDefinedIn({ program }: PlanContext, { apiVersion, kind }: WaitCondition): boolean {
  return program.nodes
    .filter(isObjectNode)
    .some(
      ({ identity, inputs: { value } }) =>
        toGroupKind(identity) === CRD &&
        getPath(value, ["spec", "names", "kind"]) === kind &&
        (!apiVersion || getPath(value, ["spec", "group"]) === apiGroup(apiVersion)),
    );
}

/** Refuses a condition that could never be tested, so that the run stops before its first write. */
export async function checkConditions(
  planning: PlanContext,
  connection: ClusterConnection,
  conditions: readonly WaitCondition[],
): Promise<void> {
  for (const condition of conditions) {
    const { apiVersion, kind, name } = condition;
    compileCondition(condition);
    if ((await conditionAddress(connection, condition)) || isDefinedIn(planning, condition)) continue;
    throw new DiagnosticError(
      "invalid-argument",
      `waitUntil for ${kind} ${name}: the cluster doesn't serve ${kind}${apiVersion ? ` in ${apiVersion}` : ""}.`,
      'Check the spelling. If something installs the kind later, say validationMode: "Basic".',
    );
  }
}
