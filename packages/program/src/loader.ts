import { createRequire } from "node:module";
import path from "node:path";
import { type Fields, KeelsonError, getField, isRecord } from "@keelson/core";
import { exports as entryPoints } from "../../../package.json";
import type { PulumiRuntime } from "./compiler/types";
import { type RunArgs, handoff } from "./handoff";
import { forgetCompiled } from "./modules/compiled";
import { importFile } from "./modules/registry";
import { redirectRequires, type StandIns } from "./stand-ins";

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

export interface LoadOptions {
  /** What the program gets for `keelson`, so that its classes and the engine are of one release. */
  sdk: object;
  /** What it and its libraries get for other modules. */
  standIns: StandIns;
  pulumi?: PulumiRuntime | undefined;
}

/** `keelson/core/v1` is the namespace `core.v1`. An entry point of the package comes before the API group of its name. */
function keelsonModule(sdk: object, specifier: string): object | undefined {
  const [root, ...names] = specifier.split("/");
  if (root !== "keelson") return undefined;
  const entry = (entryPoints as Record<string, unknown>)[[".", ...names].join("/")];
  if (names.length > 0 && isRecord(entry))
    return createRequire(__filename)(`./${path.basename(String(entry.default))}`) as object;
  const found = names.reduce<unknown>((part, name) => (part as Fields | undefined)?.[name], sdk);
  return typeof found === "object" && found !== null ? found : undefined;
}

function run(file: string, { sdk, standIns, pulumi }: LoadOptions): Promise<unknown> {
  const provided: StandIns = (specifier) => keelsonModule(sdk, specifier) ?? standIns(specifier);
  return importFile(file, { standIns: provided, pulumi, compiled: new Map() }).catch((error: unknown) => {
    if ((error as Error | undefined)?.name === "ReferenceError") forgetCompiled();
    throw error;
  });
}

/** Runs a file that is no program, and gives its exports. The rest of the process keeps the modules that it has. */
export function importModule(file: string, options: LoadOptions): Promise<unknown> {
  const restore = redirectRequires(options.standIns);
  return run(file, options).finally(restore);
}

/** Runs a program's file, without type checking. */
export async function loadProgram(
  file: string,
  options: LoadOptions,
): Promise<{ args: RunArgs | undefined; outputs: unknown }> {
  let args: RunArgs | undefined;
  handoff.receive = (given) => void (args = given);
  redirectRequires(options.standIns);
  const finished = run(file, options).then(resolveOutputs);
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
