import { existsSync, statSync } from "node:fs";
import path from "node:path";
import { KeelsonError } from "@keelson/core";
import { pulumiEntryIn } from "./pulumi";

export const USUAL_FILES = ["stack.ts", "index.ts"];

/** The program of a folder, if it has one. */
export function usualFileIn(folder: string): string | undefined {
  const usual = USUAL_FILES.map((name) => path.join(folder, name)).find(existsSync);
  return pulumiEntryIn(folder, usual) ?? usual;
}

/** The file of the program that a file or a folder names. */
export function findProgramFile(place: string): string {
  const found = statSync(place, { throwIfNoEntry: false });
  if (!found) throw new KeelsonError(`There is no file ${place}.`);
  const file = found.isDirectory() ? usualFileIn(place) : place;
  if (file) return file;
  throw new KeelsonError(`There is no ${USUAL_FILES.join(" or ")} in ${path.resolve(place)}. Name the program's file.`);
}
