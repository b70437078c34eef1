import type { Address, KubeObject } from "@keelson/cluster";
import { type WaitCondition, getPath } from "@keelson/core";
import { CRD, groupKindOf, groupOf, isBuiltIn } from "../../identity";
import { Refusal } from "../../run/report";
import { type Site, addressIn } from "../../run/site";
import type { Planning } from "../role";
import { compileCondition } from "./conditions";

/** Where a condition's object is. Undefined while the cluster doesn't serve its kind. */
export async function addressOf(site: Site, condition: WaitCondition): Promise<Address | undefined> {
  const { apiVersion, kind, name, namespace = site.namespace } = condition;
  const { discovery } = site.cluster;
  const served = apiVersion
    ? [await discovery.find(apiVersion, kind)].filter((resource) => resource !== undefined)
    : (await discovery.all()).resources.filter((resource) => resource.kind === kind);
  const builtIn = served.find(isBuiltIn);
  const groups = new Set(served.map(({ group }) => group));
  if (!builtIn && groups.size > 1) {
    throw new Refusal(
      `waitUntil for ${kind} ${name}: several API groups have that kind (${[...groups].join(", ")}). Give its apiVersion.`,
    );
  }
  const resource = builtIn ?? served[0];
  return resource && addressIn(resource, { namespace, name });
}

export async function targetOf(
  site: Site,
  condition: WaitCondition,
  signal: AbortSignal,
): Promise<KubeObject | undefined> {
  const address = await addressOf(site, condition);
  return address && site.cluster.get(address, { signal });
}

function isDefinedIn({ program }: Planning, { apiVersion, kind }: WaitCondition): boolean {
  return program.nodes.some(
    ({ identity, inputs: { value } }) =>
      identity &&
      groupKindOf(identity) === CRD &&
      getPath(value, ["spec", "names", "kind"]) === kind &&
      (!apiVersion || getPath(value, ["spec", "group"]) === groupOf(apiVersion)),
  );
}

/** Refuses a condition that could never be tested, so that the run stops before its first write. */
export async function checkConditions(
  planning: Planning,
  site: Site,
  conditions: readonly WaitCondition[],
): Promise<void> {
  for (const condition of conditions) {
    const { apiVersion, kind, name } = condition;
    compileCondition(condition);
    if ((await addressOf(site, condition)) || isDefinedIn(planning, condition)) continue;
    throw new Refusal(
      `waitUntil for ${kind} ${name}: the cluster doesn't serve ${kind}${apiVersion ? ` in ${apiVersion}` : ""}. ` +
        'Check the spelling. If something installs the kind later, say validationMode: "Basic".',
    );
  }
}
