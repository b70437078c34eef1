import {
  type Download,
  KeelsonError,
  type RemoteContent,
  type RemoteRequest,
  errorMessage,
  formatLocation,
} from "@keelson/core";
import { contentDigest, readCached, readLastFetched, writeCached } from "./cache";
import { type LockedSource, readLockFile, sourceKey } from "./lock-file";

/** Matches the errors with which helm and Node say that a server is down, and not that it has refused. */
const UNREACHABLE =
  /ECONN|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|dial tcp|connection reset|socket hang up|: aborted|time(d )?out|\bEOF\b|\b(50[0234]|429)\b[: ]/i;

const describeSource = ({ source, requested }: Pick<LockedSource, "source" | "requested">): string =>
  requested ? `${source} (${requested})` : source;

const suffices = (request: RemoteRequest, cached: Download | undefined): cached is Download =>
  cached !== undefined && (request.suffices?.(cached) ?? true);

/** The content that a lock file names: from the cache, else from its server. */
export async function fetchLocked(
  request: RemoteRequest,
  { version, digest }: LockedSource,
  file: string,
): Promise<Download> {
  const cached = await readCached(digest);
  if (suffices(request, cached)) return { ...cached, version };
  const fetched = await request.download(version);
  if (contentDigest(fetched.content) !== digest)
    throw new KeelsonError(
      `${describeSource(request)} is not what ${formatLocation({ file })} has on record: its digest is ${contentDigest(fetched.content)}, ` +
        `not ${digest}. If you trust the new content, run \`keelson lock --update\`.`,
    );
  await writeCached(request, fetched);
  return fetched;
}

/**
 * Fetches without a lock file. If the server is down, only an exact version may come from the cache: anything else
 * could be a step back.
 */
async function fetchUnlocked(request: RemoteRequest): Promise<Download> {
  try {
    const fetched = await request.download(undefined);
    if (request.exact) await writeCached(request, fetched);
    return fetched;
  } catch (error) {
    if (!KeelsonError.isInstance(error) || !UNREACHABLE.test(errorMessage(error))) throw error;
    const cached = request.exact ? await readLastFetched(request) : undefined;
    if (!suffices(request, cached))
      throw new KeelsonError(
        `${errorMessage(error)}\nOnce \`keelson lock\` has recorded it, runs don't depend on its server.`,
      );
    request.warn(
      `The server of ${describeSource(request)} can't be reached, so the copy that was last fetched is used.`,
    );
    return cached;
  }
}

/** Fetches what a lock file allows or, if there is no such file, anything. */
export function lockedContent(file: string | undefined, { required = false } = {}): RemoteContent {
  const sources = file === undefined ? undefined : readLockFile(file);
  if (required && !sources) throw new KeelsonError(`There is no lock file ${file}. Write it with \`keelson lock\`.`);
  const byKey = new Map(sources?.map((one) => [sourceKey(one), one]));
  return {
    isRecording: false,
    isLocking: sources !== undefined,
    async fetch(request) {
      if (!sources || file === undefined) return fetchUnlocked(request);
      const locked = byKey.get(sourceKey(request));
      if (locked) return fetchLocked(request, locked, file);
      const unlisted = `${describeSource(request)} is not in ${formatLocation({ file })}`;
      if (!request.late)
        throw new KeelsonError(`${unlisted}. Add it with \`keelson lock\`, under this stack's --stack and config.`);
      const { source, requested } = request;
      const { version, content } = await request.download(undefined);
      const entry: LockedSource = { source, requested, version, digest: contentDigest(content), usedBy: ["by hand"] };
      throw new KeelsonError(
        `${unlisted}. It depends on another resource, so \`keelson lock\` can't see it. ` +
          `To pin what its server has now, add this to the file's sources:\n${JSON.stringify(entry)}`,
      );
    },
  };
}
