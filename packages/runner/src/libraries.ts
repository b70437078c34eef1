import { createRequire } from "node:module";
import path from "node:path";
import { KeelsonError } from "@keelson/core";
import { type ModuleRegistry, importedPackages, packageAround } from "@keelson/program";

// Node runs an installed package once in a process. A library of components may remember a config value or count its
// instances, and must not hand that on to the next program.

const { cache } = createRequire(__filename);

const isKeelson = (file: string): boolean => file.startsWith(__dirname + path.sep);

function dependsOnKeelson(file: string): boolean {
  const { dependencies, peerDependencies, devDependencies } = packageAround(path.dirname(file))?.manifest ?? {};
  const names = Object.keys({ ...dependencies, ...peerDependencies, ...devDependencies });
  return names.some((name) => name === "keelson" || name.startsWith("@pulumi/"));
}

/** Loads one of a process's several programs, and then makes Node forget the libraries of components that it has imported. */
export async function withOwnLibraries<T>(modules: ModuleRegistry, load: () => Promise<T>): Promise<T> {
  const before = new Set(Object.keys(cache));
  try {
    const loaded = await load();
    const esModule = importedPackages(modules).find(
      ({ file, isEsModule }) => isEsModule && !isKeelson(file) && dependsOnKeelson(file),
    );
    if (esModule)
      throw new KeelsonError(
        `Node can't run ${esModule.file} a second time, so the program needs a process of its own.`,
      );
    return loaded;
  } finally {
    const added = Object.keys(cache).filter((file) => !before.has(file) && !isKeelson(file) && !file.endsWith(".node"));
    const usesKeelson = (file: string): boolean =>
      cache[file]!.children.some(({ filename }) => isKeelson(filename)) || dependsOnKeelson(file);
    if (added.some(usesKeelson)) for (const file of added) delete cache[file];
  }
}
