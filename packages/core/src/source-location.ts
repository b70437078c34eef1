import path from "node:path";
import { fileURLToPath } from "node:url";

/** Where something was declared. */
export interface SourceLocation {
  file: string;
  line?: number | undefined;
  /** Finds the line of one of a manifest's fields. */
  lineOf?: ((path: readonly (string | number)[]) => number | undefined) | undefined;
}

const FRAME = /^\s*at (?:async )?(?:.*? \()?(.+?):(\d+):\d+\)?$/;

function isOurs(file: string): boolean {
  if (path.basename(__dirname) !== "src") return path.dirname(file) === __dirname;
  return /^[a-z]+[\\/]src[\\/]/.test(path.relative(path.join(__dirname, "../.."), file));
}

/**
 * Notes the caller of `entry`. Formatting a stack is costly, so it is put off until a message needs the line.
 * @param frames how far the user's own code may be. Each frame costs time, and memory for the whole run.
 */
export function captureLocation(entry: object, frames = Error.stackTraceLimit): () => SourceLocation | undefined {
  const holder: { stack?: string } = {};
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = frames;
  Error.captureStackTrace(holder, entry as () => void);
  Error.stackTraceLimit = stackTraceLimit;
  return () => locationIn(holder.stack);
}

/** The first frame of a stack trace that is the user's own code. */
export function locationIn(stack: string | undefined): SourceLocation | undefined {
  for (const frame of String(stack).split("\n")) {
    const [, place, line] = FRAME.exec(frame) ?? [];
    if (!place || place.startsWith("node:")) continue;
    const file = place.startsWith("file://") ? fileURLToPath(place) : place;
    if (!isOurs(file) && !/node_modules[\\/](ts-node|tsx)[\\/]/.test(file)) return { file, line: Number(line) };
  }
  return undefined;
}

let shownFrom: string | undefined;

/** Makes locations relative to the folder in which a command was typed, when it works in others. */
export const showLocationsFrom = (folder: string): void => void (shownFrom = folder);

/** `stack.ts:14`, relative to the working directory if it lies within. */
export function formatLocation({ file, line }: SourceLocation): string {
  const relative = path.isAbsolute(file) ? path.relative(shownFrom ?? process.cwd(), file) : file;
  return `${relative.startsWith("..") ? file : relative}${line === undefined ? "" : `:${line}`}`;
}
