import path from "node:path";
import { type Fields, KeelsonError, getField, isRecord } from "@keelson/core";
import type { Jiti, TransformOptions } from "jiti";
import { privateCache } from "./cache-folder";
import { type RunArgs, handoff } from "./handoff";
import { redirectRequires, type StandIns } from "./stand-ins";

/** A module's exports as outputs. As in Pulumi, a function that is the whole export is the program itself. */
async function resolveOutputs(exported: unknown): Promise<unknown> {
  const module = (exported ?? {}) as Fields;
  // jiti answers `default` with the module itself if it has none.
  const main = typeof exported === "function" ? exported : getField(module, "default");
  const named =
    typeof exported === "function"
      ? {}
      : Object.fromEntries(Object.entries(module).filter(([key]) => key !== "default"));
  const result: unknown = await (typeof main === "function" && !/^class\b/.test(String(main)) ? main() : main);
  if (isRecord(result)) return { ...result, ...named };
  return Object.keys(named).length > 0 && result !== undefined ? { ...named, default: result } : (result ?? named);
}

export interface LoadOptions {
  /** What the program gets for `keelson`, so that its classes and the engine are of one release. */
  sdk: object;
  /** What it and its libraries get for other modules. */
  standIns: StandIns;
  /** Compiles a class's field without a value to nothing, as TypeScript does below ES2022. */
  assignsFields: boolean;
}

/** `keelson/core/v1` is the namespace `core.v1`. */
function subpath(sdk: object, specifier: string): object | undefined {
  const [root, ...names] = specifier.split("/");
  const found =
    root === "keelson" ? names.reduce<unknown>((part, name) => (part as Fields | undefined)?.[name], sdk) : undefined;
  return typeof found === "object" && found !== null ? found : undefined;
}

const loadCompiler = (): Promise<[typeof import("jiti"), typeof import("./transpile")]> =>
  Promise.all([import("jiti"), import("./transpile")]);

/** For a process that has time to spare before its program is to run. */
export async function preloadCompiler(): Promise<void> {
  const [, { transpileQuickly }] = await loadCompiler();
  transpileQuickly(
    { source: 'import a from "a"; export const b: number = a;', filename: "warm-up.ts", ts: true },
    false,
  );
}

async function createLoader(file: string, { sdk, standIns, assignsFields }: LoadOptions): Promise<Jiti> {
  const [{ createJiti }, { transpileQuickly, withoutEmptyFields }] = await loadCompiler();
  const entry = path.resolve(file);
  const withBabel = (options: TransformOptions): string =>
    createJiti(entry, { fsCache: false }).transform(
      assignsFields && options.ts ? { ...options, babel: { plugins: [withoutEmptyFields] } } : options,
    );
  const virtual = (specifier: string | symbol): object | undefined =>
    subpath(sdk, String(specifier)) ?? standIns(String(specifier));
  return createJiti(entry, {
    transform: (options) => ({ code: transpileQuickly(options, assignsFields) ?? withBabel(options) }),
    fsCache: privateCache(assignsFields ? "programs-es2020" : "programs") ?? false,
    tsconfigPaths: true,
    virtualModules: new Proxy({}, { has: (_, name) => virtual(name) !== undefined, get: (_, name) => virtual(name) }),
  });
}

/** Runs a file that is no program, and gives its exports. The rest of the process keeps the modules that it has. */
export async function importModule(file: string, options: LoadOptions): Promise<unknown> {
  const jiti = await createLoader(file, options);
  const restore = redirectRequires(options.standIns);
  return jiti.import(file).finally(restore);
}

/** Runs a program's file, without type checking. */
export async function loadProgram(
  file: string,
  options: LoadOptions,
): Promise<{ args: RunArgs | undefined; outputs: unknown }> {
  let args: RunArgs | undefined;
  handoff.receive = (given) => void (args = given);
  const jiti = await createLoader(file, options);
  redirectRequires(options.standIns);
  const finished = jiti.import(path.resolve(file)).then(resolveOutputs);
  const stalled = new Promise<never>((_, reject) => {
    const stall = (): void =>
      reject(
        new KeelsonError(
          `${file} waits for something that can never happen. If it awaits an Output, use apply() instead.`,
        ),
      );
    process.once("beforeExit", stall);
    void finished.finally(() => process.off("beforeExit", stall)).catch(() => {});
  });
  const outputs = await Promise.race([finished, stalled]);
  return {
    outputs,
    // It may yet call `run`.
    get args() {
      return args;
    },
  };
}
