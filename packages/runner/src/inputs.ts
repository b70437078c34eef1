import { readdirSync, statSync } from "node:fs";
import path from "node:path";
import { isInside } from "@keelson/core";
import { attempt } from "@keelson/program";
import type { FileObserver } from "./file-access";
import { pathsNamedIn } from "./file-trace";

/** A path that decides what a program declares, as it was when the program first looked. */
export type Input =
  | { type: "file"; path: string; version: string }
  | { type: "folder"; path: string; names: string[]; onlySettings?: boolean }
  /** The program writes this path, so a change in it is no reason to run again. */
  | { type: "output"; path: string };

/** What no program depends on by listing it: dependencies, version control, logs, and the files that editors keep. */
const NOISE = /^(node_modules|\.(?!env|helmignore).*|#.*|4913)$|(~|\.(log|out|tmp|sw[a-p]))$/;

/** The most paths that are taken from one folder and those below it. */
const MOST_BELOW = 10_000;

/** What changes when a file is saved, touched, made or removed. A folder's content is no part of it. */
export function fileVersion(file: string): string {
  const stats = attempt(() => statSync(file, { throwIfNoEntry: false }));
  return !stats ? "missing" : stats.isFile() ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : "other";
}

export const namesIn = (folder: string, onlySettings = false): string[] =>
  (attempt(() => readdirSync(folder)) ?? []).filter(
    (name) => !NOISE.test(name) && (!onlySettings || /^(keelson|pulumi)\./i.test(name)),
  );

/** An observer that reports each of a program's inputs once. */
export function reportInputs(report: (input: Input) => void): FileObserver {
  const seen = new Set<string>();
  const isFirst = (key: string): boolean => seen.size < seen.add(key).size;

  function reads(file: string): void {
    if (!isFirst(`file ${file}`)) return;
    const version = fileVersion(file);
    // An installed package is not edited, but one that is missing may be installed.
    if (version === "missing" || !file.split(path.sep).includes("node_modules"))
      report({ type: "file", path: file, version });
  }

  function lists(folder: string): string[] {
    const names = namesIn(folder);
    if (isFirst(`folder ${folder}`)) report({ type: "folder", path: folder, names });
    return names;
  }

  function handsOver(top: string): void {
    const places = [top];
    for (const place of places) {
      if (!isFirst(`whole ${place}`)) continue;
      reads(place);
      if (places.length < MOST_BELOW && fileVersion(place) === "other")
        places.push(...lists(place).map((name) => path.join(place, name)), ...pathsNamedIn(place));
    }
  }

  return {
    reads,
    lists,
    findsSettings: (folder) =>
      isFirst(`settings ${folder}`) &&
      report({ type: "folder", path: folder, names: namesIn(folder, true), onlySettings: true }),
    handsOver,
    writes: (place) => isFirst(`output ${place}`) && report({ type: "output", path: place }),
    // The paths are taken once the process has ended, since it may have written some of them.
    spawns: (named) => () => {
      const isAround = (place: string): boolean => isInside(process.cwd(), path.resolve(place));
      for (const place of named) if (!isAround(place) && fileVersion(place) !== "missing") handsOver(place);
    },
  };
}
