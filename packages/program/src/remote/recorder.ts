import type { Download, RemoteContent, RemoteRequest } from "@keelson/core";
import { contentDigest, writeCached } from "./cache";
import { type LockedSource, readLockFile, sourceKey, writeLockFile } from "./lock-file";
import { fetchLocked } from "./locked-content";

/** What became of one source when the lock file was written. */
export interface LockChange extends Omit<LockedSource, "usedBy"> {
  change: "added" | "updated" | "removed" | "unchanged";
  /** The version before the update, for an updated source. */
  previousVersion?: string | undefined;
}

/** Notes what one stack of a program fetches, and then writes the lock file. What other stacks use stays in it. */
export class LockRecorder implements RemoteContent {
  readonly isRecording = true;
  readonly isLocking = true;
  private readonly before: Map<string, LockedSource>;
  private readonly fetched = new Map<string, Omit<LockedSource, "usedBy">>();

  constructor(
    private readonly file: string,
    private readonly user: string,
    private readonly update: boolean,
  ) {
    this.before = new Map(readLockFile(file)?.map((one) => [sourceKey(one), one]));
  }

  async fetch(request: RemoteRequest): Promise<Download> {
    const { source, requested } = request;
    const locked = this.update ? undefined : this.before.get(sourceKey(request));
    const download = await (locked ? fetchLocked(request, locked, this.file) : request.download(undefined));
    if (!locked) await writeCached(request, download);
    this.fetched.set(sourceKey(request), {
      source,
      requested,
      version: download.version,
      digest: contentDigest(download.content),
    });
    return download;
  }

  write({ keepUnused = false } = {}): LockChange[] {
    const changes: LockChange[] = [];
    const sources: LockedSource[] = [];
    for (const key of [...new Set([...this.before.keys(), ...this.fetched.keys()])].sort()) {
      const [earlier, current] = [this.before.get(key), this.fetched.get(key)];
      const others = earlier?.usedBy.filter((user) => user !== this.user) ?? [];
      if (current) {
        const change = !earlier ? "added" : earlier.digest === current.digest ? "unchanged" : "updated";
        sources.push({ ...current, usedBy: [...others, this.user].sort() });
        changes.push({ ...current, change, previousVersion: change === "updated" ? earlier?.version : undefined });
      } else if (earlier) {
        const { usedBy: _, ...source } = earlier;
        if (keepUnused) sources.push(earlier);
        else if (others.length > 0) sources.push({ ...source, usedBy: others });
        else changes.push({ ...source, change: "removed" });
      }
    }
    writeLockFile(this.file, sources);
    return changes;
  }
}
