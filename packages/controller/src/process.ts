import { setFlagsFromString } from "node:v8";
import { errorMessage, withoutControlCodes } from "@keelson/core";
import { type ControllerOptions, runController } from "./controller";

/** Runs the controller as all that this process does. */
export function run(options: Omit<ControllerOptions, "log">): Promise<void> {
  // With memory to spare, V8 lets garbage grow to several times what is live, and its young generation to 48 MB.
  setFlagsFromString("--heap-growing-percent=20");
  setFlagsFromString("--semi-space-growth-factor=1");
  const log = (line: string): void => console.log(`${new Date().toISOString()} ${withoutControlCodes(line)}`);
  // A fault that one stack's state provokes must not end the care of all others.
  process.on("unhandledRejection", (error) => log(`An error was not handled: ${errorMessage(error)}`));
  return runController({ ...options, log, measuresProcess: true });
}
