import { existsSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { KeelsonError, errorMessage } from "@keelson/core";
import {
  type ModuleAliases,
  type ModuleRegistry,
  entryPoint,
  importModule,
  isOutdated,
  nearestModule,
} from "@keelson/program";
import { type PolicyPack, collectPacks } from "./pack";

function aliasesForPacks(): ModuleAliases {
  let modules: Map<string, object> | undefined;
  return (specifier) => {
    if (/^@pulumi\/policy($|\/(?!.*\.json$))/.test(specifier)) return entryPoint("policy");
    if (!specifier.startsWith("@pulumi/") || specifier.endsWith(".json")) return undefined;
    modules ??= (entryPoint("pulumi") as { pulumiModules(sdk: object): Map<string, object> }).pulumiModules(
      entryPoint("index"),
    );
    return nearestModule(modules, specifier);
  };
}

/** The entry file of a pack that is given as a file, a folder with an index, or an installed package. */
function findEntry(name: string, base: string): string {
  const local = path.resolve(base, name);
  const isFolder = statSync(local, { throwIfNoEntry: false })?.isDirectory();
  const file = (isFolder ? ["index.ts"].map((index) => path.join(local, index)) : [local, `${local}.ts`]).find(
    existsSync,
  );
  try {
    return file ?? createRequire(path.join(base, "index.js")).resolve(isFolder ? local : name);
  } catch {
    throw new KeelsonError(
      `There is no policy pack ${name}, looking from ${base}. Name a file, a folder, an installed package, or baseline, restricted or production.`,
    );
  }
}

/** By file. Node runs an installed package only once, so the packs are kept until one of the user's own files changes. */
const loaded = new Map<string, { packs: PolicyPack[]; modules: ModuleRegistry }>();

async function loadFile(name: string, file: string, modules: ModuleRegistry): Promise<PolicyPack[]> {
  const earlier = loaded.get(file);
  if (earlier && !isOutdated(earlier.modules)) return earlier.packs;
  const packs = await collectPacks(() => importModule(file, { modules, aliases: aliasesForPacks() })).catch(
    (error: unknown) => {
      throw new KeelsonError(
        `The policy pack ${name} can't be loaded: ${errorMessage(error).split("\nRequire stack:")[0]}`,
        { cause: error },
      );
    },
  );
  const lost = earlier?.packs.find((one) => !packs.some((other) => other.name === one.name));
  if (lost)
    throw new KeelsonError(
      `${name} has changed, and no longer makes the policy pack ${lost.name}. An installed package makes its packs only once in a process, so start a new one.`,
    );
  if (packs.length === 0)
    throw new KeelsonError(`${name} makes no policy pack. End it with new PolicyPack(name, { policies }).`);
  loaded.set(file, { packs, modules });
  return packs;
}

/** Files load in turn, so that each pack is put down to its own file. */
let latest: Promise<unknown> = Promise.resolve();

export function loadPacks(name: string, base: string, modules: ModuleRegistry): Promise<PolicyPack[]> {
  const load = (): Promise<PolicyPack[]> => loadFile(name, findEntry(name, base), modules);
  return (latest = latest.then(load, load));
}
