import type { KubeObject } from "@keelson/cluster";
import { getField } from "@keelson/core";
import type { Verdict } from "@keelson/readiness";
import type { ApplyContext } from "../../pipeline/apply/context";
import type { ClusterConnection } from "../../session/connection";

/** The revision that a StatefulSet is rolling out, or undefined until its controller has seen this generation. */
export function updateRevision({ metadata, status }: KubeObject): string | undefined {
  const isObserved = Number(getField(status, "observedGeneration")) >= (metadata.generation ?? 0);
  return isObserved ? (getField(status, "updateRevision") as string | undefined) : undefined;
}

/** Resolves to a StatefulSet once its controller has seen it as it was written. */
export function untilObserved(
  work: ApplyContext,
  connection: ClusterConnection,
  written: KubeObject,
  timeout: number | undefined,
): Promise<KubeObject> {
  const judge = (object: KubeObject): Verdict =>
    updateRevision(object) ? { state: "ready" } : { state: "waiting", message: "its controller has not seen it yet" };
  return work.waiter.ready(work, connection, written, { judge, timeout });
}
