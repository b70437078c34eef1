import { type RunRequest, loadStack } from "@keelson/runner";
import type { Context } from "../context";
import { divertingOutput } from "./clean-output";
import { ambientRedactor } from "./masking";

/** Loads a stack in this process. A command that runs one program once has nothing to isolate it from. */
export const loadHere = ({ args, script, terminal }: Context, request: RunRequest): ReturnType<typeof loadStack> =>
  loadStack(request, {
    redactor: ambientRedactor(),
    onNotice: terminal.err,
    isMainScript: script !== undefined,
    whileLoading: (load) => divertingOutput(args, load),
  });
