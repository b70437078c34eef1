import { getPath } from "@keelson/data";
import type { Cluster, RequestOptions } from "./types";

const apiVersion = "authentication.k8s.io/v1";

const userIn = (review: unknown): unknown => getPath(review, ["status", "userInfo", "username"]);

/** The name by which the server knows this connection's user. Rejects before Kubernetes 1.28, which doesn't tell. */
export async function whoAmI(cluster: Pick<Cluster, "request">, options: RequestOptions = {}): Promise<string> {
  const review = await cluster.request({
    ...options,
    method: "POST",
    path: `/apis/${apiVersion}/selfsubjectreviews`,
    // A review stores nothing. As a dry run, it doesn't count as a write either.
    query: { dryRun: "All" },
    body: { apiVersion, kind: "SelfSubjectReview" },
    isExpected: (body) => typeof userIn(body) === "string",
  });
  return String(userIn(review));
}
