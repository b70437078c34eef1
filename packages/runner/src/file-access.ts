import { AsyncLocalStorage } from "node:async_hooks";
import childProcess from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { callSites, handoff } from "@keelson/program";

// A process has one working directory, and the programs that share it each need their own. So the functions that take a
// path are wrapped, and resolve it by the program whose code is running. The same wrappers tell what a program reads.

/** Is told what a program does with the file system. Every path is absolute. */
export interface FileObserver {
  /** The program is about to read a file, or to look for it. */
  reads(file: string): void;
  lists(folder: string): void;
  /** Keelson is about to list a folder, to find the settings. */
  findsSettings?(folder: string): void;
  /** Helm or Kustomize is about to be given a path. */
  handsOver(place: string): void;
  writes?(place: string): void;
  /**
   * The program starts a process whose reading can't be followed.
   * @param named the words of its command line, taken as paths
   * @returns what to call when the process has ended
   */
  spawns(named: string[]): (() => void) | void;
}

/** How one program sees the file system. */
export interface FileAccess {
  /** The program's working directory, if that is not the process's. */
  directory?: string | undefined;
  observer?: FileObserver | undefined;
  /** Whether the program's own code has begun. Before that, Keelson lists folders to find the settings. */
  hasBegun?: boolean;
}

const current = new AsyncLocalStorage<FileAccess>();

type Holder = Record<string, unknown>;
type Call = (...args: unknown[]) => unknown;

/** Wraps a function in place. The wrapper has the function's own properties, such as `realpath.native`. */
function wrap(
  holder: object,
  name: string,
  around: (call: Call, args: unknown[], access: FileAccess, self: unknown) => unknown,
): void {
  const original = (holder as Holder)[name];
  if (typeof original !== "function") return;
  (holder as Holder)[name] = new Proxy(original, {
    apply(target, self, args: unknown[]) {
      const [access, call] = [current.getStore(), (...given: unknown[]): unknown => Reflect.apply(target, self, given)];
      return access ? around(call, args, access, self) : call(...args);
    },
  });
}

const READING = "access createReadStream exists lstat openAsBlob readFile readlink realpath stat statfs watch";
const WRITING = "appendFile chmod chown createWriteStream mkdir mkdtemp rm rmdir truncate unlink utimes writeFile";

type Use = "reads" | "lists" | "writes" | "opens";

/** The functions of `fs`, with what each does to the path in each of its first arguments. */
const FUNCTIONS: [names: string, ...uses: (Use | undefined)[]][] = [
  [READING, "reads"],
  ["open", "opens"],
  ["readdir opendir", "lists"],
  [WRITING, "writes"],
  ["copyFile cp link rename", "reads", "writes"],
  ["symlink", undefined, "writes"],
];

function opensToWrite(flags: unknown): boolean {
  const { O_WRONLY, O_RDWR } = fs.constants;
  return typeof flags === "number"
    ? (flags & (O_WRONLY | O_RDWR)) !== 0
    : typeof flags === "string" && /[wa+]/.test(flags);
}

/** Tells an observer of something. What the observer itself reads is not observed. */
const unobserved = <T>(tell: () => T): T => current.run({}, tell);

function wrapFileSystem(): void {
  for (const [names, ...uses] of FUNCTIONS) {
    const around: Parameters<typeof wrap>[2] = (call, args, { directory, observer, hasBegun }) => {
      uses.forEach((use, position) => {
        const given = args[position];
        if (use && directory && typeof given === "string" && given && !path.isAbsolute(given))
          args[position] = directory + path.sep + given;
        const place = given instanceof URL ? fileURLToPath(given) : args[position];
        if (!use || !observer || typeof place !== "string") return;
        if (use === "lists" && handoff.isCompiling) return;
        if (use === "lists" && !hasBegun) return unobserved(() => observer.findsSettings?.(path.resolve(place)));
        const method = use !== "opens" ? use : opensToWrite(args[1]) ? "writes" : "reads";
        unobserved(() => observer[method]?.(path.resolve(place)));
      });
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

/** Returns what to call when the process has ended. */
function noteProcess(observer: FileObserver, folder: string, words: unknown[], isOwn: boolean): (() => void) | void {
  const [program = "", ...rest] = words.map(String);
  // A post-renderer is the user's own program, though Keelson starts it.
  const isKnown =
    program === process.execPath || /^(helm|kustomize|kubectl|sops|git)(\.exe)?$/.test(path.basename(program));
  if (isOwn && isKnown && !rest.some((word) => word.startsWith("--post-renderer"))) {
    for (const word of rest) if (/^[./]/.test(word)) unobserved(() => observer.handsOver(path.resolve(folder, word)));
    return;
  }
  const named = [program, ...rest].flatMap((word) => word.match(/[^\s"'=;|&<>()]+/g) ?? []);
  const ended = unobserved(() => observer.spawns(named.map((word) => path.resolve(folder, word))));
  if (ended) return () => unobserved(ended);
}

function wrapProcesses(): void {
  const [cwd, chdir] = [process.cwd.bind(process), process.chdir.bind(process)];
  wrap(process, "cwd", (call, _args, { directory }) => directory ?? call());
  wrap(process, "chdir", (call, [folder], access) =>
    access.directory ? void (access.directory = fs.realpathSync(folder as string)) : call(folder),
  );
  // Every asynchronous way to start a process ends in this method.
  wrap(childProcess.ChildProcess.prototype, "spawn", (call, [given], { directory = cwd(), observer }, child) => {
    const options = given as { cwd?: string; args?: unknown[] };
    const folder = path.resolve(directory, options.cwd ?? ".");
    const ended = observer && noteProcess(observer, folder, options.args ?? [], isStartedByKeelson());
    if (ended) (child as childProcess.ChildProcess).once("exit", ended);
    return call({ ...options, cwd: folder });
  });
  for (const name of ["spawnSync", "execSync", "execFileSync"])
    wrap(childProcess, name, (call, args, { directory = cwd(), observer }) => {
      const words = [args[0], ...(Array.isArray(args[1]) ? (args[1] as unknown[]) : [])];
      const ended = observer && noteProcess(observer, directory, words, isStartedByKeelson());
      const real = cwd();
      chdir(directory);
      try {
        return call(...args);
      } finally {
        chdir(real);
        ended?.();
      }
    });
}

let isWrapped = false;

/** Runs code, and all that it starts, with its own view of the file system. */
export function withFileAccess<T>(access: FileAccess, action: () => T): T {
  if (!isWrapped) {
    isWrapped = true;
    wrapFileSystem();
    wrapProcesses();
    syncBuiltinESMExports();
  }
  return current.run(access, action);
}
