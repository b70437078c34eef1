export * from "./public";
export { flagName } from "./flags";
export { groupBy, memo } from "./model/collections";
export { parseDurationMs } from "./model/durations";
export { type OptionNamer, nameOptions } from "./model/errors";

export { countRetained, dangerRank, isDestructive, summarizeSteps } from "./model/events";
export { type Conditions, countConditions, describeAuthor, describeDrift, formatTime, hasDrifted } from "./model/drift";
export { Owner } from "./model/owner";
export { HOME, listSome, nameSome, formatTitle } from "./model/identity";
export type { StackSettings } from "./model/settings";
export * from "./operations";
export type { Inspectable } from "./session/session";
export type { Rehearsal } from "./features/rehearsal";
export { toSubject } from "./features/policies/subject";
export { listChangesBetween } from "./manifests/diff";
export type { Invocation } from "./operations/command";
export type { RenderSettings, RenderedResource, Rendering } from "./operations/render";
export type { RenderedHooks } from "./roles/hooks/render";
export type { StackSummary } from "./operations/stacks";
export type { ChangeMonitor, ClusterMonitor, StackMonitor } from "./monitor";
export type { StackStanding } from "./model/standing";
export type { Observations } from "./monitor/types";
export type * from "./monitor/types";

/** What keeps an eye on live stacks. It is loaded on demand. */
export const loadMonitors = (): Promise<typeof import("./monitor")> => import("./monitor");

export { type Contract, NO_CONTRACT, keysMeantBy } from "./model/contract";
export { type Footprint, type FootprintObject, type Migrant, type Transfer, type Upstream } from "./model/footprint";
export { unpackUnknown } from "./model/footprint";
export { SAVED_PLAN_FORMAT, type SavedPlans, readSavedPlans, writePlanFile } from "./features/saved-plans/file";
export { orderBreakingCycles, reachableFrom } from "./model/order";
export type { MoveRequest } from "./operations/move";
export type { Review, ReviewRequest } from "./operations/review";
export type { Promotion } from "./session/session";
export { SharedLists } from "./session/shared-lists";

/** The operations on more than one stack. They are loaded on demand. */
export const loadMove = (): Promise<typeof import("./operations/move")> => import("./operations/move");
export const loadReview = (): Promise<typeof import("./operations/review")> => import("./operations/review");
