import { createHash } from "node:crypto";
import Module, { createRequire } from "node:module";
import path from "node:path";
import { Script } from "node:vm";
import { privateCache, readCacheFile, writeCacheFile } from "../../program/src/cache-folder";

interface Compiling {
  exports: unknown;
  _compile(this: Compiling, source: string, file: string, ...rest: unknown[]): unknown;
}

/** Keelson's own chunks can be cached, since none has an `import()`, which a cached script couldn't run. */
const isCacheable = (file: string): boolean => path.dirname(file) === __dirname;

const uncached = new Map<string, Script>();

function compile(source: string, file: string, folder: string): Script {
  // Bytecode holds its file's path, which stack traces then give.
  const key = createHash("sha1").update(`${process.version} ${process.arch} ${file}\n`).update(source).digest("hex");
  const cached = path.join(folder, key);
  // V8 checks only the header of bytecode, and crashes on damage elsewhere.
  const cachedData = readCacheFile(cached);
  const script = new Script(Module.wrap(source), { filename: file, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.set(cached, script);
  return script;
}

/** Stores the bytecode. At exit, a script also holds the functions that were compiled on their first call. */
function store(): void {
  for (const [file, script] of uncached) writeCacheFile(file, script.createCachedData());
}

/** Keeps V8's bytecode between runs. Node does that itself from 22.1 on. */
export function cacheCompiledCode(): void {
  const folder = privateCache("bytecode");
  if (!folder || process.env.NODE_DISABLE_COMPILE_CACHE) return;
  const { enableCompileCache } = Module as { enableCompileCache?: (folder: string) => void };
  if (enableCompileCache) return enableCompileCache(folder);

  process.once("exit", store);
  const modules = Module.prototype as Module & Compiling;
  const original = modules._compile;
  modules._compile = function (source, file, ...rest) {
    if (!isCacheable(file)) return original.call(this, source, file, ...rest);
    const body = compile(source, file, folder).runInThisContext() as (...scope: unknown[]) => unknown;
    return body.call(this.exports, this.exports, createRequire(file), this, file, path.dirname(file));
  };
}
