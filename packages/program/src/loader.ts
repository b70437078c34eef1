import { createRequire } from "node:module";
import path from "node:path";
import { type Fields, KeelsonError, getField, isRecord } from "@keelson/core";
import { exports as entryPoints } from "../../../package.json";
import { type ModuleAliases, redirectRequires } from "./module-aliases";
import { forgetCompiled } from "./modules/compiled";
import { type Loader, importFile } from "./modules/registry";

/** A module's exports as outputs. As in Pulumi, a function that is the whole export is the program itself. */
async function resolveOutputs(exported: unknown): Promise<unknown> {
  const module = (exported ?? {}) as Fields;
  const main = typeof exported === "function" ? exported : getField(module, "default");
  const named =
    typeof exported === "function"
      ? {}
      : Object.fromEntries(Object.entries(module).filter(([key]) => key !== "default"));
  const isClass = Object.getOwnPropertyDescriptor(Object(main), "prototype")?.writable === false;
  const result: unknown = await (typeof main === "function" && !isClass ? main() : main);
  if (isRecord(result)) return { ...result, ...named };
  return Object.keys(named).length > 0 && result !== undefined ? { ...named, default: result } : (result ?? named);
}

export type LoadOptions = Omit<Loader, "compiled">;

/** Loads another entry point of the build. */
export const entryPoint = (name: string): object => createRequire(__filename)(`./${name}.js`) as object;

/**
 * What a program gets for `keelson`, so that its classes and the engine are of one version. `keelson/core/v1` is the
 * namespace `core.v1`. An entry point of the package comes before the API group of its name.
 */
function keelsonModule(specifier: string): object | undefined {
  const [root, ...names] = specifier.split("/");
  if (root !== "keelson") return undefined;
  const entry = (entryPoints as Record<string, unknown>)[[".", ...names].join("/")];
  if (isRecord(entry)) return entryPoint(path.basename(String(entry.default), ".js"));
  const found = names.reduce<unknown>((part, name) => (part as Fields | undefined)?.[name], entryPoint("index"));
  return typeof found === "object" && found !== null ? found : undefined;
}

function run(file: string, options: LoadOptions): Promise<unknown> {
  const aliases: ModuleAliases = (specifier) => keelsonModule(specifier) ?? options.aliases(specifier);
  return importFile(file, { ...options, aliases, compiled: new Map() }).catch((error: unknown) => {
    if ((error as Error | undefined)?.name === "ReferenceError") forgetCompiled();
    throw error;
  });
}

/** Runs a file that is no program, and gives its exports. The rest of the process keeps the modules that it has. */
export function importModule(file: string, options: LoadOptions): Promise<unknown> {
  const restore = redirectRequires(options.aliases);
  return run(file, options).finally(restore);
}

let restoreRequires: (() => void) | undefined;

/** Runs a program's file, without type checking, and gives its outputs. */
export function loadProgram(file: string, options: LoadOptions): Promise<unknown> {
  // The aliases outlast the loading, since a library may call `require` in a callback.
  restoreRequires?.();
  restoreRequires = redirectRequires(options.aliases);
  return new Promise((resolve, reject) => {
    const stall = (): void =>
      reject(
        new KeelsonError(
          `${file} waits for something that can never happen. If it awaits an Output, use apply() instead.`,
        ),
      );
    process.once("beforeExit", stall);
    void run(file, options)
      .then(resolveOutputs)
      .then(resolve, reject)
      .finally(() => process.off("beforeExit", stall));
  });
}
