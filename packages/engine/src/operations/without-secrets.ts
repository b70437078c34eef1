import type { KubeObject } from "@keelson/cluster";
import { type Fields, SECRET_MARK, formatTypeToken } from "@keelson/core";
import { hasAutoscaler } from "../features/autoscalers";
import { NONE } from "../model/collections";
import type { Entry } from "../model/entry";
import { DiagnosticError, option } from "../model/errors";
import type { Health, Step } from "../model/events";
import { identityKey } from "../model/identity";
import { urnPrefix } from "../model/owner";
import { makeStep } from "../model/steps";
import { LiveObjects } from "../pipeline/live/live-objects";
import { withContexts } from "../pipeline/plan/plan";
import { Program } from "../pipeline/resolve/program";
import { answered, unless } from "../refusals/answers";
import { findAdditions, isScaledByHand } from "../roles/object/fields/additions";
import { asDrift } from "../roles/object/plan/additions";
import { renamedError } from "../roles/stack-reference/source";
import type { Session } from "../session/session";
import type { Inventory } from "../state/inventory";
import { type ObjectGroup, type StoredSummary, readSummary } from "../state/summary";
import { readDeployed } from "./preparation";

// What the commands that only look can do for a user who may read no Secret, such as one with the role `view`.

/** Reads a stack's inventory or, if this user may not, its summary. */
export async function readDeployedOrSummary(session: Session): Promise<Inventory | StoredSummary> {
  const { connections, owner, signal } = session;
  return readDeployed(session).catch(async (error: unknown) => {
    if (!answered(error, 403)) throw error;
    const summary = await readSummary(connections.home.cluster, owner, { signal }).catch(unless(403));
    if (summary?.renamedTo) throw renamedError(owner, summary.renamedTo);
    if (summary) return summary;
    throw new DiagnosticError(
      "forbidden",
      `The stack ${owner.title} has no summary that this user may read in the namespace ${owner.stateNamespace}, and: ${error.message}`,
      "\nCheck its name and state namespace. A stack gets its summary with its next up.",
    );
  });
}

export function summaryOutputs({ outputs, withheld }: StoredSummary, { options }: Session): Fields {
  if (options.showSecrets && withheld.length > 0)
    throw new DiagnosticError(
      "forbidden",
      `${option("showSecrets")} needs get on the stack's Secrets, which this user lacks.`,
    );
  return { ...outputs, ...Object.fromEntries(withheld.map((name) => [name, SECRET_MARK])) };
}

const MISSING: Health = { state: "missing", message: "It is not in the cluster." };

async function groupSteps({ count, names, ...place }: ObjectGroup, liveObjects: LiveObjects): Promise<readonly Step[]> {
  const { session } = liveObjects;
  const { owner, signal, connections } = session;
  const connection = connections.forCluster(place.cluster);
  const step = (name: string, details: Partial<Step>): Step => {
    const identity = { ...place, name };
    const urn = `${urnPrefix(owner.name, owner.stack)}${formatTypeToken(place.apiVersion, place.kind)}::${name}`;
    const entry: Entry = { ...identity, tag: "object", key: identityKey(identity), urn, after: NONE, deletion: {} };
    return withContexts({ steps: [makeStep("same", entry, { ...details, verified: false })] }, connection).steps[0]!;
  };
  const resource = await connection?.findResource(place);
  const selection = resource && { resource, namespace: place.namespace, labelSelector: owner.selector };
  const listed =
    connection && (selection ? await connection.cluster.list(selection, { signal }).catch(unless(403)) : []);
  if (!connection || !listed) {
    const message = connection ? "this user may not list it" : "it is in another cluster";
    return (names ?? [`(${count})`]).map((name) => step(name, { health: { state: "unknown", message } }));
  }

  const judge = async (live: KubeObject): Promise<Step> => {
    // Without the manifest, only the field managers tell what someone has changed by hand.
    const bare = { apiVersion: live.apiVersion, kind: live.kind, metadata: { name: live.metadata.name } };
    const withScaling =
      isScaledByHand(live) && !(await hasAutoscaler(liveObjects, connection, { ...place, name: live.metadata.name }));
    const changes = findAdditions(live, bare, { secrets: [], showSecrets: false, withScaling }).additions.map(asDrift);
    const health = await liveObjects.assessHealth(connection, live, undefined);
    return step(live.metadata.name, { health, changes: changes.length > 0 ? changes : undefined });
  };
  if (!names) {
    // Controllers copy labels to the objects that they make.
    const own = listed.filter(({ metadata }) => !metadata.ownerReferences?.some(({ controller }) => controller));
    const missing = own.length < count ? [step(`(${count - own.length} of ${count})`, { health: MISSING })] : [];
    return [...(await Promise.all(own.map(judge))), ...missing];
  }
  const byName = new Map(listed.map((live) => [live.metadata.name, live]));
  return Promise.all(
    names.map(async (name) => {
      const live = byName.get(name) ?? (await connection.read({ ...place, name }));
      return live ? judge(live) : step(name, { health: MISSING });
    }),
  );
}

/** The health of a stack's objects, by its summary. */
export async function summarySteps({ objects }: StoredSummary, session: Session): Promise<Step[]> {
  if (session.options.targets)
    throw new DiagnosticError(
      "forbidden",
      `${option("targets")} and ${option("exclude")} need get on the stack's Secrets, which this user lacks.`,
    );
  session.report.say(
    "info",
    "This user may not read the stack's Secrets, so drift shows only where someone has set a field by hand.\n",
  );
  const liveObjects = new LiveObjects(session, new Program([]), new Map());
  return (await Promise.all(objects.map((group) => groupSteps(group, liveObjects)))).flat();
}
