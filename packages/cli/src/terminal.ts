import { withoutControlCodes } from "@keelson/engine";
import { createColors } from "picocolors";
import { wrapFor } from "./render/wrap";

export type Colors = ReturnType<typeof createColors>;

/** Where commands print. Results go to `out`, and all else to `err`. Both add the newline. */
export interface Terminal {
  out(text: string): void;
  err(text: string): void;
  colors: Colors;
  /** Strips control codes from text that isn't ours. */
  clean(text: string): string;
}

/** Whether a person is watching this stream, so that it may be redrawn. */
export function isInteractive(stream: NodeJS.WriteStream): boolean {
  const { TERM, CI } = process.env;
  return stream.isTTY === true && TERM !== "dumb" && (!CI || CI === "false");
}

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const forced = FORCE_COLOR !== undefined && !["0", "false"].includes(FORCE_COLOR);
  return createColors(!NO_COLOR && (forced || (stream.isTTY === true && TERM !== "dumb")));
}

export function processTerminal(): Terminal {
  // A reader such as `head` may go away. That must neither print a trace nor end a run half way.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  return {
    out: (text) => void process.stdout.write(`${text}\n`),
    err: (text) => void process.stderr.write(`${wrapFor(process.stderr, text)}\n`),
    colors: colorsFor(process.stdout),
    clean: withoutControlCodes,
  };
}

/** Exits once all that was printed has been written, even if the program has left a timer or a socket open. */
export async function exit(code: number): Promise<never> {
  const flush = (stream: NodeJS.WriteStream): Promise<unknown> => new Promise((resolve) => stream.write("", resolve));
  await Promise.all([flush(process.stdout), flush(process.stderr)]);
  process.exit(code);
}
