import { readFileSync, realpathSync, statSync } from "node:fs";
import path from "node:path";
import { type Fields, KeelsonError, getPath, isRecord, isInside } from "@keelson/core";
import { parseDocuments } from "../reader/documents";
import { tinyglobby } from "../reader/library";
import { isRemote } from "./git";
import { KUSTOMIZATION_NAMES, findPluginReferences, findReferences } from "./references";

/** The files that a build reads from the disk, by their absolute paths. */
export interface Tree {
  files: Map<string, Buffer>;
  /** The symbolic links on the way to them, each with the real path that it leads to. */
  links: Map<string, string>;
  /** The content of each kustomization file. */
  kustomizations: Map<string, Fields>;
}

const PLUGIN_FIELDS = ["generators", "transformers", "validators"];

/** A file that can't be parsed names no others. Kustomize will say what is wrong with it. */
function documentsIn(content: Buffer, file: string): unknown[] {
  try {
    return parseDocuments(content, file).map(({ value }) => value);
  } catch {
    return [];
  }
}

export const chartsOf = (kustomization: Fields): Fields[] => [kustomization.helmCharts].flat().filter(isRecord);

export const chartHome = (kustomization: Fields): string =>
  String(getPath(kustomization, ["helmGlobals", "chartHome"]) ?? "charts");

/**
 * Reads a kustomization and all that it names. What is missing is left out, for kustomize to report.
 * @param boundary the folder that a fetched kustomization may not leave
 */
export function readTree(directory: string, boundary?: string): Tree {
  const tree: Tree = { files: new Map(), links: new Map(), kustomizations: new Map() };
  const isOutside = (file: string): boolean => boundary !== undefined && !isInside(file, boundary);

  /** Returns the contents of the files that the target stands for. */
  const read = (folder: string, target: string): Buffer[] => {
    const named = path.resolve(folder, target);
    const found = statSync(named, { throwIfNoEntry: false });
    const real = found ? realpathSync(named) : named;
    if (isOutside(named) || isOutside(real))
      throw new KeelsonError(`It names ${target}, which is outside its repository.`);
    if (!found) return [];
    if (real !== named) tree.links.set(named, real);
    if (found.isDirectory()) return readKustomization(real);
    if (!tree.files.has(real)) tree.files.set(real, readFileSync(real));
    return [tree.files.get(real)!];
  };

  const readKustomization = (folder: string): Buffer[] =>
    KUSTOMIZATION_NAMES.flatMap((name) => {
      const file = path.join(folder, name);
      const [content] = tree.kustomizations.has(file) ? [] : read(folder, name);
      const [kustomization] = content ? documentsIn(content, file) : [];
      if (!isRecord(kustomization)) return [];
      tree.kustomizations.set(file, kustomization);
      for (const chart of chartsOf(kustomization)) {
        const [home, chartName] = [chartHome(kustomization), String(chart.name)];
        for (const place of [chartName, `${chartName}-${String(chart.version)}`].map((one) => path.join(home, one))) {
          read(folder, place);
          for (const inner of tinyglobby().globSync("**", { cwd: path.resolve(folder, place), dot: true }))
            read(folder, path.join(place, inner));
        }
      }
      return findReferences(kustomization).flatMap(({ field, target }) => {
        const contents = isRemote(target) ? [] : read(folder, target);
        const plugins = PLUGIN_FIELDS.includes(field) ? contents.flatMap((one) => documentsIn(one, target)) : [];
        for (const reference of plugins.flatMap(findPluginReferences)) read(folder, reference.target);
        return contents;
      });
    });

  read(directory, ".");
  return tree;
}
