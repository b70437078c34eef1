export * from "./public";
export { flagName } from "./flags";
export { groupBy } from "./model/collections";
export { parseDurationMs } from "./model/durations";
export { type OptionNamer, nameOptions } from "./model/errors";

export { dangerRank, hasDrifted, isDestructive, summarizeSteps } from "./model/events";
export { listSome, formatTitle } from "./model/identity";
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
export type { ClusterMonitor, StackMonitor } from "./monitor";
export type * from "./monitor/types";

/** What keeps an eye on live stacks. It is loaded on demand. */
export const loadMonitors = (): Promise<typeof import("./monitor")> => import("./monitor");
