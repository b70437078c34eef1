import { spawn } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchDirectory } from "./sandbox";

export const ROOT = path.resolve(__dirname, "..");
export const BIN = path.join(ROOT, "dist/bin.js");

export interface Ended {
  code: number | null;
  out: string;
  err: string;
}

/** A user's folder with these files, in which `keelson` is the built package. */
export function project(files: Record<string, string | Buffer>, env: Record<string, string> = {}) {
  const folder = scratchDirectory();
  const write = (name: string, content: string | Buffer) => {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  };
  for (const [name, content] of Object.entries({ "package.json": '{ "name": "demo" }', ...files }))
    write(name, content);
  mkdirSync(path.join(folder, "node_modules"), { recursive: true });
  symlinkSync(ROOT, path.join(folder, "node_modules/keelson"));

  const start = (command: string, args: string[], more: Record<string, string> = {}) => {
    const child = spawn(command, args, {
      cwd: folder,
      env: { ...process.env, FORCE_COLOR: undefined, ...env, ...more },
      stdio: "pipe",
    });
    const printed = { out: "", err: "" };
    child.stdout.on("data", (chunk) => (printed.out += chunk));
    child.stderr.on("data", (chunk) => (printed.err += chunk));
    const ended = new Promise<Ended>((resolve) => child.on("close", (code) => resolve({ code, ...printed })));
    return { child, printed, ended };
  };
  return {
    folder,
    write,
    start,
    keelson: (...args: string[]) => start(process.execPath, [BIN, ...args]).ended,
    /** Starts a program as the main script. */
    node: (...args: string[]) => start(process.execPath, args).ended,
  };
}

export async function eventually(check: () => boolean | Promise<boolean>): Promise<void> {
  while (!(await check())) await new Promise((resolve) => setTimeout(resolve, 50));
}
