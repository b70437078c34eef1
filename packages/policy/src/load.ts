import { existsSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { KeelsonError, errorMessage, formatLocation } from "@keelson/core";
import { type StandIns, findEditedModule, importModule, nearestModule } from "@keelson/program";
import { type PolicyPack, collectPacks } from "./pack";

/** Loads another entry point of the build. */
const entry = (name: string): object => createRequire(__filename)(`./${name}.js`) as object;

function standInsForPacks(): StandIns {
  let modules: Map<string, object> | undefined;
  return (specifier) => {
    if (/^@pulumi\/policy($|\/(?!.*\.json$))/.test(specifier) || specifier === "keelson/policy") return entry("policy");
    if (!specifier.startsWith("@pulumi/") || specifier.endsWith(".json")) return undefined;
    modules ??= (entry("pulumi") as { pulumiModules(sdk: object): Map<string, object> }).pulumiModules(entry("index"));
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

/** A module runs only once, so its packs are kept. Files load in turn, so that each pack is put down to its own. */
const loaded = new Map<string, Promise<PolicyPack[]>>();
let latest: Promise<unknown> = Promise.resolve();

export async function loadPacks(name: string, base: string): Promise<PolicyPack[]> {
  const file = findEntry(name, base);
  const edited = findEditedModule();
  if (edited)
    throw new KeelsonError(
      `${formatLocation({ file: edited })} has changed since this process loaded it, so the policy pack ${name} may be out of date. Start a new process.`,
    );
  const load = (): Promise<PolicyPack[]> =>
    collectPacks(() => importModule(file, { sdk: entry("index"), standIns: standInsForPacks() }));
  if (!loaded.has(file)) loaded.set(file, (latest = latest.then(load, load)) as Promise<PolicyPack[]>);
  const packs = await loaded.get(file)!.catch((error: unknown) => {
    throw new KeelsonError(
      `The policy pack ${name} can't be loaded: ${errorMessage(error).split("\nRequire stack:")[0]}`,
      { cause: error },
    );
  });
  if (packs.length === 0)
    throw new KeelsonError(`${name} makes no policy pack. End it with new PolicyPack(name, { policies }).`);
  return packs;
}
