import type { KubeObject, RequestOptions } from "@keelson/cluster";
import { anyMap } from "@keelson/core";
import * as v from "valibot";
import type { Entry, EntryWith } from "../../model/entry";
import { stringsSchema } from "../../model/schemas";
import type { DocumentKind, DocumentStore } from "../../state/document-store";
import { releaseNameSchema } from "../release/entry";

export const helmRecordsEntrySchema = v.object({
  data: v.optional(
    v.object({
      ...releaseNameSchema.entries,
      /** The names of the documents that hold copies of the records. */
      copies: stringsSchema,
      /** The names of all the Secrets of those documents. */
      secrets: stringsSchema,
    }),
  ),
});

export type HelmRecordsEntry = EntryWith<typeof helmRecordsEntrySchema>;

export const helmRecordsData = (entry: Entry | undefined): HelmRecordsEntry["data"] =>
  entry?.tag === "helm-records" ? (entry as HelmRecordsEntry).data : undefined;

/** Helm's records of one release, as they were in the cluster. */
export const HELM_RECORDS: DocumentKind<{ records: readonly KubeObject[] }> = {
  role: "helm-records",
  schema: v.object({ records: v.array(anyMap<KubeObject>()) }),
  remedy: "Restore it from a backup, or delete it to do without Helm's history.",
};

/** Reads the copies of Helm's records. If a record was copied twice, the later copy counts. */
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
