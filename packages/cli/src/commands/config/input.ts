import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { KeelsonError } from "@keelson/core";

/** The most bytes that a Secret can hold. */
const LIMIT = 1024 * 1024;

async function prompt(key: string, hidden: boolean): Promise<string> {
  const output = hidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const reader = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
  const question = `Value of ${key}${hidden ? " (hidden)" : ""}: `;
  if (hidden) process.stderr.write(question);
  const lines: string[] = [];
  // The lines of a paste come together, and those after the first must not go to the shell.
  let timer: NodeJS.Timeout | undefined;
  reader.on("line", (line) => {
    lines.push(line);
    clearTimeout(timer);
    timer = setTimeout(() => reader.close(), 100);
  });
  reader.setPrompt(question);
  reader.prompt();
  await new Promise((resolve) => reader.once("close", resolve));
  if (hidden || lines.length === 0) process.stderr.write("\n");
  if (lines.length === 0) throw new KeelsonError("Cancelled. Nothing was changed.");
  if (lines.length > 1 || reader.line)
    throw new KeelsonError("That was more than one line. Nothing was changed. Pipe such a value into this command.");
  return lines[0]!;
}

async function readPipe(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > LIMIT) throw new KeelsonError("The value is larger than the limit of 1 MiB.");
    chunks.push(chunk);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new KeelsonError("The value is not UTF-8 text. Give it in base64.");
  }
}

/** A value that is not on the command line. A single line loses the line break that `echo` adds; a file of several keeps it. */
export async function readValue(key: string, { hidden }: { hidden: boolean }): Promise<string> {
  return process.stdin.isTTY ? prompt(key, hidden) : (await readPipe()).replace(/^(.*)\r?\n$/, "$1");
}
