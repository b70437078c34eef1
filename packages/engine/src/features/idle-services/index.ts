import { getPath, groupKind as toGroupKind, isRecord } from "@keelson/core";
import { type LabelSelector, selectorMatches } from "@keelson/readiness";
import { podTemplatePath } from "@keelson/schema";
import type { Action } from "../../model/actions";
import { groupBy } from "../../model/collections";
import { ownsObject } from "../../model/nodes";
import type { Feature, RunContext } from "../../pipeline/feature";
import { KNOWN } from "../../session/connection";
import type { Session } from "../../session/session";

/** Warns of each new or changed Service that selects no pod. It is never waited for: the pods may come later. */
async function warnOfIdleServices(
  actions: readonly Action[],
  { report, signal, limit, connections }: Session,
): Promise<void> {
  const objects = actions.flatMap(({ node, desired, steps }) =>
    desired && ownsObject(node) ? [{ node, manifest: desired.manifest, op: steps[0]?.op }] : [],
  );
  const workloads = groupBy(
    objects.filter(({ manifest }) => podTemplatePath(manifest)),
    ({ manifest }) => manifest.metadata.namespace,
  );
  const services = objects.filter(({ manifest, op }) => op !== "same" && toGroupKind(manifest) === "/Service");

  await Promise.all(
    services.map(async ({ node, manifest }) => {
      const selector = getPath(manifest, ["spec", "selector"]);
      const { namespace } = manifest.metadata;
      if (
        !isRecord(selector) ||
        Object.keys(selector).length === 0 ||
        !Object.values(selector).every((value) => typeof value === "string")
      )
        return;
      const podLabels = (workload: typeof manifest): Record<string, string> | undefined =>
        getPath(workload, [...(podTemplatePath(workload) ?? []), "metadata", "labels"]) as never;
      if (
        workloads
          .get(namespace)
          ?.some((workload) =>
            selectorMatches({ matchLabels: selector } as LabelSelector, podLabels(workload.manifest)),
          )
      )
        return;
      const labelSelector = Object.entries(selector)
        .map((pair) => pair.join("="))
        .join(",");
      const options = { signal, metadataOnly: true, limit: 1, retryUntil: 0 };
      const pods = await limit(() =>
        connections.get(node.connectionKey).cluster.list({ resource: KNOWN.pods, namespace, labelSelector }, options),
      ).catch(() => undefined);
      if (pods?.length === 0)
        report.warn("idle-service", node, report.clean(`Its selector ${labelSelector} matches no pod.`));
    }),
  );
}

export const idleServices = ({ session, loaded }: RunContext): Feature => ({
  afterRun: ({ applied, succeeded }) => (succeeded && loaded ? warnOfIdleServices(applied, session) : undefined),
});
