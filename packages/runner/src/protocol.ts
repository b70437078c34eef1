import type { Result, Step } from "../../engine/src/public";
import type { Among, LoadFacts, MemberResult, RunListener, RunRequest } from "./request";

export type Notification = Exclude<keyof RunListener, "signal" | "confirm" | "onInput">;

/** From a `Runner` to its process. `id` tells the runs apart. */
export type Order =
  | { type: "preload" | "close" }
  | { type: "load"; id: number; request: RunRequest; sharesProcess: boolean; reportsInputs: boolean }
  | { type: "execute"; id: number; listeners: (keyof RunListener)[]; among: Partial<Among> | undefined }
  | { type: "answer"; id: number; agreed: boolean; error?: string }
  | { type: "cancel"; id: number };

/** From the process to its `Runner`. A step that has been sent before comes with only its `id` and `outcome`. */
export type Reply =
  | { type: "loaded"; facts: LoadFacts; stack: string | undefined; failure: Result | undefined }
  | { type: Notification; value: unknown }
  | { type: "confirm"; steps: Step[] }
  | { type: "result"; result: MemberResult };

/** A program's libraries may call `process.send` too, so a reply travels under a key of its own. */
export interface Envelope {
  keelson?: Reply & { id: number };
}

/**
 * The descriptor on which the process reports inputs, a line of JSON for each. Its writes block, where the messages of a
 * program in an endless loop might never leave.
 */
export const INPUTS_FD = 4;

/** How long a cancelled run may take to save its state and unlock, in milliseconds. The engine allows itself less. */
export const GRACE = 5_000;
