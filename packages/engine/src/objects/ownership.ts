import type { KubeObject } from "@keelson/cluster";
import { describeOwner, helmReleaseOf, stackOf } from "../run/owner";
import { Refusal } from "../run/report";
import { isMadeForState } from "../state/locked";
import type { Managed } from "./managed";

/** On what footing the stack writes to an existing object. */
export type Claim = "own" | "adopt" | "borrow" | "patch";

/** Tools that people run by hand. A declared field that one of them changed is drift, not a conflict. */
export function isHandTool(manager: string): boolean {
  return /^(kubectl|helm$|before-first-apply$)/.test(manager);
}

/** The managers whose fields an adoption takes over. A patch's manager is not among them. */
export function isPredecessor(manager: string): boolean {
  return isHandTool(manager) || /^(pulumi-kubernetes|pulumi-resource-kubernetes|keelson\/)/.test(manager);
}

export function notOurs(live: KubeObject): Refusal {
  return new Refusal(
    `It already exists, and belongs to ${describeOwner(live)}. ` +
      "Take it over with --adopt or the adopt option, or give this resource another name.",
  );
}

/** Decides whether the stack may write to an object that exists. */
export function claimOf({ node, previous, planning }: Managed, live: KubeObject): Claim | "leave" {
  const { owner, options, report } = planning.session;
  const ifExists = node.body.role === "object" ? node.body.ifExists : undefined;
  if (owner.owns(live, previous?.uid)) return "own";
  if (live.metadata.name === owner.stateNamespace && isMadeForState(live) && !stackOf(live)) return "own";
  if (ifExists === "leave") return "leave";
  if (ifExists === "borrow" && !stackOf(live)) return "borrow";
  if (!node.policy.adopt && !options.adopt) throw notOurs(live);

  const release = helmReleaseOf(live);
  if (release) {
    report.warn(
      `\`helm uninstall ${release}\` would still delete the objects that are adopted from that release. ` +
        `Remove just its record: kubectl delete secret --selector owner=helm,name=${release}`,
    );
  }
  return "adopt";
}
