import type { Role } from "../../pipeline/role";
import { internalResource, keyByRelease } from "../internal";
import { retireHelmRecords } from "./apply";
import { type HelmRecordsEntry, helmRecordsEntrySchema } from "./entry";
import { planHelmRecords } from "./plan";

/** Helm's own records of an adopted release. They are copied into the stack's state, and then deleted. */
export const helmRecordsRole: Role<HelmRecordsEntry> = {
  ...internalResource("HelmRecords"),
  isBookkeeping: true,
  entrySchema: helmRecordsEntrySchema,
  documents: ({ data }) => data?.secrets,
  key: keyByRelease,
  plan: planHelmRecords,
  // Helm's records are gone, so an undone run must keep the copies.
  isNew: () => false,
  apply: retireHelmRecords,
};
