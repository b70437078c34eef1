import { SourceMap, type SourceMapPayload } from "node:module";
import { compileFunction } from "node:vm";

const maps = new Map<string, () => SourceMap>();

const FRAME = /^(\s*at (?:async )?(?:.*? \()?)(.+?):(\d+):(\d+)(\)?)$/gm;

function inSource(frame: string, before: string, file: string, line: string, column: string, after: string): string {
  const entry = maps
    .get(file)?.()
    .findEntry(Number(line) - 1, Number(column) - 1);
  if (!entry || !("originalLine" in entry)) return frame;
  return `${before}${file}:${entry.originalLine + 1}:${entry.originalColumn + 1}${after}`;
}

/**
 * Has stack traces give the lines of a compiled file's source. Node's own support would also read the maps of Keelson
 * and of every library, at each start.
 */
export function mapStackTraces(file: string, mappings: string): void {
  if (maps.size === 0) {
    const format = Error.prepareStackTrace;
    Error.prepareStackTrace = (error, frames): unknown => {
      const stack: unknown = format ? format(error, frames) : [error, ...frames].join("\n    at ");
      return typeof stack === "string" ? stack.replace(FRAME, inSource) : stack;
    };
  }
  let map: SourceMap | undefined;
  const payload: SourceMapPayload = {
    version: 3,
    file,
    sources: [file],
    sourcesContent: [],
    sourceRoot: "",
    names: [],
    mappings,
  };
  maps.set(file, () => (map ??= new SourceMap(payload)));
}

export const syntaxError = (message: string, file: string, line: number): SyntaxError =>
  Object.assign(new SyntaxError(message), { stack: `SyntaxError: ${message}\n    at ${file}:${line}:1` });

/** Makes a function of a file's code. V8 names the line of a syntax error ahead of the stack trace, and not in a frame. */
export function toFunction(file: string, code: string, parameters: string[]): ReturnType<typeof compileFunction> {
  try {
    return compileFunction(code, parameters, { filename: file });
  } catch (error) {
    const { message, stack = "" } = error as Error;
    const line = parseInt(stack.slice(file.length + 1));
    // The start of a line has no entry of its own, so the entry for its end is taken.
    const entry = maps
      .get(file)?.()
      .findEntry(line - 1, Infinity);
    throw line ? syntaxError(message, file, entry && "originalLine" in entry ? entry.originalLine + 1 : line) : error;
  }
}
