import { createHash } from "node:crypto";
import { readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { attempt, privateCache, readCacheFile, writeCacheFile } from "../cache-folder";
import type * as Compiler from "../compiler";
import type { Compilation, Observer, PulumiRuntime, Question, Resolution } from "../compiler/types";
import { handoff } from "../handoff";

/** The build puts the digest of `compiler.js` here. */
declare const COMPILER_DIGEST: string;

const compiler = (): typeof Compiler => createRequire(__filename)("./compiler.js") as typeof Compiler;

const digest = (content: Buffer | string): string => createHash("sha256").update(content).digest("hex");

const REPLIES: Record<Question, (file: string) => unknown> = {
  readFile: (file) => digest(readFileSync(file)),
  fileExists: (file) => statSync(file, { throwIfNoEntry: false })?.isFile(),
  directoryExists: (file) => statSync(file, { throwIfNoEntry: false })?.isDirectory(),
  realpath: (file) => realpathSync.native(file),
};

export const reply = (question: Question, file: string): string => String(attempt(() => REPLIES[question](file)));

interface Stored<T> {
  asked: [Question, string, string][];
  answer: T;
}

const used = new Set<string>();

/** The compiler's earlier answer, if all that it read from the file system is unchanged. */
function cached<T>(key: unknown[], ask: (observe: Observer) => T): T {
  const folder = privateCache("compiled");
  const file = folder && path.join(folder, digest(JSON.stringify([COMPILER_DIGEST, ...key])));
  if (file) used.add(file);
  const content = file && readCacheFile(file);
  const stored = content ? (JSON.parse(String(content)) as Stored<T>) : undefined;
  if (stored?.asked.every(([question, about, then]) => reply(question, about) === then)) return stored.answer;

  const asked = new Map<string, Stored<T>["asked"][number]>();
  let answer: T;
  handoff.isCompiling = true;
  try {
    answer = ask((question, about) => {
      if (!asked.has(question + about)) asked.set(question + about, [question, about, reply(question, about)]);
    });
  } finally {
    handoff.isCompiling = false;
  }
  if (file) writeCacheFile(file, Buffer.from(JSON.stringify({ asked: [...asked.values()], answer })));
  return answer;
}

/** Drops this run's cached code. A failed program may lack a declaration file, and the cache can't notice a new one. */
export function forgetCompiled(): void {
  for (const file of used) attempt(() => rmSync(file));
}

export const compile = (file: string, pulumi: PulumiRuntime | undefined): Compilation =>
  cached(["compile", file, pulumi], (observe) => compiler().compile(observe, file, pulumi));

/** Where some specifiers lead from a file. The default is every module that the file names. */
export const resolveImports = (file: string, specifiers?: string[]): Record<string, Resolution | null> =>
  cached(["resolve", path.resolve(file), specifiers], (observe) =>
    compiler().resolve(observe, realpathSync(file), specifiers),
  );

/** Loads TypeScript ahead of time, in a process that is waiting for its program. */
export const preloadCompiler = (): void => void compiler();
