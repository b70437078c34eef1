/** Who has stopped a stack's writes, when and why. */
export interface Suspension {
  /** The cluster's name for the user. It is absent where the server doesn't tell. */
  user?: string | undefined;
  /** When it began, in ISO 8601. */
  time: string;
  message?: string | undefined;
}

/** Leaves some of a stack's objects as people make them, for a time. */
export interface Hold extends Suspension {
  /** When it ends, in ISO 8601. */
  until: string;
  /** The ids of the held objects' steps, which are also the keys of their entries. */
  ids: string[];
}

/** @param clock the cluster, since this machine's clock may be wrong */
export const activeHolds = (holds: readonly Hold[] = [], clock: { now(): number }): Hold[] =>
  holds.filter(({ until }) => Date.parse(until) > clock.now());
