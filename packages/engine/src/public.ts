// The part of the engine that users see.
export type { Diagnostic } from "./model/diagnostics";
export type {
  Addition,
  Change,
  Effect,
  Health,
  Op,
  PatchOperation,
  PendingEvent,
  PendingResource,
  Result,
  StackEvent,
  Step,
  StepEvent,
  Summary,
} from "./model/events";
export type { DiffResult, RevisionSummary } from "./model/revision-summary";
export type { RunOptions } from "./model/settings";
export type { RecordedConfig, RecordedValue, RunningVersion } from "./model/versions";
export type { Certificate } from "./model/certificates";
export type { Hold, Suspension } from "./model/holds";
export type { Repair, RepairedObject } from "./model/repairs";
export type { Reconcile } from "../../program/src/reconcile";
