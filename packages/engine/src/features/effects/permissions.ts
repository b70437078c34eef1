import { getPath } from "@keelson/core";
import type { Action, Need, Removal } from "../../model/actions";
import { groupBy, memo } from "../../model/collections";
import type { ClusterConnection } from "../../session/connection";
import { flatMapInBatches } from "../../session/pacing";
import type { Session } from "../../session/session";
import { inWords } from "./changes";

/** An apply is a patch, which the server also checks as a create if the object is new. */
const VERBS = {
  create: ["create", "patch"],
  update: ["patch"],
  replace: ["delete", "create", "patch"],
  delete: ["delete"],
  same: [],
};

export function listNeeds(item: Action | Removal): Need[] {
  const cluster = ("node" in item ? item.node.identity : item.entry)?.cluster;
  if (cluster === undefined || item.isLocal) return [];
  const implied = item.steps.flatMap(({ id, op, retained, apiVersion, kind, namespace, name }) =>
    (retained ? ["patch"] : VERBS[op]).map((verb) => ({
      id,
      verb,
      identity: { cluster, apiVersion, kind, namespace, name },
    })),
  );
  return [...(item.alsoNeeds ?? []), ...implied];
}

export interface Attributes {
  verb: string;
  group: string;
  resource: string;
  namespace?: string | undefined;
  name?: string | undefined;
}

/** Asks one cluster what this user may do. What it can't answer counts as allowed, since the write will tell. */
function accessReviewer(
  { cluster }: ClusterConnection,
  { signal, limit }: Session,
): (attributes: Attributes) => Promise<boolean> {
  const answers = new Map<string, Promise<boolean>>();
  const apiVersion = "authorization.k8s.io/v1";
  const ask = (resourceAttributes: Attributes): Promise<boolean> =>
    memo(answers, JSON.stringify(resourceAttributes), async () => {
      const body = { apiVersion, kind: "SelfSubjectAccessReview", spec: { resourceAttributes } };
      const request = {
        path: `/apis/${apiVersion}/selfsubjectaccessreviews`,
        query: { dryRun: "All" },
        body,
        signal,
        retryUntil: Date.now() + 1_000,
      };
      const review = await limit(() => cluster.request({ ...request, method: "POST" })).catch(() => undefined);
      return getPath(review, ["status", "allowed"]) !== false;
    });
  // From wide to narrow, so that an administrator is asked about once.
  return async ({ verb, group, resource, namespace, name }) =>
    (await ask({ verb: "*", group: "*", resource: "*" })) ||
    (await ask({ verb, group, resource })) ||
    (namespace !== undefined && (await ask({ verb, group, resource, namespace }))) ||
    (name !== undefined && (await ask({ verb, group, resource, namespace, name })));
}

/** The needs that the server says this user lacks. */
export async function findLacking(needs: readonly Need[], session: Session): Promise<(Need & Attributes)[]> {
  const reviewers = new Map<string, ReturnType<typeof accessReviewer>>();
  const judge = async (need: Need): Promise<(Need & Attributes)[]> => {
    const { verb, identity } = need;
    const connection = session.connections.forCluster(identity.cluster);
    const found = await connection?.findResource(identity).catch(() => undefined);
    if (!connection || !found) return [];
    // A request about a Namespace counts as one in it.
    const namespace = identity.kind === "Namespace" ? identity.name : identity.namespace;
    const attributes = {
      verb,
      group: found.group,
      resource: found.plural,
      namespace,
      name: identity.name || undefined,
    };
    const isAllowed = memo(reviewers, connection.id, () => accessReviewer(connection, session));
    return (await isAllowed(attributes)) ? [] : [{ ...need, ...attributes, namespace: identity.namespace }];
  };
  // The first asks what most others need to know, so that they don't all wait for that answer at once.
  return [...(await flatMapInBatches(needs.slice(0, 1), judge)), ...(await flatMapInBatches(needs.slice(1), judge))];
}

/** `create, patch deployments.apps in shop`, a line for each resource. */
export function describeLacking(lacking: readonly Attributes[]): string[] {
  const unique = (texts: (string | undefined)[]): string[] => [...new Set(texts)].filter((text) => text !== undefined);
  return [...groupBy(lacking, ({ group, resource }) => `${resource}${group && `.${group}`}`)].map(
    ([resource, same]) => {
      const namespaces = unique(same.map(({ namespace }) => namespace));
      return `${unique(same.map(({ verb }) => verb)).join(", ")} ${resource}${namespaces.length > 0 ? ` in ${inWords(namespaces)}` : ""}`;
    },
  );
}
