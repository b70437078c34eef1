import { getPath, isRecord } from "@keelson/core";
import { type LabelSelector, selectorMatches } from "@keelson/readiness";
import { groupKindOf } from "../identity";
import type { Plan } from "../plan/plan";
import { podPathOf } from "../resolve/pod-references";
import { groupBy } from "../run/memo";
import { KNOWN } from "../run/site";

/** Warns of each new or changed Service that selects no pod. It is never waited for: the pods may come later. */
export async function warnOfIdleServices({ nodes, planner }: Plan): Promise<void> {
  const { report, signal, limit } = planner.session;
  const objects = [...nodes].flatMap(([node, { manifest, steps }]) =>
    manifest && node.body.role === "object" ? [{ node, manifest, op: steps[0]?.op }] : [],
  );
  const workloads = groupBy(
    objects.filter(({ manifest }) => podPathOf(manifest)),
    ({ manifest }) => manifest.metadata.namespace,
  );
  const services = objects.filter(({ manifest, op }) => op !== "same" && groupKindOf(manifest) === "/Service");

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
      const labelsOf = (workload: typeof manifest): Record<string, string> | undefined =>
        getPath(workload, [...podPathOf(workload)!, "metadata", "labels"]) as never;
      if (
        workloads
          .get(namespace)
          ?.some((workload) => selectorMatches({ matchLabels: selector } as LabelSelector, labelsOf(workload.manifest)))
      )
        return;
      const labelSelector = Object.entries(selector)
        .map((pair) => pair.join("="))
        .join(",");
      const options = { signal, metadataOnly: true, limit: 1, retryUntil: 0 };
      const pods = await limit(() =>
        node.site!.cluster.list({ resource: KNOWN.pods, namespace, labelSelector }, options),
      ).catch(() => undefined);
      if (pods?.length === 0) report.warn(report.clean(`Its selector ${labelSelector} matches no pod.`), node);
    }),
  );
}
