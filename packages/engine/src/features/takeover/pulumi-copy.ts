import type { KubeObject } from "@keelson/cluster";
import { unless } from "../../refusals/answers";
import type { Action } from "../../model/actions";
import { type Issue, option } from "../../model/errors";
import { formatTitle, listSome } from "../../model/identity";
import { owningStack } from "../../model/owner";
import type { Plan } from "../../model/plan";
import { KNOWN } from "../../session/connection";
import { flatMapInBatches } from "../../session/pacing";
import type { Session } from "../../session/session";
import type { CheckContext } from "../../pipeline/check/context";

/** The suffix that Keelson and Pulumi both give to an automatic name. */
const SUFFIX = /-[0-9a-z]{8}$/;

const isAutoNamedByPulumi = (object: KubeObject): boolean =>
  object.metadata.annotations?.["pulumi.com/autonamed"] === "true" && !owningStack(object);

/** What Pulumi has deployed for the resource of an action, under the same name with another suffix. */
async function findCopies({ type, node }: Action, session: Session, context: CheckContext): Promise<string[]> {
  const { identity, connectionKey, inputs } = node;
  const name = type === "store-release" ? String(inputs.value.release) : type === "create" ? identity?.name : undefined;
  if (!identity || !name || !SUFFIX.test(name)) return [];
  const isTwin = (other = ""): boolean => other !== name && other.replace(SUFFIX, "-") === name.replace(SUFFIX, "-");
  const resource =
    type === "create" ? await session.connections.get(connectionKey).findResource(identity) : KNOWN.secrets;
  const { namespace } = identity;
  const objects =
    resource &&
    (await context.reader(connectionKey).list({ resource, namespace }, { metadataOnly: true }).catch(unless(403, 404)));
  return (objects ?? []).flatMap((object) => {
    const { labels, name: own } = object.metadata;
    if (type === "create")
      return isTwin(own) && isAutoNamedByPulumi(object) ? [formatTitle({ ...identity, name: own })] : [];
    return labels?.owner === "helm" && isTwin(labels.name) ? [`the Helm release ${namespace}/${labels.name}`] : [];
  });
}

/** Keelson's automatic names are not Pulumi's, so a first `up` that doesn't take Pulumi's state over would deploy all twice. */
export async function checkNoPulumiCopy({ actions }: Plan, session: Session, context: CheckContext): Promise<Issue[]> {
  const copies = new Set(await flatMapInBatches(actions, (action) => findCopies(action, session, context)));
  if (copies.size === 0) return [];
  return [
    {
      severity: "error",
      code: "other-state",
      message: `Pulumi seems to have deployed this program, and this plan would create a second copy of:${listSome([...copies])}`,
      hint: `\nTake the stack over with ${option("fromPulumi")} FILE. If those belong to another stack, pass ${option("fromPulumi")} none.`,
    },
  ];
}
