import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync } from "node:fs";
import path from "node:path";
import { KeelsonError, type NewFile, replaceFiles } from "@keelson/core";
import { type RenderedResource, listSome } from "@keelson/engine";
import { formatManifests, formatYaml } from "@keelson/sources";
import { type Printed, holdsSecret } from "./manifests";
import type { RenderedFile } from "./rendered";

/** By this line a later render knows its own files, the only ones that it replaces or removes. */
const MARK = "# Rendered by Keelson. Change the program, not this file.\n";

/** File names start with the object's depth in the graph: they sort in apply order, and stay put when an object is added. */
function fileNames(resources: readonly RenderedResource[], objects: readonly Printed[]): string[] {
  const depths = new Map<RenderedResource, number>();
  for (const resource of resources)
    depths.set(
      resource,
      resource.needs.reduce(
        (depth, need) => Math.max(depth, depths.get(need.resource)! + Number(need.resource.role === "object")),
        0,
      ),
    );
  const digits = Math.max(2, String([...depths.values()].reduce((a, b) => Math.max(a, b), 0)).length);
  const taken = new Set<string>();
  return objects.map((object) => {
    const { kind, metadata } = object.manifest;
    const stem = [String(depths.get(object.resource)).padStart(digits, "0"), kind, metadata.namespace, metadata.name]
      .filter(Boolean)
      .join("-")
      .toLowerCase()
      .replace(/[^a-z0-9.-]+/g, "_")
      .slice(0, 200);
    let name = stem;
    for (let copy = 2; taken.has(name); copy++) name = `${stem}-${copy}`;
    taken.add(name);
    return `${name}.yaml`;
  });
}

const INDEX = "kustomization.yaml";

export async function toFiles(
  resources: readonly RenderedResource[],
  objects: readonly Printed[],
  { kustomization }: { kustomization: boolean },
): Promise<RenderedFile[]> {
  const names = fileNames(resources, objects);
  const files: RenderedFile[] = [];
  for (const [index, object] of objects.entries())
    files.push({
      name: names[index]!,
      text: MARK + (await formatManifests([object.manifest])),
      isSecret: holdsSecret(object),
    });
  const index = { apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", resources: names };
  return kustomization ? [...files, { name: INDEX, text: MARK + formatYaml(index), isSecret: false }] : files;
}

/** The files to write, and the paths of those that an earlier render has left and that go. */
interface FolderChange {
  folder: string;
  files: NewFile[];
  going: string[];
}

/** Checks that files can replace those of an earlier render. */
export function prepareFolder(
  folder: string,
  files: readonly RenderedFile[],
  stillBusy: string | undefined,
): FolderChange {
  const names = files.map(({ name }) => name);
  const kustomization = names.includes(INDEX);
  const present = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const ours = present.filter(
    (entry) =>
      entry.isFile() &&
      entry.name.endsWith(".yaml") &&
      readFileSync(path.join(folder, entry.name), "utf8").startsWith(MARK),
  );
  const foreign = present.find(
    (entry) =>
      !ours.includes(entry) &&
      (names.includes(entry.name) || (kustomization && /^(kustomization\.yml|Kustomization)$/.test(entry.name))),
  );
  if (foreign)
    throw new KeelsonError(
      `${path.join(folder, foreign.name)} was not written by render, so it is not overwritten. Move it, or choose another folder.`,
    );
  // A GitOps controller deletes the object of a file that has gone.
  const going = ours.map(({ name }) => name).filter((name) => !names.includes(name));
  if (stillBusy && going.length > 0)
    throw new KeelsonError(
      `The program may not have declared everything, so these files are not removed, and none is written:${listSome(going)}`,
    );
  return {
    folder,
    files: files.map(({ name, text, isSecret }) => ({
      path: path.join(folder, name),
      text,
      mode: isSecret ? 0o600 : 0o666,
    })),
    going: going.map((name) => path.join(folder, name)),
  };
}

/** Changes all the folders, or none. */
export function writeFolders(changes: readonly FolderChange[]): void {
  replaceFiles(changes.flatMap(({ files }) => files));
  for (const { folder, going } of changes) {
    mkdirSync(folder, { recursive: true });
    for (const file of going) rmSync(file);
  }
}
