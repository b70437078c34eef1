import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { decodeText } from "@keelson/core";
import type { FileObserver } from "./file-access";

/** What a program has read, as absolute paths. */
export interface FileTrace {
  /** The files that it has read or looked for. */
  files: Set<string>;
  /** The folders that it has listed. */
  listed: Set<string>;
  /** The paths that were handed to Helm or Kustomize. */
  handedOver: Set<string>;
  /** The files of the installed packages that it imports. */
  packages: Set<string>;
  /** Whether it has started a process whose reading can't be followed. */
  hasSpawned: boolean;
}

export const emptyTrace = (): FileTrace => ({
  files: new Set(),
  listed: new Set(),
  handedOver: new Set(),
  packages: new Set(),
  hasSpawned: false,
});

/** An observer that fills a trace. */
export const traceInto = (trace: FileTrace): FileObserver => ({
  reads: (file) => trace.files.add(file),
  lists: (folder) => trace.listed.add(folder),
  handsOver: (place) => trace.handedOver.add(place),
  spawns: () => void (trace.hasSpawned = true),
});

/** The files by which Helm and Kustomize come to read other folders. */
export const INDEX_FILES = [
  "Chart.yaml",
  "requirements.yaml",
  "kustomization.yaml",
  "kustomization.yml",
  "Kustomization",
];

/** The paths that a chart's or a kustomization's index may name: each word that could be one. */
export function pathsNamedIn(folder: string): string[] {
  return INDEX_FILES.map((name) => path.join(folder, name))
    .filter(existsSync)
    .flatMap((file) => decodeText(readFileSync(file)).match(/\.\.\/[^\s"',\]}]*|\.\.(?=[\s"',\]]|$)/g) ?? [])
    .map((word) => path.resolve(folder, word));
}
