import type { RequestOptions } from "@keelson/cluster";
import { type HelmRecord, type ReleaseRendering, getField } from "@keelson/core";
import * as v from "valibot";
import type { DocumentKind, DocumentStore } from "../../state/document-store";
import type { StoredRendering } from "./entry";

export const RENDERING: DocumentKind<ReleaseRendering> = {
  role: "rendering",
  // Every preview reads the rendering, so its chunks are large.
  chunked: { list: "objects", leastBytes: 2 ** 17 },
  schema: v.object({
    record: v.custom<HelmRecord>((record) => typeof getField(record, "version") === "number"),
    shownNotes: v.string(),
  }),
  remedy: "Restore it from a backup, or delete it and run up, which renders the chart anew.",
};

/** Reads a stored rendering. Resolves to undefined if its Secret has been deleted. */
export async function readRendering(
  store: DocumentStore,
  { secrets: [name = ""] }: StoredRendering,
  options: RequestOptions,
): Promise<ReleaseRendering | undefined> {
  return (await store.read(name, RENDERING, options))?.document;
}
