import { type InheritedResource, shortType } from "@keelson/core";
import { type Issue, option } from "../../model/errors";
import { formatTitle, listSome } from "../../model/identity";
import type { Node } from "../../model/nodes";
import type { Plan } from "../../model/plan";
import { isStoreRelease } from "../../roles/release/plan";

const titleOf = ({ object, qualifiedType, name }: InheritedResource): string =>
  object && !object.patch ? formatTitle(object) : `${shortType(qualifiedType)} ${name}`;

/**
 * Tells of what a takeover leaves behind. If the plan also creates something of that kind, the two are likely one
 * resource that was not recognised, which would then be there twice or get a new value.
 */
export function checkInheritance(plan: Plan, nodes: readonly Node[], inherited: readonly InheritedResource[]): Issue[] {
  if (plan.targeted)
    return [
      {
        severity: "error",
        code: "inherited",
        message:
          "A stack is taken over as a whole: what this run left out would later get new names and new passwords.",
        hint: `Run without ${option("targets")} and ${option("exclude")}.`,
      },
    ];
  if (nodes.some(({ status }) => status === "failed")) return [];
  const taken = new Set(nodes.flatMap((node) => (node.status === "resolved" && node.inherited) || []));
  const releases = nodes.flatMap((node) =>
    node.status === "resolved" && node.body.role === "release" ? [node.inputs.value] : [],
  );
  const left = inherited.filter(
    (one) =>
      ((one.object ?? one.value) && !taken.has(one)) ||
      (one.release &&
        !releases.some(
          ({ namespace, release }) => namespace === one.release?.namespace && release === one.release?.name,
        )),
  );
  if (left.length === 0) return [];
  const list = listSome(left.map(titleOf), 50);
  const kinds = new Set(
    left.map(({ object, release, qualifiedType }) =>
      release ? "Rendering" : (object?.kind ?? shortType(qualifiedType)),
    ),
  );
  const created = plan.actions.filter((action) => {
    const isNew = isStoreRelease(action)
      ? action.rendering && !action.rendering.adopted && action.data.lastRevision === 1
      : action.steps[0]?.op === "create";
    return isNew && action.node.identity && kinds.has(action.node.identity.kind);
  });
  if (created.length > 0)
    return [
      {
        severity: "error",
        code: "inherited",
        message: `The state that is taken over has these, which the program doesn't declare:${list}\nThe plan would create others of the same kinds:${listSome(created.map(({ node }) => node.title))}`,
        hint: "\nGive a renamed resource an alias. If the program has changed, deploy it with the tool that has it now, and export again.",
      },
    ];
  const reason = plan.pending.length > 0 ? "so far" : "so they are not taken over";
  return [{ severity: "warning", code: "inherited", message: `The program doesn't declare these, ${reason}:${list}` }];
}
