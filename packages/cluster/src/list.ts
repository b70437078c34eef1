import { ApiError } from "./errors";
import { resourcePath } from "./paths";
import type { Transport } from "./transport/transport";
import type { KubeObject, ListOptions, Request, Selection } from "./types";

interface Page {
  kind?: string;
  metadata?: { resourceVersion?: string; continue?: string };
  items?: KubeObject[] | null;
}

const PAGE_SIZE = 1_000;
const RESTARTS = 3;

export const acceptMetadata = (kind: "PartialObjectMetadata" | "PartialObjectMetadataList"): { accept: string } => ({
  accept: `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`,
});

/** Whether a body is a page of a list. Taking a login page for an empty list would make every object look deleted. */
function isPage(body: unknown): boolean {
  const { kind, items } = (body ?? {}) as Page;
  return kind !== undefined && (items === null || Array.isArray(items));
}

/** Reads all pages of one consistent snapshot. */
export async function listAll(
  transport: Transport,
  selection: Selection,
  { metadataOnly, limit = Infinity, pageSize = PAGE_SIZE, ...options }: ListOptions & Pick<Request, "explainNotFound">,
): Promise<{ items: KubeObject[]; resourceVersion: string }> {
  const { resource, namespace, labelSelector, fieldSelector } = selection;
  const path = resourcePath({ resource, namespace });
  let items: KubeObject[] = [];
  let token: string | undefined;
  for (let restarts = 0; ;) {
    let page: Page;
    try {
      page = await transport.request<Page>({
        ...options,
        method: "GET",
        path,
        query: { labelSelector, fieldSelector, limit: Math.min(pageSize, limit - items.length || 1), continue: token },
        headers: metadataOnly ? acceptMetadata("PartialObjectMetadataList") : undefined,
        isExpected: isPage,
      });
    } catch (error) {
      // The snapshot was compacted away between two pages.
      if (!(token && error instanceof ApiError && error.status === 410 && restarts++ < RESTARTS)) throw error;
      [items, token] = [[], undefined];
      continue;
    }
    for (const item of page.items ?? []) {
      item.apiVersion = resource.apiVersion;
      item.kind = resource.kind;
      if (items.length < limit) items.push(item);
    }
    token = page.metadata?.continue;
    if (!token || items.length >= limit) return { items, resourceVersion: page.metadata?.resourceVersion ?? "" };
  }
}
