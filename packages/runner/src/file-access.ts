import { AsyncLocalStorage } from "node:async_hooks";
import childProcess from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { callSites, handoff } from "@keelson/program";

// A process has one working directory, and the programs that share it each need their own. So the functions that take a
// path are wrapped, and resolve it by the program whose code is running. The same wrappers tell what a program reads.

/** What a program has read, as absolute paths. */
export interface FileTrace {
  /** The files that it has read or looked for. */
  files: Set<string>;
  /** The folders that it has listed. */
  listed: Set<string>;
  /** The paths that were handed to Helm or Kustomize. */
  handedOver: Set<string>;
  /** The files of the installed packages that it imports. */
  packages: Set<string>;
  /** Whether it has started a process whose reading can't be followed. */
  hasSpawned: boolean;
}

/** How one program sees the file system. */
export interface FileAccess {
  directory: string;
  trace?: FileTrace | undefined;
  /** Whether the program's own code has begun. Before that, Keelson lists folders to find the settings. */
  hasBegun?: boolean;
}

export const emptyTrace = (): FileTrace => ({
  files: new Set(),
  listed: new Set(),
  handedOver: new Set(),
  packages: new Set(),
  hasSpawned: false,
});

const current = new AsyncLocalStorage<FileAccess>();

type Holder = Record<string, unknown>;
type Call = (...args: unknown[]) => unknown;

/** Wraps a function in place. The wrapper has the function's own properties, such as `realpath.native`. */
function wrap(
  holder: object,
  name: string,
  around: (call: Call, args: unknown[], access: FileAccess) => unknown,
): void {
  const original = (holder as Holder)[name];
  if (typeof original !== "function") return;
  (holder as Holder)[name] = new Proxy(original, {
    apply(target, self, args: unknown[]) {
      const [access, call] = [current.getStore(), (...given: unknown[]): unknown => Reflect.apply(target, self, given)];
      return access ? around(call, args, access) : call(...args);
    },
  });
}

const READING = "access createReadStream exists lstat open openAsBlob readFile readlink realpath stat statfs watch";
const WRITING = "appendFile chmod chown createWriteStream mkdir mkdtemp rm rmdir truncate unlink utimes writeFile";
/** The functions of `fs`, with the positions of their paths. */
const FUNCTIONS: [names: string, paths: number[], notes?: "files" | "listed"][] = [
  [READING, [0], "files"],
  ["readdir opendir", [0], "listed"],
  [WRITING, [0]],
  ["copyFile cp link rename", [0, 1], "files"],
  ["symlink", [1]],
];

function wrapFileSystem(): void {
  for (const [names, positions, notes] of FUNCTIONS) {
    const around: Parameters<typeof wrap>[2] = (call, args, { directory, trace, hasBegun }) => {
      for (const position of positions) {
        const given = args[position];
        if (typeof given === "string" && given && !path.isAbsolute(given))
          args[position] = directory + path.sep + given;
      }
      const file = args[0] instanceof URL ? fileURLToPath(args[0]) : args[0];
      const isNoted = notes === "files" || (notes === "listed" && hasBegun && !handoff.isCompiling);
      if (trace && isNoted && typeof file === "string") trace[notes].add(path.resolve(file));
      return call(...args);
    };
    for (const name of names.split(" ")) {
      for (const variant of [name, `${name}Sync`]) wrap(fs, variant, around);
      wrap(fs.promises, name, around);
    }
    if (names === READING) for (const realpath of [fs.realpath, fs.realpathSync]) wrap(realpath, "native", around);
  }
}

/** Whether the code that starts a process is Keelson's own: the first caller that is neither a wrapper nor Node's. */
function isStartedByKeelson(): boolean {
  const files = callSites().map((site) => site.getFileName() ?? "node:");
  const [, wrappers] = files;
  const caller = files.slice(1).find((file) => file !== wrappers && !file.startsWith("node:"));
  return caller !== undefined && path.dirname(caller) === __dirname;
}

function noteProcess({ trace, directory }: FileAccess, words: readonly unknown[], isOwn: boolean): void {
  if (!trace) return;
  const [program = "", ...rest] = words.map(String);
  // A post-renderer is the user's own program, though Keelson starts it.
  const isKnown =
    program === process.execPath || /^(helm|kustomize|kubectl|sops|git)(\.exe)?$/.test(path.basename(program));
  if (!isOwn || !isKnown || rest.some((word) => word.startsWith("--post-renderer"))) trace.hasSpawned = true;
  else for (const word of rest) if (/^[./]/.test(word)) trace.handedOver.add(path.resolve(directory, word));
}

function wrapProcesses(): void {
  const [cwd, chdir] = [process.cwd.bind(process), process.chdir.bind(process)];
  wrap(process, "cwd", (_call, _args, { directory }) => directory);
  wrap(process, "chdir", (_call, [folder], access) => void (access.directory = fs.realpathSync(folder as string)));
  // Every asynchronous way to start a process ends in this method.
  wrap(childProcess.ChildProcess.prototype, "spawn", (call, [given], access) => {
    const options = given as { cwd?: string; args?: unknown[] };
    noteProcess(access, options.args ?? [], access.trace !== undefined && isStartedByKeelson());
    return call({ ...options, cwd: path.resolve(access.directory, options.cwd ?? ".") });
  });
  for (const name of ["spawnSync", "execSync", "execFileSync"])
    wrap(childProcess, name, (call, args, access) => {
      const [program, words] = args;
      noteProcess(
        access,
        [program, ...(Array.isArray(words) ? (words as unknown[]) : [])],
        access.trace !== undefined && isStartedByKeelson(),
      );
      const real = cwd();
      chdir(access.directory);
      try {
        return call(...args);
      } finally {
        chdir(real);
      }
    });
}

let isWrapped = false;

/** Runs code, and all that it starts, with a working directory of its own. */
export function withFileAccess<T>(access: FileAccess, action: () => T): T {
  if (!isWrapped) {
    isWrapped = true;
    wrapFileSystem();
    wrapProcesses();
    syncBuiltinESMExports();
  }
  return current.run(access, action);
}
