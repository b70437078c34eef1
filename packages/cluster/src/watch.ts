import { parseJson } from "@keelson/data";
import { ApiError, hasStatus } from "./errors";
import type { Store } from "./mirror";
import { resourcePath, requestUrl } from "./paths";
import { pause } from "./transport/abort";
import { errorOfStatus, type Status } from "./transport/answers";
import type { Transport } from "./transport/transport";
import type { ConnectOptions, KubeObject, Selection } from "./types";

type Mode = "list" | "watch" | "poll";

type WatchEvent =
  { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: KubeObject } | { type: "ERROR"; object: Status };

const POLL_INTERVAL = 1_000;
/** How many polls pass before watching is tried again: the right to watch may have been granted since. */
const POLLS_PER_TRY = 30;
/**
 * How many fruitless watches in a row lead to a new list: some proxies hold a stream back, and lists still get through.
 */
const WATCHES_PER_LIST = 2;

/**
 * Keeps a store current until the connection closes.
 *
 *     list ──▶ watch ──▶ watch   ended, cut or stalled: resume from the last version seen
 *                    ──▶ list    410, or resuming keeps failing
 *                    ──▶ poll    403 or 405
 */
export class Watcher {
  private resourceVersion = "";
  private failures = 0;
  private polls = 0;

  constructor(
    private readonly transport: Transport,
    private readonly selection: Selection,
    private readonly listAll: () => Promise<{ items: KubeObject[]; resourceVersion: string }>,
    private readonly store: Store,
    private readonly watchSeconds: number,
    private readonly inTurn?: ConnectOptions["inTurn"],
  ) {}

  /** Resolves after the first list, and goes on in the background. */
  async start(): Promise<void> {
    const mode = await this.list();
    this.run(mode).catch(() => {
      // Only the closing of the connection ends the loop.
    });
  }

  private async run(mode: Mode): Promise<never> {
    for (;;) {
      try {
        mode = await (mode === "list" && this.inTurn ? this.inTurn(() => this.list()) : this[mode]());
      } catch (error) {
        const backoff = Math.min(2_000, 25 * 2 ** this.failures++) * (1 + Math.random());
        const asked = hasStatus(error) ? (error.retryAfter ?? 0) : 0;
        await pause(Math.max(backoff, asked), this.transport.closed);
        mode = this.recover(mode, error);
      }
    }
  }

  private recover(mode: Mode, error: unknown): Mode {
    const status = error instanceof ApiError ? error.status : undefined;
    if (mode !== "watch") {
      // The kind is no longer served. If its CRD was deleted, the instances went with it.
      if (status === 404) this.store.replace([]);
      return mode;
    }
    if (status === 403 || status === 405) return "poll";
    return status === 410 || this.inTurn || this.failures >= WATCHES_PER_LIST ? "list" : "watch";
  }

  private async list(): Promise<Mode> {
    const { items, resourceVersion } = await this.listAll();
    this.resourceVersion = resourceVersion;
    this.store.replace(items);
    return resourceVersion ? "watch" : "poll";
  }

  private async poll(): Promise<Mode> {
    const next = await this.list();
    await pause(POLL_INTERVAL, this.transport.closed);
    this.failures = 0;
    return ++this.polls % POLLS_PER_TRY === 0 ? next : "poll";
  }

  private async watch(): Promise<Mode> {
    const { resource, namespace, labelSelector, fieldSelector } = this.selection;
    const { resourceVersion, watchSeconds: timeoutSeconds } = this;
    const query = {
      watch: true,
      allowWatchBookmarks: true,
      resourceVersion,
      timeoutSeconds,
      labelSelector,
      fieldSelector,
    };
    const started = Date.now();
    let unfinished = "";
    await this.transport.stream({
      method: "GET",
      url: requestUrl({ path: resourcePath({ resource, namespace }), query }),
      // The server ends each watch on time, so a longer silence means that the connection is dead.
      stallTimeout: timeoutSeconds * 1_500,
      onText: (text) => {
        const lines = text.split("\n");
        lines[0] = unfinished + lines[0];
        unfinished = lines.pop()!;
        for (const line of lines) if (line.trim()) this.handle(parseJson<WatchEvent>(line));
      },
    });
    if (this.resourceVersion === resourceVersion && Date.now() - started < timeoutSeconds * 500) {
      throw new Error("The watch ended early, with no event.");
    }
    this.failures = 0;
    return "watch";
  }

  private handle(event: WatchEvent): void {
    if (event.type === "ERROR") throw errorOfStatus(event.object);
    this.failures = 0;
    this.resourceVersion = event.object.metadata.resourceVersion ?? this.resourceVersion;
    if (event.type !== "BOOKMARK") this.store.record(event.object, event.type === "DELETED");
  }
}
