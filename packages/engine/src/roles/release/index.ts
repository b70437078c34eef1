import type { ReleaseBody } from "@keelson/core";
import { NO_PROPERTIES, argumentsAs } from "../../model/nodes";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import type { Role } from "../../pipeline/role";
import { internalResource, keyByRelease } from "../internal";
import { type ReleaseEntry, type StoredRendering, releaseEntrySchema } from "./entry";
import { type StoreRelease, planRelease } from "./plan";
import { RENDERING } from "./renderings";
import { executeHandOver } from "./to-helm";

async function storeRelease(
  { rendering, data: planned }: StoreRelease,
  work: ApplyContext<ReleaseEntry>,
): Promise<Outcome<ReleaseEntry>> {
  const data = rendering ? { ...planned, secrets: await work.store(RENDERING, rendering) } : planned;
  const entry = { data, declared: data.digest };
  if (rendering) await work.checkpoint(entry);
  const { lastRevision: _, unfinished: __, ...stored } = data;
  return { properties: NO_PROPERTIES, entry, record: { value: stored, secrets: [] } };
}

/** What a chart has rendered. The rendering is stored before the chart's objects are written, and a later expansion gets it back. */
export const releaseRole: Role<ReleaseEntry> = {
  ...internalResource("Rendering"),
  isBookkeeping: true,
  // What a chart has generated for the targets must be stored, for the run that deploys the rest.
  whenUntargeted: "join",
  entrySchema: releaseEntrySchema,
  documents: ({ data }) => data?.secrets,
  key: keyByRelease,
  plan: planRelease,
  // Undoing an adoption leaves the objects in the stack.
  isNew: ({ node: { body } }, hadEntry) => !hadEntry && !(body as ReleaseBody).rendering?.adopted,
  apply: storeRelease,
  remove: executeHandOver,
  componentNames: ({ data }) => data && { urn: data.chart, names: [data.release, `${data.namespace}/${data.release}`] },
  revision: {
    body: () => ({ role: "release" }),
    documents: ({ inputs }) => argumentsAs<StoredRendering>(inputs).secrets,
  },
};
