// The part of the engine that users see.
export type { Change, Health, Op, PatchOperation, Result, StackEvent, Step, StepEvent, Summary } from "./events";
export type { RunOptions } from "./settings";
export { Stack, type StackOptions } from "./stack";
export type { RevisionSummary } from "./state/revision-summary";
