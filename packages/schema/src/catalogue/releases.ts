import { SchemaError } from "../errors";
import { kindsFile } from "./files";

/** The minor number of a release such as `1.34`, `1.34.3` or `v1.34.3-gke.1`. */
export function parseRelease(version: string): number {
  const match = /^v?1\.(\d{1,4})(?:\.\d+)?(?:[-+].*)?$/.exec(version.trim());
  if (!match) throw new SchemaError(`${JSON.stringify(version)} is not a Kubernetes release. Write it like 1.30.`);
  return Number(match[1]);
}

/** Like `parseRelease`, for questions that only the catalogue's own releases can answer. */
export function knownRelease(version: string): number {
  const minor = parseRelease(version);
  const { first, last } = kindsFile();
  if (minor < first || minor > last) {
    throw new SchemaError(`Keelson knows Kubernetes 1.${first} to 1.${last}, and 1.${minor} is not among them.`);
  }
  return minor;
}

/** The minor numbers from one to the other, both included. */
export function releasesBetween(from: number, to: number): number[] {
  return Array.from({ length: Math.max(0, to - from + 1) }, (_, offset) => from + offset);
}

/** The catalogue's release that is nearest to a cluster's. */
export function nearestRelease(version: string): string {
  const { first, last } = kindsFile();
  return `1.${Math.min(last, Math.max(first, parseRelease(version)))}`;
}

/** The catalogue's releases, newest first. */
export function knownReleases(): string[] {
  const { first, last } = kindsFile();
  return releasesBetween(first, last)
    .map((minor) => `1.${minor}`)
    .reverse();
}
