import { SchemaError } from "../errors";
import { kindsFile } from "./files";

/** The minor number of a version such as `1.34`, `1.34.3` or `v1.34.3-gke.1`. */
export function parseMinor(version: string): number {
  const match = /^v?1\.(\d{1,4})(?:\.\d+)?(?:[-+].*)?$/.exec(version.trim());
  if (!match) throw new SchemaError(`${JSON.stringify(version)} is not a Kubernetes version. Write it like 1.30.`);
  return Number(match[1]);
}

/** Like `parseMinor`, for questions that only the catalogue's own versions can answer. */
export function knownMinor(version: string): number {
  const minor = parseMinor(version);
  const { first, last } = kindsFile();
  if (minor < first || minor > last) {
    throw new SchemaError(`Keelson knows Kubernetes 1.${first} to 1.${last}, and 1.${minor} is not among them.`);
  }
  return minor;
}

/** The minor numbers from one to the other, both included. */
export function minorsBetween(from: number, to: number): number[] {
  return Array.from({ length: Math.max(0, to - from + 1) }, (_, offset) => from + offset);
}

/** The catalogue's version that is nearest to a cluster's. */
export function nearestVersion(version: string): string {
  const { first, last } = kindsFile();
  return `1.${Math.min(last, Math.max(first, parseMinor(version)))}`;
}

/** The catalogue's versions, newest first. */
export function knownVersions(): string[] {
  const { first, last } = kindsFile();
  return minorsBetween(first, last)
    .map((minor) => `1.${minor}`)
    .reverse();
}
