import type { KubeObject, RequestOptions } from "@keelson/cluster";
import type { ReleaseRendering } from "@keelson/core";
import type { Entry } from "../../model/entry";
import { type StoredRendering, helmRecordsData } from "../release/entry";
import type { DocumentKind, DocumentStore } from "../../state/document-store";

export const RENDERING: DocumentKind<ReleaseRendering> = {
  role: "rendering",
  // Every preview reads it, so its chunks are large.
  chunked: { list: "objects", leastBytes: 2 ** 17 },
  isWhole: ({ record, shownNotes }) => typeof record?.version === "number" && typeof shownNotes === "string",
  remedy: "Restore it from a backup, or delete it and run up, which renders the chart anew.",
};

/** Helm's records of one release, as they were in the cluster. */
export const HELM_RECORDS: DocumentKind<{ records: readonly KubeObject[] }> = {
  role: "helm-records",
  isWhole: ({ records }) => Array.isArray(records),
  remedy: "Restore it from a backup, or delete it to do without Helm's history.",
};

/** Undefined if its Secret has been deleted. */
export async function readRendering(
  store: DocumentStore,
  { secrets: [name = ""] }: StoredRendering,
  options: RequestOptions,
): Promise<ReleaseRendering | undefined> {
  return (await store.read(name, RENDERING, options))?.document;
}

/** Of a record that was copied twice, the later copy. */
export async function readHelmRecords(
  store: DocumentStore,
  entry: Entry | undefined,
  options: RequestOptions,
): Promise<KubeObject[]> {
  const copies = await Promise.all(
    (helmRecordsData(entry)?.copies ?? []).map((name) => store.read(name, HELM_RECORDS, options)),
  );
  const records = copies.flatMap((copy) => copy?.document.records ?? []);
  return [...new Map(records.map((record) => [record.metadata.name, record])).values()];
}
