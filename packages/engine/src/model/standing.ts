import type { Result } from "./events";
import type { RunningVersion } from "./versions";

/** How one stack of one program stands. */
export interface StackStanding {
  program: string;
  name: string;
  stack: string;
  context?: string | undefined;
  stateNamespace?: string | undefined;
  /** `unknown` is for a stack that can't be looked at, and `errors` says why. */
  health: "healthy" | "unhealthy" | "not deployed" | "unknown";
  running?: RunningVersion | undefined;
  /** How many objects have drifted, and how many can't be compared with what was deployed. */
  drifted: number;
  unchecked: number;
  holds: Result["holds"];
  suspended: Result["suspended"];
  /** The stacks before this one that run a later commit, or other values of the `promote` keys. */
  behind: string[];
  errors: string[];
}
