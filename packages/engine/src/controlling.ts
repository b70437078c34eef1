// The part of the engine that only the controller uses.

export { accountName } from "./features/reconcile/setting";
export { flagName } from "./flags";
export { contentMark } from "./manifests/manifest";
export { memo } from "./model/collections";
export { canonical } from "./model/digest";
export { NO_MANAGER, describeAuthor } from "./model/drift";
export type { Result, Step } from "./model/events";
export { formatTitle } from "./model/identity";
export { isEditor } from "./model/managers";
export { STACK_LABEL, shortHash } from "./model/owner";
export { Owner } from "./model/owner";
export type { Invocation } from "./operations/command";
export * from "./operations/reconcile";
export { KNOWN } from "./session/connection";
export { type Driver, liveDriver } from "./session/driver";
export { STATE_LABEL, STATE_OWNER_ANNOTATION } from "./state/state-secrets";
export { RECONCILE_LABEL, SHARD_LABEL, decodeSummary } from "./state/summary";
