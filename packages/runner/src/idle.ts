import type { Graph } from "@keelson/core";

/** Resolves to true once Node has no work left, or to false after `limit` milliseconds. */
export function becomesIdle(limit: number): Promise<boolean> {
  return new Promise((resolve) => {
    const end = (idle: boolean): void => {
      clearTimeout(timer);
      process.off("beforeExit", onIdle);
      // Resolving in a turn of its own makes Node emit `beforeExit` again when it next runs out of work.
      setImmediate(resolve, idle);
    };
    const onIdle = (): void => end(true);
    const timer = setTimeout(end, limit, false).unref();
    process.on("beforeExit", onIdle);
  });
}

const RESOURCES: [RegExp, string][] = [
  [/^(Timeout|Immediate)$/, "a timer"],
  [/^(TCPSocket|TLS|UDP|Connect|GetAddrInfo|Http2)/, "an open connection"],
  [/^(TCPServer|PipeServer)/, "a listening server"],
  [/^Process/, "a child process"],
  [/^(FSEvent|StatWatcher)/, "a file watcher"],
  [/^(MessagePort|Worker)/i, "a worker"],
];

/** What keeps the process busy, as far as Node tells. */
export function busyWith(): string {
  const active = process.getActiveResourcesInfo();
  const names = RESOURCES.filter(([pattern]) => active.some((type) => pattern.test(type))).map(([, name]) => name);
  return names.join(" and ") || "something that it has opened";
}

const ANNOUNCE_AFTER = 2_000;

/**
 * Waits for what the program has started and not awaited, such as an `async main()`. Resolves to false if it is still
 * busy, and has declared nothing more, after `limit` milliseconds.
 */
export async function programEnds(
  { declarations }: Graph,
  limit: number,
  notice: (text: string) => void,
): Promise<boolean> {
  const announce = (): void => notice(`Waiting for the program, which is busy with ${busyWith()}.`);
  const timer = setTimeout(announce, ANNOUNCE_AFTER).unref();
  try {
    for (let declared = -1; declared < declarations.length;) {
      declared = declarations.length;
      if (await becomesIdle(limit)) return true;
    }
    return false;
  } finally {
    clearTimeout(timer);
  }
}
