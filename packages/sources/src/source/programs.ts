import { spawn } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import path from "node:path";
import { KeelsonError } from "@keelson/core";
import { limits } from "../reader/limits";

export interface RunOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string | undefined;
  signal?: AbortSignal | undefined;
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The path of a program in `KEELSON_ASSETS` or on the PATH. */
export function findProgram(name: string): string | undefined {
  const folders = [process.env.KEELSON_ASSETS, process.env.PATH].flatMap((list) => list?.split(path.delimiter) ?? []);
  const file = process.platform === "win32" ? `${name}.exe` : name;
  return folders
    .filter(Boolean)
    .map((folder) => path.resolve(folder, file))
    .find(isExecutable);
}

export function notInstalled(name: string, condaPackage: string, guide: string): KeelsonError {
  return new KeelsonError(
    `The program ${name} is not on the PATH. Install it with \`brew install ${name}\`, with ` +
      `\`micromamba install -c conda-forge ${condaPackage}\`, or as ${guide} describes.`,
  );
}

/** Runs a program without a shell, and gives what it printed. A failure carries the program's own words. */
export function runProgram(program: string, args: string[], { input, ...options }: RunOptions = {}): Promise<string> {
  const name = path.basename(program);
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, options);
    const output: Buffer[] = [];
    let size = 0;
    let complaints = "";
    child.stdout.on("data", (chunk: Buffer) => {
      if ((size += chunk.length) <= limits.bytes) output.push(chunk);
      else child.kill();
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => (complaints = (complaints + text).slice(-65_536)));
    // A program that exits without reading its input is judged by its exit code.
    child.stdin.on("error", () => {}).end(input);
    child.on("error", (error) => {
      reject(
        options.signal?.aborted
          ? options.signal.reason
          : new KeelsonError(`${name} can't be started: ${error.message}`),
      );
    });
    child.on("close", (code, signal) => {
      if (size > limits.bytes) return reject(new KeelsonError(`${name} printed more than the limit of 64 MiB.`));
      if (code === 0) return resolve(Buffer.concat(output).toString());
      const words = complaints
        .slice(Math.max(0, complaints.search(/^Error: /m)))
        .replace(/^Error: |^Use --debug flag.*/gm, "")
        .trim();
      reject(new KeelsonError(`${name} failed: ${words || `it ended with ${signal ?? `exit code ${code}`}`}`));
    });
  });
}
