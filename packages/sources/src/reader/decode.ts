import { decodeText } from "@keelson/core";
import { errorAt } from "./errors";
import { limits, tooLarge } from "./limits";

export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at !== -1 && at < offset; at = text.indexOf("\n", at + 1)) line++;
  return line;
}

/** A file's text, with `\n` as its only line end. Throws for a file that is not text, or is too large. */
export function decode(content: string | Uint8Array, file: string): string {
  if (content.length > limits.bytes) throw errorAt(file, undefined, tooLarge);
  const notText = (text: string, character: string): Error =>
    errorAt(file, lineAt(text, text.indexOf(character)), "this is not UTF-8 text. Save the file as UTF-8.");
  let text: string;
  try {
    // A program's own readFileSync leaves the byte order mark in a string.
    text = typeof content === "string" ? content.replace(/^\ufeff/, "") : decodeText(content, { fatal: true });
  } catch {
    throw notText(decodeText(content as Uint8Array), "\ufffd");
  }
  if (text.includes("\0")) throw notText(text, "\0");
  return text.replace(/\r\n?/g, "\n");
}
