import type { Subject } from "../../model/errors";
import type { StepEvent } from "../../model/events";

/** Where a step's progress is told. */
export interface Progress {
  readonly subject: Subject;
  /** Says what the step is waiting for and, with `problem`, what seems to be wrong. */
  waiting(message: string, progress?: StepEvent["progress"], problem?: string): void;
}
